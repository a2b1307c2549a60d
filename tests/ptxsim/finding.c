/* Reports findings, and sees to it that none goes unnoticed. */
#include "finding.h"

#include "ptxsim.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The driver's lock guards these. */
static jmp_buf catcher;
static CUresult pending;
static char message[1024];

CUresult finding_catch(void (*work)(void *), void *argument) {
    if (setjmp(catcher) == 0) work(argument);
    return pending;
}

void finding_raise(CUresult error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "ptxsim finding: %s\n", message);
    pending = error;
    longjmp(catcher, 1);
}

CUresult finding_pending(void) {
    return pending;
}

const char *ptxsim_take_finding(void) {
    if (!pending) message[0] = '\0';
    pending = CUDA_SUCCESS;
    return message;
}

/* A program may well ignore a driver's error, and a test must not pass because it did. */
__attribute__((destructor)) static void fail_the_process(void) {
    if (!pending) return;
    fflush(NULL);
    _exit(PTXSIM_EXIT_FINDING);
}

static void *checked(void *memory) {
    if (memory) return memory;
    fputs("ptxsim finding: the simulator is out of memory\n", stderr);
    abort();
}

void *zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

/* A list's capacity is the power of two at or above its count, so it need not be stored. */
void *grown(void *list, size_t count, size_t size) {
    if (count & (count - 1)) return list;
    return checked(realloc(list, (count ? 2 * count : 1) * size));
}
