/* One call of an operation: checked, and put in canonical form. */
#ifndef AKSCAN_CALL_H
#define AKSCAN_CALL_H

#include "array.h"
#include "device/device.h"
#include "operands.h"

/* The caller's workspace is checked like the arrays that kernels see, as one more role. */
enum { ROLE_WORKSPACE = OPERAND_WORKSPACE };

#define ROLES_ALWAYS (ROLE_BIT(ROLE_DST) | ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_WORKSPACE))
#define ROLES_CARRIES (ROLE_BIT(ROLE_CARRY_IN) | ROLE_BIT(ROLE_CARRY_OUT))
#define ROLES_PARTS (ROLE_BIT(ROLE_OFFSETS) | ROLE_BIT(ROLE_GROUPS)) /* Of a known number. */
#define ROLES_EXTRA (ROLE_BIT(ROLE_EXTRA_OUT) - ROLE_BIT(ROLE_EXTRA))
#define ROLES_COLUMNS (ROLE_BIT(ROLE_COUNT) - ROLE_BIT(ROLE_COLUMNS)) /* In and out. */

typedef enum { LAYOUT_WHOLE, LAYOUT_ROWS, LAYOUT_COLUMNS } call_layout;

/* With the arrays' types and the texts of the options, this is all that a plan depends on. It is
 * hashed as bytes, so it has no padding. */
typedef struct {
    role_set scalars;
    role_set dense_along;  /* Each slice is contiguous. */
    role_set dense_across; /* Neighbouring slices are one element apart. */
    role_set interleaved; /* They are nearer than a slice's own next element, or share its lines. */
    role_set gapless; /* Dense in the layout's order: any matrices of columns follow each other. */
    role_set uniform; /* All its elements are one and the same. */
    role_set shared;  /* An output that the slices along the last outer axis have in common. */
    ak_op op;
    ak_type acc;
    uint16_t flags;
    uint16_t groups_class; /* As length_class. */
    int8_t operation;
    uint8_t layout, outer_rank, inner_rank;
    uint8_t length_class, slices_class; /* Each count is at most 2 to this power. */
    uint8_t narrow_length;              /* Of each slice along axes, if it is narrow; else 0. */
    uint8_t narrow_width;               /* Likewise, how many columns lie side by side. */
    bool is_transposed; /* The source is densest in another direction than the layout's. */
    bool has_axes, more_slices_than_length, exact;
} call_problem;

_Static_assert(sizeof(call_problem) == offsetof(call_problem, exact) + 1, "it has no padding");

/* What recipes read when they run. */
typedef struct {
    grid grid;
    grid_view scratch, signals;
} call_frame;

typedef struct call call;

enum { TAKES_AXES = 1 << 0, TAKES_ACCTYPE = 1 << 1, TAKES_MAP = 1 << 2, TAKES_STORE = 1 << 3 };

/* All that the library knows of an operation. Each is defined by one file in operations/. */
typedef struct {
    int32_t id;
    const char *name; /* Of its files, and in workloads and the database. */

    /* What it has a use for. Every operation takes ROLES_ALWAYS. */
    role_set roles;
    uint32_t flags, options;

    role_set required;                     /* Besides src. */
    operand_shape results;                 /* Of dst, and of the outputs that go with it. */
    const char *role_names[OPERAND_COUNT]; /* Where it has a word of its own. */

    /* Once the shapes have passed: checks the operator and the types, and sets the problem's `acc`
     * and `exact`. */
    ak_status (*decide_types)(call *self);
    /* Whatever else it demands, of the canonical form. Or NULL. */
    ak_status (*check)(const call *self);

    const host_algorithm *host; /* NULL if it always needs kernels. */

    /* Its best algorithm follows the rough length of a slice, however many slices there are. */
    bool is_tuned_by_length;
} operation;

struct call {
    const operation *operation;
    const ak_options *options; /* Never NULL. */
    const op_definition *op;   /* NULL if there is none. */
    ak_device *device;         /* Never NULL. */
    role_set given, outputs;
    role_set per_element, per_slice, per_segment, vectors; /* The arrays of each shape. */
    checked_array arrays[OPERAND_COUNT];
    call_problem problem;
    call_frame frame;
};

static inline operand_shape operation_shape(const operation *self, int role, bool has_parts) {
    if (!((self->roles | ROLES_ALWAYS) & ROLE_BIT(role))) return OPERAND_UNUSED;
    operand_shape shape = operands[role].shape ? operands[role].shape : self->results;
    return shape == OPERAND_PER_SEGMENT && !has_parts ? OPERAND_PER_SLICE : shape;
}

static inline bool call_has(const call *self, int role) {
    return self->given & ROLE_BIT(role);
}

static inline bool call_has_callback(const call *self) {
    return self->op && self->op->form == OP_CALLBACK;
}

static inline ak_type call_type(const call *self, int role) {
    return call_has(self, role) ? self->arrays[role].view->type : AK_NONE;
}

/* As a grid has it: sorted, groups would be segments. */
static inline int64_t call_offset_count(const call *self) {
    if (call_has(self, ROLE_GROUPS)) return self->options->group_count + 1;
    return call_has(self, ROLE_OFFSETS) ? self->arrays[ROLE_OFFSETS].count : 0;
}

/* Whether an output stands still along an axis of several slices, which then take turns at it. */
static inline bool call_shares(const call *self, int role, int axis) {
    const ak_array *view = self->arrays[role].view;
    uint32_t mask = self->options->axis_mask;
    return self->problem.operation == AK_LOOP && ROLES_EXTRA_OUT & ROLE_BIT(role) && mask &&
           !(mask & AK_AXIS(axis)) && view->shape[axis] > 1 && !view->strides[axis] &&
           self->arrays[role].count;
}

/* ---- options.c ---- */

/* Copies a caller's options, which may be NULL or of any release's size, into this release's
 * struct. Every public entry does so first; nothing else may read the caller's. */
ak_status options_widen(const ak_options *given, ak_options *wide);

/* Begins a call: finds its arrays, and checks each by itself. */
ak_status options_gather(call *self, const operation *kind, const call_arguments *arguments);

/* ---- describe.c ---- */

/* Checks everything but the arrays' data, and fills in the problem and the frame's grid. */
ak_status call_describe(call *self, const operation *kind, const call_arguments *arguments);

/* Checks the arrays' data: alignment, bounds and overlaps. */
ak_status call_check_memory(call *self);

/* dst may be left out only if another output takes its place. */
ak_status call_check_dst(const call *self);

/* That an output, if given, can hold every position in a slice, and perhaps -1. */
ak_status call_check_positions(const call *self, int role, bool is_signed);

/* ---- operations/table.c ---- */

/* By its public number. NULL for an unknown one. */
const operation *operation_find(int32_t id);

/* call_describe, for arguments whose operation may be unknown. */
ak_status operation_describe(call *self, const call_arguments *arguments);

/* ---- canonical.c ---- */

/* Merges the axes of a checked call into slices x length. */
void canonical_form(call *self);

/* ---- running_type.c ---- */

/* The rules for T, the one type that running values have, and for what may become a T or be made
 * of one. docs/contract.md states them. */

/* For operations that combine elements with an operator. The first decides T, and checks the
 * operator and every conversion against it. The second takes bool, and tests elements for zero. */
ak_status running_type_decide(call *self);
ak_status running_type_decide_as_test(call *self);

/* For one that has an arithmetic of its own over `inputs`. */
ak_status running_type_decide_as_float(call *self, role_set inputs);

/* Wherever nothing has been combined yet, a result needs a value from elsewhere, and an index of
 * -1. */
ak_status running_type_check_start(const call *self);

/* T by the usual rules, for a call that is gathered. It need not have a dst yet. */
ak_status running_type_choose(const call *self, ak_type *type);

ak_status running_type_check_acctype(ak_type type);

/* What values of a stored type run as: f32 for f16. */
ak_type running_type_form(ak_type type);

/* That the inputs can be tested for zero, and that those of `roles` which are given are of `type`.
 */
ak_status running_type_check_testable(const call *self);
ak_status running_type_check_same(const call *self, role_set roles, ak_type type);

/* Sets T, given its type by the usual rules. Unless the caller named it, it must not cut short what
 * a map gives: it may grow to 64 bits, and floats for an integer are left for the compiler to find.
 */
void running_type_set(call *self, ak_type type);

/* After source text did not compile: tells the remedy, if a type may be the cause. */
ak_status running_type_explain_compile_error(const call *self);

#endif
