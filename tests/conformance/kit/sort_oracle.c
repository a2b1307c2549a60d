/* Sorts all positions at once, by slice first. */
#include "sort_oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    long double value;
    int64_t slice, place; /* The place within the slice. */
    int64_t position;
} item;

static int compare(const void *first, const void *second) {
    const item *a = first, *b = second;
    if (a->slice != b->slice) return a->slice < b->slice ? -1 : 1;
    if (!isnan(a->value) != !isnan(b->value)) return isnan(a->value) ? 1 : -1;
    if (a->value < b->value || a->value > b->value) return a->value < b->value ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static item locate(const call *c, int64_t position) {
    item found = {.position = position};
    int64_t slices = 1, places = 1;
    for (int axis = c->src->rank - 1; axis >= 0; axis--) {
        bool is_inner = !c->options.axis_mask || c->options.axis_mask & AK_AXIS(axis);
        int64_t extent = c->src->shape[axis], *weight = is_inner ? &places : &slices;
        *(is_inner ? &found.place : &found.slice) += position % extent * *weight;
        *weight *= extent;
        position /= extent;
    }
    return found;
}

static void permute(const ak_array *to, const ak_array *from, const item *places,
                    const item *sorted, int64_t count) {
    size_t size = ak_type_size(to->type);
    char *held = test_malloc((size_t)count * size + 1);
    for (int64_t k = 0; k < count; k++)
        memcpy(held + k * size, array_at(from, sorted[k].position), size);
    for (int64_t k = 0; k < count; k++)
        memcpy(array_at(to, places[k].position), held + k * size, size);
    test_free(held);
}

long double sort_value_of_src(const call *c, int64_t position) {
    long double value = element_real(array_get(c->src, position));
    return c->op == AK_DESCENDING ? -value : value;
}

void sort_oracle_run(const call *c, sort_value *value) {
    const ak_options *options = &c->options;
    int64_t count = shape_size(shape_of(c->src));
    item *places = test_malloc(2 * (size_t)count * sizeof *places + 1), *sorted = places + count;
    for (int64_t k = 0; k < count; k++) {
        sorted[k] = places[k] = locate(c, k);
        sorted[k].value = value(c, k);
    }
    qsort(places, (size_t)count, sizeof *places, compare);
    qsort(sorted, (size_t)count, sizeof *sorted, compare);

    if (c->dst) permute(c->dst, c->src, places, sorted, count);
    for (size_t k = 0; k < options->column_count; k++)
        permute(&options->columns_out[k], &options->columns[k], places, sorted, count);
    for (int64_t k = 0; options->indices.type && k < count; k++)
        array_set(&options->indices, places[k].position,
                  element_of(options->indices.type, sorted[k].place));
    test_free(places);
}
