/* One call of an operation: checked, and put in canonical form. */
#ifndef AKSCAN_CALL_H
#define AKSCAN_CALL_H

#include "array.h"
#include "device.h"
#include "workbench.h"

#include <jansson.h>

/* The caller's workspace is checked like the arrays that kernels see, as one more role. */
enum { ROLE_WORKSPACE = ROLE_COUNT, CALL_ROLES };

typedef uint32_t role_set;
#define ROLE_BIT(role) ((role_set)1 << (role))
// NOLINTBEGIN(bugprone-macro-parentheses): `role` is declared here.
#define FOR_EACH_ROLE(role, set)                                                                   \
    for (int role, role##s_left = (int)(set);                                                      \
         role##s_left && ((role) = __builtin_ctz((unsigned)role##s_left), true);                   \
         role##s_left &= role##s_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

#define ROLES_EXTRA ((ROLE_BIT(GRID_MAX_EXTRAS) - 1) << ROLE_EXTRA)
#define ROLES_SEGMENTS (ROLE_BIT(ROLE_HEADS) | ROLE_BIT(ROLE_KEYS) | ROLE_BIT(ROLE_OFFSETS))
#define ROLES_CARRIES (ROLE_BIT(ROLE_CARRY_IN) | ROLE_BIT(ROLE_CARRY_OUT))
#define ROLES_OUTPUT (ROLE_BIT(ROLE_DST) | ROLE_BIT(ROLE_CARRY_OUT) | ROLE_BIT(ROLE_WORKSPACE))

/* Not public: the plain copy that aktune compares scans with. It is checked as a scan. */
enum { OPERATION_COPY = -1 };

typedef enum { LAYOUT_WHOLE, LAYOUT_ROWS, LAYOUT_COLUMNS } call_layout;

/* With the texts of the options, this is all that a plan depends on. It is hashed as bytes, so it
 * has no padding. */
typedef struct {
    int32_t operation;
    ak_op op;
    ak_type acc;
    uint32_t flags;
    ak_type types[ROLE_COUNT]; /* AK_NONE where the array is not given. */
    role_set scalars;
    role_set dense_along;  /* Each slice is contiguous. */
    role_set dense_across; /* Neighbouring slices are one element apart. */
    uint8_t layout, outer_rank, inner_rank;
    uint8_t length_class, slices_class; /* Each count is at most 2 to this power. */
    bool has_axes, more_slices_than_length, exact;
} call_problem;

/* What recipes read when they run. */
typedef struct {
    grid grid;
    grid_view scratch, signals;
} call_frame;

typedef struct {
    const ak_options *options; /* Never NULL. */
    const op_definition *op;   /* NULL for a findall. */
    ak_device *device;         /* Never NULL. */
    role_set given;
    role_set per_element, per_slice; /* The arrays that have src's shape, or that of its slices. */
    checked_array arrays[CALL_ROLES];
    call_problem problem;
    call_frame frame;
} call;

static inline bool call_has(const call *self, int role) {
    return self->given & ROLE_BIT(role);
}

/* ---- call.c ---- */

extern const char *const call_role_names[CALL_ROLES];

/* Checks everything but the arrays' data, and fills in the problem and the frame's grid. */
ak_status call_describe(call *self, const workbench_call *arguments);

/* Checks the arrays' data: alignment, bounds and overlaps. */
ak_status call_check_memory(call *self);

/* ---- options.c ---- */

/* Copies a caller's options, which may be NULL or of any release's size, into this release's
 * struct. Every public entry does so first; nothing else may read the caller's. */
ak_status options_widen(const ak_options *given, ak_options *wide);

/* Finds the arrays of a call, refusing options that its operation has no use for. */
ak_status options_gather(call *self, const workbench_call *arguments);

/* ---- running_type.c ---- */

/* Settles the running type, and checks the operator and every conversion against it. */
ak_status running_type_settle(call *self);

/* The type that ak_scan_new makes. Its call is gathered with src in the place of dst. */
ak_status running_type_of_new_array(const call *self, ak_type *type);

/* ---- canonical.c ---- */

/* Merges the axes of a checked call into slices x length. */
void canonical_form(call *self);

/* ---- request.c ---- */

/* The problem as templates/problem.lua reads it; NULL if memory runs out. */
json_t *request_problem(const call *self);

void request_tuning_key(const call *self, tunedb_problem *key);

const char *request_operation_name(int32_t operation);

#endif
