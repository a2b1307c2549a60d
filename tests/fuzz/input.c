/* Hands a fuzzer's bytes to parsers that take a string or a path. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long accepted;

/* libFuzzer mutates the inputs that set a new one of these, even in a build with no instruments. */
__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t accepted_sizes[256];

void fuzz_accept(size_t size) {
    accepted++;
    accepted_sizes[size % sizeof accepted_sizes] = 1;
}

__attribute__((destructor)) static void report(void) {
    printf("accepted: %ld inputs\n", accepted);
}

void fuzz_require(bool holds, const char *promise) {
    if (holds) return;
    printf("broken promise: %s\n", promise);
    fflush(stdout);
    abort();
}

const char *fuzz_text(const uint8_t *data, size_t size) {
    static char *text;
    free(text);
    text = strndup((const char *)data, size);
    fuzz_require(text != NULL, "there is memory for the input");
    return text;
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int file = -1;
    static char path[32];
    if (file < 0) file = memfd_create("input", 0);
    fuzz_require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size,
                 "the input can be written");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}
