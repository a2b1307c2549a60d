/* Arrays for tests. Each buffer has a mirror on the host, which holds what the buffer should
 * hold, gaps and guard zones included. All of them last until arrays_release. */
#ifndef ARRAYS_H
#define ARRAYS_H

#include "element.h"
#include "rig.h"

typedef struct {
    int32_t rank;
    int64_t extents[AK_MAX_RANK];
} shape;

#define SHAPE(...) ((shape){(int32_t)COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

shape shape_of(const ak_array *array);
shape shape_of_slices(shape whole, uint32_t axis_mask); /* Less the slice's axes. */
int64_t shape_size(shape s);

/* All zeros is dense, row-major and on the device under test. */
typedef struct {
    int rotation;       /* Takes this many axes from the slow end of memory to the fast end. */
    bool column_major;  /* And then reverses their order. */
    uint32_t flipped;   /* Axes with a negative stride. */
    uint32_t broadcast; /* Axes with a stride of zero. */
    int gap, row_gap;   /* Elements left out after each element, and after each row. */
    int shift;          /* Elements left out at the start. */
    bool on_host;
} layout;

/* New arrays hold a pattern that no test expects. */
ak_array *array_laid_out(ak_type type, shape s, layout how);
ak_array *array_new(ak_type type, shape s);
ak_array *array_like(const ak_array *other);

/* Takes over a dense array that the library allocated. */
void array_adopt(const ak_array *array);

/* The mirror's elements, by row-major position. A scalar is the same at every position. */
void *array_at(const ak_array *array, int64_t position);
element array_get(const ak_array *array, int64_t position);
void array_set(const ak_array *array, int64_t position, element value);

/* Copies the whole mirror to the buffer. */
void array_upload(const ak_array *array);

/* Takes whatever a dense array holds as right. The bytes around it must still be unchanged. */
void array_accept(const ak_array *array);

ak_array *array_filled(ak_type type, shape s, long double value);
ak_array *array_listed(ak_type type, shape s, const long double *values);
ak_array *array_holding(element value); /* A scalar on the host. */

#define NUMBERS(...) ((const long double[]){__VA_ARGS__})
#define VECTOR(type, ...)                                                                          \
    array_listed(type, SHAPE(COUNT(NUMBERS(__VA_ARGS__))), NUMBERS(__VA_ARGS__))
#define SCALAR(type, value) (*array_holding(element_of(type, value)))

/* Where an output agrees with its mirror, the mirror takes the output's very bits. Otherwise this
 * describes the first difference. */
const char *array_difference(const ak_array *output, double tolerance);

/* Describes the first byte of any buffer that differs from its mirror, if there is one. */
const char *arrays_stray_write(void);

/* Has the form of a cmocka teardown. */
int arrays_release(void **state);

#endif
