/* Each thread's latest failure in code generation. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[2048];

const char *codegen_error(void) {
    return message;
}

codegen_status codegen_fail(codegen_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}
