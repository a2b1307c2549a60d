/* How aktune checks and tunes ak_reduce_by_key. */
#include "operation.h"

static void add_outputs(owned_call *call, ak_type type) {
    ak_options *options = &call->options;
    if (!options->heads.type && !options->keys.type)
        options->keys = owned_call_array(call, OPERAND_PER_ELEMENT, AK_I64);
    if (options->keys.type)
        options->keys_out = owned_call_array(call, OPERAND_VECTOR, options->keys.type);
    owned_call_add_dst(call, type);
    options->carry_out = ak_vector(call->src.device, AK_I64, NULL, 1);
}

// clang-format off
static const check_case cases[] = {
    {.name = "sums by key", .type = AK_F32, .op = AK_ADD, .features = WITH_FLOAT_KEYS},
    {.name = "runs of heads, operand order",
     .type = AK_U64, .op = AFFINE, .features = WITH_HEADS | WITH_INIT | WITH_WORKSPACE},
    {0},
};
// clang-format on

static const usual_problem usual[] = {
    {USUAL_RARE, AK_F64, AK_ADD, {1 << 24}, .seconds = 4},
    {0},
};

const tuner_operation tuner_reduce_by_key = {
    .id = AK_REDUCE_BY_KEY,
    .add_outputs = add_outputs,
    .solve = oracle_combine,
    .limit = LIMIT_READ,
    .cases = cases,
    .usual = usual,
};
