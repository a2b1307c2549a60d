/* How a backend reports a failure. */
#ifndef AKSCAN_BACKENDS_FAILURE_H
#define AKSCAN_BACKENDS_FAILURE_H

#include "backend.h"

/* Sets the text of backend_error() and returns `status`. */
backend_status backend_fail(backend_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
