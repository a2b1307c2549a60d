/* The ways in which tests of floats lay out and cut up their slices. */
#include "arrangements.h"

/* The widths are those of one scalar column or several, of vectors and scalars, and of a wide row.
 */
const arrangement arrangements[] = {
    {.slices = 1},
    {.slices = 2, .are_columns = true},
    {.slices = 1, .flags = AK_REVERSE},
    {.slices = 1, .flags = AK_EXCLUSIVE, .cut = BY_HEADS},
    {.slices = 37, .are_columns = true, .flags = AK_EXCLUSIVE},
    {.slices = 37, .are_columns = true, .cut = BY_HEADS},
    {.slices = 3},
    {.slices = 1, .gap = 1},
    {.slices = 13, .are_columns = true, .flags = AK_REVERSE},
    {.slices = 3, .are_columns = true, .cut = BY_HEADS},
    {.slices = 270, .are_columns = true},
};

size_t arrangement_count(void) {
    return rig.backend == ON_HOST || rig.thorough ? ARRANGEMENTS : rig.small ? 2 : 6;
}

shape arrangement_shape(const arrangement *a, int64_t length) {
    if (a->slices == 1) return SHAPE(length);
    return a->are_columns ? SHAPE(length, a->slices) : SHAPE(a->slices, length);
}

ak_array *arrangement_array(const arrangement *a, ak_type type, int64_t length) {
    return array_laid_out(type, arrangement_shape(a, length), (layout){.gap = a->gap});
}

int64_t arrangement_index(const arrangement *a, int64_t length, int64_t slice, int64_t position) {
    return a->are_columns ? position * a->slices + slice : slice * length + position;
}

int64_t arrangement_visit(const arrangement *a, int64_t length, int64_t slice, int64_t step) {
    return arrangement_index(a, length, slice, a->flags & AK_REVERSE ? length - 1 - step : step);
}

/* Slices are cut at different places, and the first of several may stay whole. Offsets are common
 * to all. */
static bool is_cut_at(const arrangement *a, int64_t length, int64_t slice, int64_t position) {
    if (a->cut == UNCUT || position == 0 || position == length) return false;
    if (a->cut == BY_OFFSETS) slice = 1;
    if (a->segment_length) return (position + slice) % a->segment_length == 0;
    return (slice > 0 || a->slices == 1) && position == length / 8 + slice;
}

bool arrangement_restarts(const arrangement *a, int64_t length, int64_t slice, int64_t step) {
    if (!(a->flags & AK_REVERSE)) return is_cut_at(a, length, slice, step);
    return is_cut_at(a, length, slice, length - step - (a->cut == BY_HEADS));
}

static ak_array heads_or_keys(const arrangement *a, int64_t length) {
    ak_array *marks = array_new(AK_U8, arrangement_shape(a, length));
    for (int64_t slice = 0; slice < a->slices; slice++)
        for (int64_t at = 0, key = 0; at < length; at++) {
            bool is_cut = is_cut_at(a, length, slice, at);
            key ^= is_cut;
            array_set(marks, arrangement_index(a, length, slice, at),
                      element_of(AK_U8, a->cut == BY_KEYS ? key : is_cut));
        }
    array_upload(marks);
    return *marks;
}

static ak_array offsets_of(const arrangement *a, int64_t length) {
    int64_t count = 1;
    for (int64_t at = 0; at < length; at++) count += is_cut_at(a, length, 0, at);
    ak_array *offsets = array_filled(AK_I64, SHAPE(count), 0);
    for (int64_t at = 0, k = 1; at < length; at++)
        if (is_cut_at(a, length, 0, at)) array_set(offsets, k++, element_of(AK_I64, at));
    array_upload(offsets);
    return *offsets;
}

ak_options arrangement_options(const arrangement *a, int64_t length) {
    ak_options options = *AK_WITH(.flags = a->flags);
    if (a->slices > 1) options.axis_mask = a->are_columns ? AK_AXIS(0) : AK_AXIS(1);
    if (a->cut == BY_HEADS) options.heads = heads_or_keys(a, length);
    if (a->cut == BY_KEYS) options.keys = heads_or_keys(a, length);
    if (a->cut == BY_OFFSETS) options.offsets = offsets_of(a, length);
    return options;
}

bool arrangement_can_reduce(const arrangement *a) {
    return a->cut == UNCUT && !(a->flags & AK_EXCLUSIVE) && !rig.contender.whole;
}
