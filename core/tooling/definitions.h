/* The types and operators that ids stand for: built in, or defined by the program. */
#ifndef AKSCAN_DEFINITIONS_H
#define AKSCAN_DEFINITIONS_H

#include "akscan.h"

#include <stdbool.h>

enum { DEFINITION_MAX_SIZE = 1024, DEFINITION_MAX_TEXT = 1 << 20 };

/* In rising order: a running type of one kind can hold the elements of those before it. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_FLOAT, KIND_COMPLEX, KIND_CUSTOM } type_kind;

typedef struct {
    const char *name; /* "i32", or a custom type's name in its source. */
    type_kind kind;
    bool is_unsigned;
    size_t size, alignment;
    const char *source; /* Custom types only. */
} type_definition;

/* The last two are orders: built in, and source text. */
typedef enum { OP_BUILT_IN, OP_SOURCE, OP_CALLBACK, OP_STEP, OP_DIRECTION, OP_ORDER } op_form;

typedef struct {
    const char *name; /* "add", or "custom". */
    op_form form;
    uint32_t traits;
    const char *body, *helpers; /* Source text and steps; `helpers` may be empty, never NULL. */
    ak_type type;               /* Callbacks only, like the next two. */
    ak_combine *combine;
    void *context;
} op_definition;

static inline bool definition_is_text(const op_definition *op) {
    return op && (op->form == OP_SOURCE || op->form == OP_STEP || op->form == OP_ORDER);
}

/* NULL for an unknown id. A definition never moves or changes. */
const type_definition *definition_of_type(ak_type type);
const op_definition *definition_of_op(ak_op op);

#endif
