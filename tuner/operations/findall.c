/* How aktune checks and tunes ak_findall. */
#include "operation.h"
#include "verify/grid.h"
#include "verify/oracle.h"
#include "verify/test_data.h"

static void add_outputs(owned_call *call, ak_type type) {
    owned_call_add_dst(call, type || call->options.store ? type : AK_I64);
    call->options.carry_out = ak_vector(call->src.device, AK_I64, NULL, 1);
}

static int64_t *count_of(const call_arguments *call) {
    return (int64_t *)grid_of(&call->options->carry_out, 0).origin;
}

static void solve(const call_arguments *call) {
    array_grid src = grid_of(call->src, 0), dst = grid_of(call->dst, 0);
    int64_t found = 0;
    for (int64_t position = 0; position < src.positions.count; position++) {
        element x = element_load(src.type, grid_at(&src, 0, position));
        if (!element_convert(x, src.type, AK_BOOL).bits) continue;
        if (found < dst.positions.count)
            element_store(dst.type, grid_at(&dst, 0, found), (element){.bits = (uint64_t)position});
        found++;
    }
    *count_of(call) = found;
}

static int64_t written(const call_arguments *solved) {
    int64_t found = *count_of(solved), room = solved->dst->shape[0];
    return found < room ? found : room;
}

// clang-format off
static const check_case cases[] = {
    {.name = "findall", .type = AK_U8, .dst_type = AK_I64, .features = WITH_WORKSPACE},
    {0},
};
// clang-format on

static const usual_problem usual[] = {
    {USUAL_COMMON, AK_U8, AK_NONE, {1 << 24}, .seconds = 3},
    {USUAL_RARE, AK_U8, AK_NONE, {1 << 20}, .seconds = 2},
    {0},
};

const tuner_operation tuner_findall = {
    .id = AK_FINDALL,
    .takes = TAKES_NO_OPERATOR,
    .add_outputs = add_outputs,
    .fill = test_data_fill,
    .solve = solve,
    .agrees = oracle_agrees,
    .written = written,
    .cases = cases,
    .usual = usual,
};
