/* The serial reference for ak_findall. */
#include "verify/element.h"
#include "verify/grid.h"
#include "verify/oracle.h"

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

void oracle_findall(const call_arguments *call) {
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
