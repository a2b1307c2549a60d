/* How aktune checks and tunes ak_findall. */
#include "operation.h"
#include "verify/grid.h"

static void add_outputs(owned_call *call, ak_type type) {
    owned_call_add_dst(call, type || call->options.store ? type : AK_I64);
    call->options.carry_out = ak_vector(call->src.device, AK_I64, NULL, 1);
}

static void store_match(const call_arguments *call, int64_t rank, int64_t position) {
    if (call->dst) {
        array_grid dst = grid_of(call->dst, 0);
        element_store(dst.type, grid_at(&dst, 0, rank), (element){.bits = (uint64_t)position});
    }
    for (size_t k = 0; k < call->options->column_count; k++) {
        array_grid from = grid_of(&call->options->columns[k], 0),
                   to = grid_of(&call->options->columns_out[k], 0);
        memcpy(grid_at(&to, 0, rank), grid_at(&from, 0, position), ak_type_size(to.type));
    }
}

static void solve(const call_arguments *call) {
    array_grid src = grid_of(call->src, 0);
    int64_t found = 0, capacity = oracle_capacity(call);
    for (int64_t position = 0; position < src.positions.count; position++) {
        element x = element_load(src.type, grid_at(&src, 0, position));
        if (!element_convert(x, src.type, AK_BOOL).bits) continue;
        if (found < capacity) store_match(call, found, position);
        found++;
    }
    *oracle_count(call) = found;
}

// clang-format off
static const check_case cases[] = {
    {.name = "findall", .type = AK_U8, .dst_type = AK_I64, .features = WITH_WORKSPACE},
    {.name = "findall, columns", .type = AK_F32, .dst_type = AK_I32, .features = WITH_COLUMNS},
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
    .solve = solve,
    .limit = LIMIT_NONE, /* The data decides how much it writes. */
    .cases = cases,
    .usual = usual,
};
