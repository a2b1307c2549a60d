/* Facts about one array view, or a pair of them. */
#ifndef AKSCAN_ARRAY_H
#define AKSCAN_ARRAY_H

#include "backend.h"
#include "definitions.h"

#include <stdlib.h>

typedef struct {
    const ak_array *view;
    const char *name; /* For messages. */
    const type_definition *type;
    int64_t count;
    int64_t low, high;   /* Its bytes lie from `low` to before `high`, counted from `data`. */
    backend_place place; /* Known after array_check_memory. */
} checked_array;

/* ---- array.c ---- */

/* Checks all that can be known without `data`. */
ak_status array_check(const ak_array *view, const char *name, checked_array *result);

/* Checks that a view with elements has data, is aligned, and stays within its buffer. */
ak_status array_check_memory(checked_array *array);

static inline bool array_is_scalar(const ak_array *view) {
    return view->rank == 0 && !view->device && view->type != AK_INDEX;
}

static inline bool array_has_memory(const checked_array *array) {
    return array->count > 0 && array->view->type != AK_INDEX;
}

/* Up to this, a plan and a stored choice are for one exact extent. */
enum { ARRAY_NARROW_EXTENT = 128 };

/* The least power of two that `count` does not exceed, as its exponent. */
static inline uint8_t array_size_class(int64_t count) {
    return count <= 1 ? 0 : (uint8_t)(64 - __builtin_clzll((uint64_t)count - 1));
}

/* Adds `axis` to the `at` that are sorted by falling stride, after any equals. */
static inline void array_insert_axis(int *axes, int at, int axis, const int64_t *strides) {
    for (; at > 0 && llabs(strides[axes[at - 1]]) < llabs(strides[axis]); at--)
        axes[at] = axes[at - 1];
    axes[at] = axis;
}

bool array_shapes_match(const ak_array *a, const ak_array *b);

/* Refuses `array` for its shape, which should be that of `model`, described as `wanted`. */
ak_status array_refuse_shape(const checked_array *array, const ak_array *model, const char *wanted);

/* ---- overlap.c ---- */

/* These may also say true of interleavings that are too tangled to be proved apart. */
bool array_overlaps_itself(const checked_array *array);
bool arrays_overlap(const checked_array *output, const checked_array *other);

bool arrays_are_same_view(const checked_array *a, const checked_array *b);

#endif
