/* How aktune checks and tunes ak_reduce. */
#include "operation.h"

// clang-format off
static const check_case cases[] = {
    {.name = "reduce, operand order",
     .type = AK_U64, .op = AFFINE, .features = WITH_INIT | WITH_WORKSPACE},
    {.name = "any", .type = AK_I32, .dst_type = AK_BOOL, .op = AK_OR},
    {.name = "reduce segments, skipping NaN",
     .type = AK_F32, .op = AK_ADD, .flags = AK_SKIP_NAN, .features = WITH_OFFSETS},
    {.name = "reduce rows, indices",
     .type = AK_I16, .op = AK_MAX, .features = WITH_INDICES, .shape = {37, 301}, .axis = 1},
    {.name = "reduce groups", .type = AK_F32, .op = AK_MUL, .features = WITH_GROUPS | WITH_INIT},
    {.name = "reduce a product", .type = AK_F32, .op = AK_MUL},
    {.name = "reduce columns", .type = AK_F32, .op = AK_ADD, .shape = {131, 259}, .axis = 0},
    {.name = "f32 sum that cancels, reduced", .type = AK_F32, .op = AK_ADD, .rule = RULE_ORDER},
    {.name = "f32 product that cancels, reduced", .type = AK_F32, .op = AK_MUL, .rule = RULE_ORDER},
    {.name = "f32 sum of small terms, reduced", .type = AK_F32, .op = AK_ADD, .rule = RULE_BOUND},
    {0},
};
// clang-format on

static const usual_problem usual[] = {
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 26}, .seconds = 3},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 17, 60}, .axis = 1, .seconds = 2},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 21, 3}, .axis = 0, .seconds = 2},
    {USUAL_COMMON, AK_F32, AK_ADD, {1 << 23}, .features = WITH_OFFSETS, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 21, 3}, .axis = 1, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 19, 5, 3}, .axis = 1, .seconds = 2},
    {USUAL_RARE, AK_BF16, AK_ADD, {1 << 12, 1 << 12}, .axis = 1, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_ADD, {1 << 20}, .seconds = 2},
    {0},
};

const tuner_operation tuner_reduce = {
    .id = AK_REDUCE,
    .add_outputs = owned_call_add_dst,
    .solve = oracle_combine,
    .limit = LIMIT_READ,
    .cases = cases,
    .usual = usual,
};
