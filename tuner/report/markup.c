/* The one way by which text gets into a report. */
#include "report.h"

#include <stdarg.h>
#include <string.h>

static void escape(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

void markup_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            fputc(*format, stream);
        } else if (*format == 's') {
            escape(stream, va_arg(arguments, const char *));
        } else if (*format == 'd') {
            fprintf(stream, "%d", va_arg(arguments, int));
        } else {
            fprintf(stream, "%.*f", format[1] - '0', va_arg(arguments, double));
            format += 2;
        }
    }
    va_end(arguments);
}
