/* How the core reports a failure. */
#ifndef AKSCAN_ERROR_H
#define AKSCAN_ERROR_H

#include "akscan.h"
#include "backend.h"
#include "codegen.h"

/* Sets the text of ak_error(), which the arguments may quote. */
void error_describe(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* The same, as an expression whose value is `status`. */
#define error_set(status, ...) (error_describe(__VA_ARGS__), (ak_status)(status))

static inline ak_status error_out_of_memory(void) {
    return error_set(AK_ERR_MEMORY, "out of memory");
}

/* These pass a status through, taking over the text of a failure. */
static inline ak_status error_from_backend(backend_status status) {
    return status ? error_set(status, "%s", backend_error()) : AK_OK;
}

static inline ak_status error_from_codegen(codegen_status status) {
    return status ? error_set(status, "%s", codegen_error()) : AK_OK;
}

#endif
