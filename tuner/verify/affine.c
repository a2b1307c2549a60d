/* Defines the operator in each of its forms, and remembers their ids. */
#include "affine.h"

static ak_op source_op, callback_op, step_op;

/* Source text that composes the maps `a` and `b`, and hands the result to `use`. */
#define COMPOSE(use)                                                                               \
    "const int h = sizeof(T) * 4;\n"                                                               \
    "const T low = ((T)1 << h) - 1;\n" use                                                         \
    " (a >> h) * (b >> h) << h | (((b >> h) * a + b) & low);"

static void compose_u64(void *result, const void *a, const void *b, void *context) {
    (void)context;
    *(uint64_t *)result = affine_compose(*(const uint64_t *)a, *(const uint64_t *)b, 32);
}

ak_status affine_op(bool as_callback, ak_op *op) {
    ak_status status = as_callback ? ak_op_define_host(AK_U64, compose_u64, NULL, AK_OP_EXACT, op)
                                   : ak_op_define(COMPOSE("return"), NULL, AK_OP_EXACT, op);
    if (!status) *(as_callback ? &callback_op : &source_op) = *op;
    return status;
}

ak_status affine_step(ak_op *step) {
    ak_status status =
        ak_step_define("const T a = carry, b = x;\n" COMPOSE("y = carry ="), NULL, step);
    if (!status) step_op = *step;
    return status;
}

bool affine_is(ak_op op) {
    return op && (op == source_op || op == callback_op || op == step_op);
}
