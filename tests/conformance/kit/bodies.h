/* Maps, stores and loop steps, each as source text and as a C function. */
#ifndef BODIES_H
#define BODIES_H

#include "element.h"

/* What a body sees. */
typedef struct {
    element x, extra[2], y, carry;
    int64_t i;
} scope;

typedef struct {
    const char *text;
    size_t extra_count;
    element (*evaluate)(scope *s); /* A step updates s->carry and returns y. */
} body;

/* Those that take numbers cast them to int, so they suit small values of any real type. */
typedef enum {
    MAP_SIGN,
    MAP_POSITION,
    MAP_PRODUCT,
    MAP_STATEMENTS,
    MAP_TO_AFFINE,
    MAP_FRACTION, /* Nonzero as a float, but zero if cast to an integer. */
    STORE_NONZERO,
    STORE_MASKED,
    STORE_EVERYTHING,
    STORE_FROM_AFFINE,
    STORE_VALUE, /* For findall, as is the next. */
    STORE_RANK,
    STEP_SUM,    /* carry: i64 */
    STEP_HASH,   /* carry: u32 */
    STEP_AFFINE, /* carry and y: affine */
    BODY_COUNT
} body_id;

extern const body bodies[BODY_COUNT];

ak_op body_step(body_id id);

/* These fail the test for one that is not listed above. */
const body *body_with_text(const char *text);
const body *body_with_step(ak_op step);

#endif
