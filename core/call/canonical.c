/* Reduces a call to slices x length with as few axes as its strides allow, so that calls which
 * differ only in how they were described share a plan. */
#include "call.h"

static bool is_inner(const call *self, int axis) {
    uint32_t mask = self->options->axis_mask;
    return !mask || mask & AK_AXIS(axis);
}

/* A vector keeps its axis at any length, since a plan may be run on a shorter one. */
static bool is_kept(const call *self, int axis) {
    const ak_array *src = self->arrays[ROLE_SRC].view;
    return src->shape[axis] != 1 || src->rank == 1 || (self->per_segment && is_inner(self, axis));
}

static role_set sliced_roles(const call *self) {
    return self->per_element | self->per_slice | self->per_segment;
}

/* How far a view moves for one step along an axis of src. */
static int64_t stride_of(const call *self, int role, int axis) {
    const ak_array *src = self->arrays[ROLE_SRC].view, *view = self->arrays[role].view;
    if (!(self->per_slice & ROLE_BIT(role))) return view->strides[axis];
    if (is_inner(self, axis)) return 0;
    /* Its axes are the outer ones of src, once extents of 1 are ignored on both sides. */
    int earlier = 0;
    for (int other = 0; other < axis; other++)
        earlier += !is_inner(self, other) && src->shape[other] != 1;
    for (int own = 0; own < view->rank; own++)
        if (view->shape[own] != 1 && earlier-- == 0) return view->strides[own];
    return 0;
}

static bool continues_axis(const call *self, int previous, int axis) {
    int64_t extent = self->arrays[ROLE_SRC].view->shape[axis], reach;
    FOR_EACH_ROLE(role, sliced_roles(self)) {
        if (__builtin_mul_overflow(stride_of(self, role, axis), extent, &reach) ||
            reach != self->frame.grid.views[role].strides[previous])
            return false;
    }
    return true;
}

/* Writes `axes` to the grid from dimension `first` on; returns how many dimensions they make. */
static int merge_axes(call *self, const int *axes, int count, int first, int64_t *product) {
    grid *shape = &self->frame.grid;
    int at = first - 1;
    *product = 1;
    for (int i = 0; i < count; i++) {
        int64_t extent = self->arrays[ROLE_SRC].view->shape[axes[i]];
        if (i == 0 || !continues_axis(self, at, axes[i])) shape->extents[++at] = 1;
        shape->extents[at] *= extent;
        *product *= extent;
        FOR_EACH_ROLE(role, sliced_roles(self)) {
            shape->views[role].strides[at] = stride_of(self, role, axes[i]);
        }
    }
    return at + 1 - first;
}

/* The array whose layout matters most: the one that is written in full, if there is one. */
static int leading_role(const call *self) {
    return self->per_element & ROLE_BIT(ROLE_DST) ? ROLE_DST : ROLE_SRC;
}

/* A total that no order changes, or changes only within a float sum's bound, is taken in that of
 * memory. */
static bool may_take_any_order(const call *self) {
    const call_problem *problem = &self->problem;
    bool commutes = problem->op == AK_ADD || problem->op == AK_MIN || problem->op == AK_MAX ||
                    (problem->exact && problem->op >= AK_ADD && problem->op <= AK_XOR);
    return problem->operation == AK_REDUCE && commutes && !self->options->map &&
           !call_has(self, ROLE_INDICES) && !(self->given & ROLES_PARTS);
}

static void lay_out_axes(call *self) {
    const ak_array *src = self->arrays[ROLE_SRC].view;
    int64_t strides[AK_MAX_RANK];
    int outer[AK_MAX_RANK], inner[AK_MAX_RANK], outer_count = 0, inner_count = 0;
    for (int axis = 0; axis < src->rank; axis++) {
        if (!is_kept(self, axis)) continue;
        strides[axis] = self->arrays[leading_role(self)].view->strides[axis];
        FOR_EACH_ROLE(role, self->given & ROLES_EXTRA_OUT) {
            if (!call_shares(self, role, axis)) continue;
            self->problem.shared |= ROLE_BIT(role);
            strides[axis] = 0; /* Slices that take turns are neighbours. */
        }
        if (!is_inner(self, axis)) /* Slices may be taken in any order too. */
            array_insert_axis(outer, outer_count++, axis, strides);
        else if (inner_count && may_take_any_order(self))
            array_insert_axis(inner, inner_count++, axis, strides);
        else
            inner[inner_count++] = axis;
    }
    grid *shape = &self->frame.grid;
    shape->outer_rank = merge_axes(self, outer, outer_count, 0, &shape->slices);
    shape->inner_rank = merge_axes(self, inner, inner_count, shape->outer_rank, &shape->length);
    if (shape->inner_rank) return;
    shape->inner_rank = 1;
    shape->extents[shape->outer_rank] = 1;
    FOR_EACH_ROLE(role, sliced_roles(self)) {
        shape->views[role].strides[shape->outer_rank] = 0;
    }
}

static void bind_views(call *self) {
    grid *shape = &self->frame.grid;
    FOR_EACH_ROLE(role, self->given & ~ROLE_BIT(ROLE_WORKSPACE)) {
        const ak_array *view = self->arrays[role].view;
        grid_view *bound = &shape->views[role];
        *bound = (grid_view){view->data, view->offset, {view->rank == 1 ? view->strides[0] : 0}};
        if (!array_is_scalar(view) || !view->data) continue;
        bound->data = (char *)view->data + view->offset;
        bound->offset = 0;
    }
    self->frame.scratch.offset = self->frame.signals.offset = 0;
    shape->offset_count = call_offset_count(self);
    shape->capacity = INT64_MAX;
    FOR_EACH_ROLE(role, self->vectors & self->outputs) {
        if (self->arrays[role].count < shape->capacity) shape->capacity = self->arrays[role].count;
    }
}

static void note_density(call *self, int role) {
    const grid *shape = &self->frame.grid;
    const int64_t *strides = shape->views[role].strides;
    int64_t size = (int64_t)self->arrays[role].type->size, expected = size;
    if (call_type(self, role) == AK_INDEX) return;
    if (shape->outer_rank && strides[shape->outer_rank - 1] == size)
        self->problem.dense_across |= ROLE_BIT(role);
    for (int at = shape->outer_rank + shape->inner_rank - 1; at >= shape->outer_rank; at--)
        if (strides[at] != expected ||
            __builtin_mul_overflow(expected, shape->extents[at], &expected))
            return;
    self->problem.dense_along |= ROLE_BIT(role);
}

static call_layout layout_of(const call *self) {
    const grid *shape = &self->frame.grid;
    if (!shape->outer_rank) return LAYOUT_WHOLE;
    const int64_t *strides = shape->views[leading_role(self)].strides;
    int64_t along = llabs(strides[shape->outer_rank + shape->inner_rank - 1]);
    return !along || llabs(strides[shape->outer_rank - 1]) < along ? LAYOUT_COLUMNS : LAYOUT_ROWS;
}

static void note_arrangement(call *self, int role) {
    enum { LINE_BYTES = 64, SHORT_PIECE = 48 };
    const grid *shape = &self->frame.grid;
    const int64_t *strides = shape->views[role].strides;
    int across = shape->outer_rank - 1, last = across + shape->inner_rank;
    if (across >= 0 && (llabs(strides[across]) < llabs(strides[last]) ||
                        (shape->inner_rank > 1 && llabs(strides[across]) < LINE_BYTES &&
                         shape->extents[last] < SHORT_PIECE)))
        self->problem.interleaved |= ROLE_BIT(role);

    bool are_columns = self->problem.layout == LAYOUT_COLUMNS, is_gapless = true, is_uniform = true;
    int64_t expected = (int64_t)self->arrays[role].type->size;
    for (int place = last; place >= 0; place--) {
        int at = !are_columns || place < across ? place : place == last ? across : place + 1;
        is_gapless &= strides[at] == expected;
        is_uniform &= !strides[at];
        is_gapless &= !__builtin_mul_overflow(expected, shape->extents[at], &expected);
    }
    if (call_type(self, role) == AK_INDEX) return;
    if (is_gapless) self->problem.gapless |= ROLE_BIT(role);
    if (is_uniform) self->problem.uniform |= ROLE_BIT(role);
}

static uint8_t if_narrow(int64_t extent) {
    return extent <= ARRAY_NARROW_EXTENT ? (uint8_t)extent : 0;
}

/* A plan may be run on a shorter vector, so a vector has no exact extent. */
static void note_narrow_extents(call *self) {
    const grid *shape = &self->frame.grid;
    if (!shape->outer_rank || self->arrays[ROLE_SRC].view->rank == 1) return;
    self->problem.narrow_length = if_narrow(shape->length);
    if (self->problem.layout == LAYOUT_COLUMNS)
        self->problem.narrow_width = if_narrow(shape->extents[shape->outer_rank - 1]);
}

static bool is_transposed(const call *self) {
    const grid *shape = &self->frame.grid;
    const int64_t *strides = shape->views[ROLE_SRC].strides;
    int rank = shape->outer_rank + shape->inner_rank;
    int usual = (self->problem.layout == LAYOUT_COLUMNS ? shape->outer_rank : rank) - 1;
    for (int at = 0; at < rank; at++)
        if (strides[at] && llabs(strides[at]) < llabs(strides[usual])) return true;
    return false;
}

void canonical_form(call *self) {
    const grid *shape = &self->frame.grid;
    call_problem *problem = &self->problem;
    bind_views(self);
    lay_out_axes(self);
    FOR_EACH_ROLE(role, self->per_element) note_density(self, role);
    problem->layout = (uint8_t)layout_of(self);
    problem->outer_rank = (uint8_t)shape->outer_rank;
    problem->inner_rank = (uint8_t)shape->inner_rank;
    problem->length_class = array_size_class(shape->length);
    problem->slices_class = array_size_class(shape->slices);
    problem->groups_class = array_size_class(self->options->group_count);
    note_narrow_extents(self);
    FOR_EACH_ROLE(role, self->per_element) note_arrangement(self, role);
    problem->is_transposed = call_type(self, ROLE_SRC) != AK_INDEX && is_transposed(self);
    problem->has_axes = self->options->axis_mask != 0;
    problem->more_slices_than_length = shape->slices > shape->length;
}
