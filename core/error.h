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

/* Passes on the status of a backend or the generator, taking over the text of a failure. */
static inline ak_status error_from(unsigned status) {
    return status ? error_set(status, "%s", failure_text()) : AK_OK;
}

#endif
