/* The span kernel for an operator that is a C function. */
#include "kernels.h"

#include <string.h>

/* Out of place and without heads, each result is computed where it belongs and nothing is copied.
 */
static void scan_directly(const host_span *span, size_t column) {
    const host_callback op = *span->callback;
    size_t pitch = span->width * op.size, rows = span->rows - span->exclusive;
    const char *src = (const char *)span->src.data + column * op.size;
    char *dst = (char *)span->dst + column * op.size;
    char *carry = (char *)span->carry + column * op.size;

    const char *before = carry;
    if (span->exclusive) {
        before = memcpy(dst, carry, op.size);
        dst += pitch;
    }
    for (size_t row = 0; row < rows; row++, before = dst, dst += pitch, src += pitch)
        op.combine(dst, before, src, op.context);
    if (span->exclusive)
        op.combine(carry, before, src, op.context);
    else
        memcpy(carry, before, op.size);
}

static void scan_by_turns(const host_span *span, size_t column) {
    const host_callback op = *span->callback;
    _Alignas(HOST_MAX_ELEMENT_BYTES) char results[2][HOST_MAX_ELEMENT_BYTES];
    char *carry = (char *)span->carry + column * op.size;

    const char *last = carry;
    for (size_t row = 0, at = column; row < span->rows; row++, at += span->width) {
        const char *element = (const char *)span->src.data + at * op.size;
        char *after = results[row % 2];
        bool restarts = span->heads && span->heads[at], alone = restarts && !span->init;
        const void *before = restarts && !alone ? span->init : last;
        if (!alone)
            op.combine(after, before, element, op.context);
        else
            memcpy(after, element, op.size);
        if (span->dst)
            memcpy((char *)span->dst + at * op.size, span->exclusive ? before : after, op.size);
        last = after;
    }
    if (last != carry) memcpy(carry, last, op.size);
}

void host_callback_kernel(const host_span *span) {
    bool direct = span->dst && span->dst != span->src.data && !span->heads;
    for (size_t column = 0; column < span->width; column++)
        (direct ? scan_directly : scan_by_turns)(span, column);
}
