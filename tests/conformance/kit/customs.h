/* Custom types and operators, each as source text and as a C function. None is commutative, and
 * each has inverses, so that a long product does not collapse and hide a wrong order. */
#ifndef CUSTOMS_H
#define CUSTOMS_H

#include "element.h"

typedef enum {
    CUSTOM_AFFINE, /* x -> m x + c, as two u32. */
    CUSTOM_MATRIX, /* 2 x 2 of u32. */
    CUSTOM_TRIO,   /* Three bytes: the Heisenberg group. */
    CUSTOM_WIDE,   /* Forty bytes: one m and four c. */
    CUSTOM_PACKED, /* m and c as the halves of a plain AK_U32. */
    CUSTOM_COUNT
} custom_id;

typedef struct {
    const char *name;
    ak_type type;
    ak_op text, callback;
    ak_op op; /* The callback on the host, else the text. */
    ak_combine *combine;
    element neutral;
    void (*make_invertible)(void *random_bytes);
} custom;

typedef struct {
    uint32_t m, c;
} affine;

const custom *custom_get(custom_id id);

/* NULL for any other operator. */
const custom *custom_with_op(ak_op op);

#endif
