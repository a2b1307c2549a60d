/* The serial reference for ak_sort. A stable sort has one right result, so to match the oracle's
 * bits is to be in order, to be stable and to be a permutation. */
#include "verify/element.h"
#include "verify/grid.h"
#include "verify/oracle.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t rank; /* Equal for equal keys, and greater for one that goes later. */
    int64_t position;
} ranked;

/* A double holds every float exactly, and its bits without the sign rise with its magnitude. */
static uint64_t rank_of(ak_type type, const void *key, bool descends) {
    const uint64_t middle = UINT64_C(1) << 63;
    element x = element_load(type, key);
    if (element_is_integer(type)) {
        uint64_t rank = x.bits << (64 - 8 * ak_type_size(type));
        if (element_is_signed(type)) rank += middle;
        return descends ? ~rank : rank;
    }
    double real = isnan(x.real) ? NAN : descends ? -x.real : x.real, magnitude = fabs(real);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return real < 0 ? middle - bits : middle + bits;
}

/* A stable counting sort by each byte in which the ranks differ, from the lowest up. Gives
 * whichever of the two arrays has the result. */
static const ranked *sort_ranks(ranked *from, ranked *to, size_t length) {
    uint64_t differing = 0;
    for (size_t at = 0; at < length; at++) differing |= from[at].rank ^ from[0].rank;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift)) continue;
        size_t starts[256 + 1] = {0};
        for (size_t at = 0; at < length; at++) starts[(uint8_t)(from[at].rank >> shift) + 1]++;
        for (int byte = 0; byte < 256; byte++) starts[byte + 1] += starts[byte];
        for (size_t at = 0; at < length; at++)
            to[starts[(uint8_t)(from[at].rank >> shift)]++] = from[at];
        ranked *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static void permute(const ak_array *to, const ak_array *from, uint32_t mask, int64_t slice,
                    const ranked *order) {
    array_grid target = grid_of(to, mask), source = grid_of(from, mask);
    size_t size = ak_type_size(to->type);
    for (int64_t at = 0; at < source.positions.count; at++)
        memcpy(grid_at(&target, slice, at), grid_at(&source, slice, order[at].position), size);
}

void oracle_sort(const call_arguments *call) {
    const ak_options *options = call->options;
    uint32_t mask = options->axis_mask;
    array_grid src = grid_of(call->src, mask), indices = grid_of(&options->indices, mask);
    size_t length = (size_t)src.positions.count;
    void *memory; /* ak_alloc gives huge pages, which are quicker to scatter into. */
    if (ak_alloc(NULL, 2 * length * sizeof(ranked) + 1, &memory))
        abort(); /* aktune works in a process of its own, and reports its end. */
    ranked *ranks = memory;

    for (int64_t slice = 0; slice < src.slices.count; slice++) {
        for (int64_t at = 0; at < src.positions.count; at++)
            ranks[at] =
                (ranked){rank_of(src.type, grid_at(&src, slice, at), call->op != AK_ASCENDING), at};
        const ranked *order = sort_ranks(ranks, ranks + length, length);
        if (call->dst) permute(call->dst, call->src, mask, slice, order);
        for (size_t k = 0; k < options->column_count; k++)
            permute(&options->columns_out[k], &options->columns[k], mask, slice, order);
        for (int64_t at = 0; indices.type && at < src.positions.count; at++)
            element_store(indices.type, grid_at(&indices, slice, at),
                          (element){.bits = (uint64_t)order[at].position});
    }
    ak_free(NULL, memory);
}
