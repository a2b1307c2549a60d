/* The ways in which tests of floats lay out and cut up their slices. */
#ifndef ARRANGEMENTS_H
#define ARRANGEMENTS_H

#include "arrays.h"

/* `slices` of a given length each: a vector, rows, or columns. */
typedef struct {
    int64_t slices;
    bool are_columns;
    uint32_t flags;
    enum { UNCUT, BY_HEADS, BY_KEYS, BY_OFFSETS } cut;
    int64_t segment_length; /* 0 for one cut early on, so that the segment after it is long. */
    int gap;
} arrangement;

enum { ARRANGEMENTS = 11 };
extern const arrangement arrangements[ARRANGEMENTS];

/* Each costs a device several compilations, so there the first few stand for all. */
size_t arrangement_count(void);

ak_array *arrangement_array(const arrangement *a, ak_type type, int64_t length);
shape arrangement_shape(const arrangement *a, int64_t length);
ak_options arrangement_options(const arrangement *a, int64_t length);

/* The row-major position of an element, from its position in its slice. */
int64_t arrangement_index(const arrangement *a, int64_t length, int64_t slice, int64_t position);

/* The same from its step, which counts in scan order. */
int64_t arrangement_visit(const arrangement *a, int64_t length, int64_t slice, int64_t step);

/* Whether a segment other than the slice's first begins at this step. */
bool arrangement_restarts(const arrangement *a, int64_t length, int64_t slice, int64_t step);

bool arrangement_can_reduce(const arrangement *a);

#endif
