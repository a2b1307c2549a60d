/* How aktune speaks: results on standard output, messages on standard error, and exit statuses. */
#include "console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

int console_say(int result, const char *format, ...) {
    fflush(stdout);
    fputs("aktune: ", stderr);
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return result;
}

void console_quit(int status) {
    fflush(stdout);
    _exit(status);
}

void *console_allocated(void *memory) {
    if (!memory) console_give_up("out of memory");
    return memory;
}
