/* Each thread's latest failure in a backend. */
#include "failure.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[4096];

const char *backend_error(void) {
    return message;
}

backend_status backend_fail(backend_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}
