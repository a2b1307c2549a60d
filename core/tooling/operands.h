/* The arrays that a call can have, as data for whatever checks, records or makes one. */
#ifndef AKSCAN_OPERANDS_H
#define AKSCAN_OPERANDS_H

#include "akscan.h"

#include <stdbool.h>

/* How an operation uses one. */
typedef enum {
    OPERAND_UNUSED,
    OPERAND_PER_ELEMENT, /* It has src's shape. */
    OPERAND_PER_SLICE,   /* It has src's shape less the slice's axes. */
    OPERAND_PER_SEGMENT, /* The same, but with any segments or groups in the axis's place. */
    OPERAND_VECTOR,      /* Of a length of its own. */
    OPERAND_SCALAR,      /* One value on the host. */
    OPERAND_PER_ELEMENT_OR_SCALAR
} operand_shape;

typedef struct {
    const char *name; /* "heads", "extra[0]" */
    size_t field;     /* Its offset in ak_options; 0 for dst and src, which are arguments. */

    /* For one of a list: `field` points to the list, which has this name and count. */
    const char *list;
    size_t count_field, index, most;

    operand_shape shape; /* Not set for a result, whose shape depends on the operation. */
    bool is_output;
    bool is_integer; /* Or bool. */
    bool is_feature; /* Calls with it are tuned apart from those without. */
} operand;

/* An operand's place in this table is its role. The members of a list are neighbours. */
enum {
    OPERAND_DST,
    OPERAND_SRC,
    OPERAND_INDICES = 10,
    OPERAND_EXTRA = 13,
    OPERAND_COLUMNS = 37,
    OPERAND_COLUMNS_OUT = 45,
    OPERAND_WORKSPACE = 53,
    OPERAND_COUNT
};
extern const operand operands[OPERAND_COUNT];

/* The arguments of ak_plan_create. As there, no `data` is looked at. `options` is NULL, or of
 * this release's size. */
typedef struct {
    int32_t operation;
    const ak_array *dst, *src;
    ak_op op;
    const ak_options *options;
} call_arguments;

/* The flags, by their names in C and in workloads. One that only refuses calls has no key. */
typedef struct {
    uint32_t bit;
    const char *name, *key;
    bool is_feature;
} call_flag;
extern const call_flag call_flags[]; /* Up to one of zeros. */

/* NULL if the call does not give it. */
static inline const ak_array *operand_find(const call_arguments *arguments, int role) {
    const operand *wanted = &operands[role];
    const char *options = (const char *)arguments->options;
    if (!wanted->field) return role == OPERAND_DST ? arguments->dst : arguments->src;
    if (!options) return NULL;
    if (wanted->list) {
        const ak_array *list = *(const ak_array *const *)(options + wanted->field);
        size_t count = *(const size_t *)(options + wanted->count_field);
        return list && wanted->index < count ? list + wanted->index : NULL;
    }
    /* One with data but no type is a mistake, which its check names. */
    const ak_array *view = (const ak_array *)(options + wanted->field);
    return view->type != AK_NONE || view->data ? view : NULL;
}

#endif
