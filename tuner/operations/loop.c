/* How aktune checks and tunes ak_loop. The one step that the oracle knows does what a scan does. */
#include "operation.h"

// clang-format off
static const check_case cases[] = {
    {.name = "loop along rows, carries", .type = AK_U64, .op = AFFINE,
     .features = WITH_CARRIES | UNALIGNED, .shape = {67, 301}, .axis = 1},
    {.name = "loop along columns, in place", .type = AK_U32, .op = AFFINE,
     .flags = AK_REVERSE, .features = WITH_INIT | IN_PLACE, .shape = {131, 259}, .axis = 0},
    {0},
};
// clang-format on

const tuner_operation tuner_loop = {
    .id = AK_LOOP,
    .takes = TAKES_STEP,
    .add_outputs = owned_call_add_dst,
    .solve = oracle_combine,
    .cases = cases,
};
