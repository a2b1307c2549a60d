/* How aktune speaks: results on standard output, messages on standard error, and exit statuses. */
#include "console.h"

#include "akscan.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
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

int console_fail_library(void) {
    return console_fail("%s", ak_error());
}

int console_print_json(json_t *result) {
    if (!result) return console_fail("cannot make JSON: out of memory, or text that is not UTF-8");
    int failed = json_dumpf(result, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(result);
    return failed ? console_fail("cannot write the result") : EXIT_DONE;
}

bool console_is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && !strcmp(terminal, "dumb"));
}

bool console_has_colour(FILE *stream) {
    const char *refusal = getenv("NO_COLOR");
    return console_is_terminal(stream) && !(refusal && *refusal);
}

char *console_printable(char *text) {
    for (char *byte = text; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == '\x7F') *byte = '?';
    return text;
}
