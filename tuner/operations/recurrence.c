/* How aktune checks and tunes ak_recurrence. */
#include "operation.h"

static void add_outputs(owned_call *call, ak_type type) {
    *owned_call_add(call, OPERAND_EXTRA) =
        owned_call_array(call, OPERAND_PER_ELEMENT, call->src.type);
    owned_call_add_dst(call, type);
}

// clang-format off
static const check_case cases[] = {
    {.name = "recurrence, in place", .type = AK_F32, .features = IN_PLACE | WITH_CARRIES},
    {.name = "recurrence along rows, heads", .type = AK_C64,
     .flags = AK_REVERSE, .features = WITH_HEADS | WITH_INIT, .shape = {37, 301}, .axis = 1},
    {.name = "recurrence, groups", .type = AK_F32, .flags = AK_REVERSE, .features = WITH_GROUPS},
    {.name = "recurrence along columns", .type = AK_BF16, .shape = {131, 259}, .axis = 0},
    {0},
};
// clang-format on

static const usual_problem usual[] = {
    {USUAL_HEADLINE, AK_F32, AK_NONE, {1 << 12, 1 << 11}, .axis = 1, .seconds = 3},
    {USUAL_HEADLINE, AK_BF16, AK_NONE, {1 << 3, 1 << 11, 1 << 10}, .axis = 1, .seconds = 3},
    {USUAL_COMMON, AK_F32, AK_NONE, {1 << 3, 1 << 11, 1 << 9}, .axis = 1, .seconds = 3},
    {USUAL_COMMON, AK_BF16, AK_NONE, {1 << 13, 1 << 11}, .axis = 1, .seconds = 3},
    {USUAL_COMMON, AK_F32, AK_NONE, {1 << 23}, .features = WITH_SCALAR_FACTOR, .seconds = 2},
    {USUAL_RARE, AK_F32, AK_NONE, {1 << 23}, .seconds = 2},
    {USUAL_RARE, AK_F64, AK_NONE, {1 << 22}, .features = WITH_SCALAR_FACTOR, .seconds = 2},
    {0},
};

const tuner_operation tuner_recurrence = {
    .id = AK_RECURRENCE,
    .takes = TAKES_NO_OPERATOR,
    .add_outputs = add_outputs,
    .solve = oracle_combine,
    .cases = cases,
    .usual = usual,
};
