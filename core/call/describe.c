/* Checks the arrays of a call against each other. Nothing is written before all of it has passed.
 */
#include "call.h"
#include "error.h"

#include <inttypes.h>
#include <stdio.h>

static ak_status find_device(call *self) {
    const checked_array *first = NULL;
    FOR_EACH_ROLE(role, self->given) {
        const checked_array *array = &self->arrays[role];
        const ak_array *view = array->view;
        if (!view->device && (view->rank == 0 || view->type == AK_INDEX)) continue;
        if (!first) first = array;
        if (view->device != first->view->device)
            return error_set(AK_ERR_ARGUMENT,
                             "%s and %s are on different devices; ak_copy moves an array",
                             first->name, array->name);
    }
    ak_device *handle = first ? first->view->device : NULL;
    if (!handle && self->options->queue)
        return error_set(AK_ERR_ARGUMENT, "queue has no use with host arrays; leave it NULL");
    return device_resolve(handle, &self->device);
}

static void sort_roles(call *self) {
    self->per_element = self->per_slice = self->per_segment = self->vectors = 0;
    FOR_EACH_ROLE(role, self->given & ~ROLE_BIT(ROLE_WORKSPACE)) {
        const ak_array *view = self->arrays[role].view;
        operand_shape shape = operation_shape(self->operation, role, self->given & ROLES_PARTS);
        bool is_scalar = array_is_scalar(view);
        if (is_scalar) self->problem.scalars |= ROLE_BIT(role);
        if (shape == OPERAND_PER_SLICE) self->per_slice |= ROLE_BIT(role);
        if (shape == OPERAND_PER_SEGMENT) self->per_segment |= ROLE_BIT(role);
        if (shape == OPERAND_VECTOR) self->vectors |= ROLE_BIT(role);
        if (shape == OPERAND_PER_ELEMENT || (shape == OPERAND_PER_ELEMENT_OR_SCALAR && !is_scalar))
            self->per_element |= ROLE_BIT(role);
    }
}

/* Extents of 1 do not count, so the slice's axes may be left out or kept. */
static ak_status check_one_per_slice(const call *self, const checked_array *array) {
    const ak_array *src = self->arrays[ROLE_SRC].view, *view = array->view;
    uint32_t mask = self->options->axis_mask;
    ak_array slices = {0};
    for (int axis = 0; mask && axis < src->rank; axis++)
        if (!(mask & AK_AXIS(axis))) slices.shape[slices.rank++] = src->shape[axis];

    for (int want = 0, have = 0;; want++, have++) {
        while (want < slices.rank && slices.shape[want] == 1) want++;
        while (have < view->rank && view->shape[have] == 1) have++;
        if (want == slices.rank && have == view->rank) return AK_OK;
        if (want == slices.rank || have == view->rank || slices.shape[want] != view->shape[have])
            return array_refuse_shape(array, &slices, "one element for each slice");
    }
}

static ak_status check_one_per_segment(const call *self, const checked_array *array) {
    ak_array wanted = *self->arrays[ROLE_SRC].view;
    uint32_t mask = self->options->axis_mask;
    int axis = mask ? __builtin_ctz(mask) : 0;
    bool has_groups = call_has(self, ROLE_GROUPS);
    if (mask ? mask & (mask - 1) || axis >= wanted.rank : wanted.rank != 1)
        return error_set(AK_ERR_ARGUMENT, "%s cut one axis of src; name it in axis_mask",
                         has_groups ? "groups" : "offsets");
    if ((wanted.shape[axis] = call_offset_count(self) - 1) < 0)
        return error_set(AK_ERR_ARGUMENT, "offsets is empty; S segments take S + 1");
    if (array_shapes_match(array->view, &wanted)) return AK_OK;
    return array_refuse_shape(
        array, &wanted, has_groups ? "one element for each group" : "one element for each segment");
}

static ak_status check_shape(const call *self, int role) {
    const checked_array *array = &self->arrays[role];
    const ak_array *src = self->arrays[ROLE_SRC].view, *view = array->view;
    if (self->per_element & ROLE_BIT(role))
        return array_shapes_match(view, src) ? AK_OK : array_refuse_shape(array, src, "src's");
    if (self->per_slice & ROLE_BIT(role)) return check_one_per_slice(self, array);
    if (self->per_segment & ROLE_BIT(role)) return check_one_per_segment(self, array);
    if (role == ROLE_WORKSPACE && (view->type != AK_U8 || view->rank != 1 || view->strides[0] != 1))
        return error_set(AK_ERR_ARGUMENT, "workspace must be a dense vector of AK_U8");
    if ((self->vectors | ROLE_BIT(ROLE_WORKSPACE)) & ROLE_BIT(role))
        return view->rank == 1 ? AK_OK
                               : error_set(AK_ERR_ARGUMENT, "%s.rank=%d; it must be a vector",
                                           array->name, view->rank);
    if (array_is_scalar(view)) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "%s must be a scalar on the host; see ak_scalar",
                     array->name);
}

/* Keys and columns are copied as they are. */
static ak_status check_copied_type(const call *self, int role) {
    if (role != ROLE_KEYS_OUT && (role < ROLE_COLUMNS_OUT || role == ROLE_WORKSPACE)) return AK_OK;
    int source = role == ROLE_KEYS_OUT ? ROLE_KEYS : role - GRID_MAX_LISTED;
    const checked_array *to = &self->arrays[role], *from = &self->arrays[source];
    if (!call_has(self, source))
        return error_set(AK_ERR_ARGUMENT, "%s has no use without %s", to->name,
                         operands[source].name);
    const type_definition *type =
        from->view->type == AK_INDEX ? definition_of_type(AK_I64) : from->type;
    if (to->type == type) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "%s is %s; it must be %s, as %s is", to->name, to->type->name,
                     type->name, from->name);
}

static ak_status check_array(const call *self, int role) {
    const checked_array *array = &self->arrays[role];
    ak_status status = check_shape(self, role);
    if (status) return status;
    bool are_numbers = array->type->kind == KIND_INTEGER && array->view->type != AK_INDEX;
    if (role == ROLE_GROUPS ? !are_numbers
                            : operands[role].is_integer && array->type->kind > KIND_INTEGER)
        return error_set(AK_ERR_ARGUMENT, "%s is %s; it must be of integers", array->name,
                         array->type->name);
    if (role == ROLE_KEYS && array->type->kind > KIND_FLOAT)
        return error_set(AK_ERR_ARGUMENT, "keys is %s; it must be of integers or real floats",
                         array->type->name);
    if (!operands[role].is_output) return AK_OK;
    if ((status = check_copied_type(self, role))) return status;
    if (array->view->type == AK_INDEX)
        return error_set(AK_ERR_ARGUMENT, "%s is an AK_INDEX array, which cannot be written",
                         array->name);
    ak_array view = *array->view;
    for (int axis = 0; axis < view.rank; axis++)
        if (call_shares(self, role, axis)) view.shape[axis] = 1;
    checked_array distinct = {&view, .type = array->type, .count = array->count};
    if (!array_overlaps_itself(&distinct)) return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "%s overlaps itself; an output's strides must keep its elements apart",
                     array->name);
}

ak_status call_describe(call *self, const operation *kind, const call_arguments *arguments) {
    ak_status status = options_gather(self, kind, arguments);
    if (!status) status = find_device(self);
    if (status) return status;
    sort_roles(self);
    FOR_EACH_ROLE(role, self->given & ~ROLE_BIT(ROLE_SRC)) {
        if ((status = check_array(self, role))) return status;
    }
    self->problem.flags = (uint16_t)self->options->flags;
    if ((status = kind->decide_types(self))) return status;
    canonical_form(self);
    return kind->check ? kind->check(self) : AK_OK;
}

ak_status call_check_dst(const call *self) {
    role_set others = ROLE_BIT(ROLE_INDICES) | ROLE_BIT(ROLE_KEYS_OUT) | ROLE_BIT(ROLE_COLUMNS_OUT);
    if (call_has(self, ROLE_DST)) return AK_OK;
    if (!(self->given & others)) return error_set(AK_ERR_ARGUMENT, "dst is NULL; give an array");
    return self->options->store ? error_set(AK_ERR_ARGUMENT, "store has no use without dst")
                                : AK_OK;
}

ak_status call_check_positions(const call *self, int role, bool is_signed) {
    if (!call_has(self, role)) return AK_OK;
    const checked_array *array = &self->arrays[role];
    const type_definition *type = array->type;
    int64_t last = self->frame.grid.length - 1;
    int bits = 8 * (int)type->size - !type->is_unsigned;
    if (type->kind == KIND_INTEGER && !(is_signed && type->is_unsigned) &&
        (bits >= 63 || last >> bits <= 0))
        return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "%s is %s, which cannot hold the positions %sup to %" PRId64 "; try AK_I64",
                     array->name, type->name, is_signed ? "from -1 " : "", last);
}

/* A u64 past INT64_MAX comes out negative, and is refused as that would be. */
static int64_t offset_at(const ak_array *offsets, int64_t index) {
    int64_t place = offsets->offset + index * offsets->strides[0];
    if (offsets->type == AK_INDEX) return place;
    const void *at = (const char *)offsets->data + place;
    switch (offsets->type) {
    case AK_BOOL: return *(const uint8_t *)at != 0;
    case AK_I8: return *(const int8_t *)at;
    case AK_U8: return *(const uint8_t *)at;
    case AK_I16: return *(const int16_t *)at;
    case AK_U16: return *(const uint16_t *)at;
    case AK_I32: return *(const int32_t *)at;
    case AK_U32: return *(const uint32_t *)at;
    default: return *(const int64_t *)at;
    }
}

static ak_status refuse_offset(const ak_array *offsets, int64_t index, int64_t length) {
    int64_t value = offset_at(offsets, index);
    bool is_negative = value < 0 && offsets->type != AK_U64;
    char previous[32] = "";
    if (value >= 0 && value <= length)
        snprintf(previous, sizeof previous, " follows %" PRId64, offset_at(offsets, index - 1));
    return error_set(AK_ERR_ARGUMENT,
                     "offsets[%" PRId64 "]=%s%" PRIu64
                     "%s; offsets must never fall, and lie from 0 "
                     "to the length of a slice, %" PRId64,
                     index, is_negative ? "-" : "",
                     is_negative ? -(uint64_t)value : (uint64_t)value, previous, length);
}

/* Refuses offsets that fall or leave the slice. */
static ak_status check_offsets(const call *self) {
    const checked_array *array = &self->arrays[ROLE_OFFSETS];
    const ak_array *view = array->view;
    int64_t count = array->count, length = self->frame.grid.length;

    bool is_dense = array_has_memory(array) && view->strides[0] == (int64_t)array->type->size;
    if (is_dense && offset_at(view, count - 1) <= length &&
        host_surely_rises((const char *)view->data + view->offset, array->type->size, count,
                          self->device->settings.threads))
        return AK_OK;

    for (int64_t index = 0, previous = 0; index < count; index++) {
        int64_t value = offset_at(view, index);
        if (value < previous || value > length) return refuse_offset(view, index, length);
        previous = value;
    }
    return AK_OK;
}

static ak_status check_groups(const call *self) {
    const type_definition *type = self->arrays[ROLE_GROUPS].type;
    int64_t count = self->options->group_count;
    uint64_t negative = type->is_unsigned ? UINT64_MAX : UINT64_C(1) << (8 * type->size - 1);
    uint64_t limit = negative < (uint64_t)count ? negative : (uint64_t)count;
    if (!host_groups_reach(&self->frame.grid, type->size, limit, self->device->settings.threads))
        return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "groups has a number that is negative, or not below group_count=%" PRId64,
                     count);
}

static ak_status check_access(const checked_array *array, int role) {
    bool writes = operands[role].is_output, reads = !writes || role == ROLE_WORKSPACE;
    const char *flag = writes ? array->place.bars_writing : NULL, *access = "write";
    if (!flag && reads) {
        flag = array->place.bars_reading;
        access = "read";
    }
    if (!flag) return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "%s is in a buffer made with %s, but kernels %s it; make it without that flag",
                     array->name, flag, access);
}

/* Whether an output may be the very view of this other array. */
static bool may_replace(const call *self, int output, int other) {
    if (output == ROLE_CARRY_OUT) return other == ROLE_CARRY_IN;
    if (!(self->per_element & ROLE_BIT(output))) return false;
    if (output == ROLE_DST) return other == ROLE_SRC;
    return output >= ROLE_COLUMNS_OUT && other == output - GRID_MAX_LISTED;
}

ak_status call_check_memory(call *self) {
    role_set in_memory = 0;
    FOR_EACH_ROLE(role, self->given) {
        if (!array_has_memory(&self->arrays[role])) continue;
        in_memory |= ROLE_BIT(role);
        ak_status status = array_check_memory(&self->arrays[role]);
        if (!status) status = check_access(&self->arrays[role], role);
        if (status) return status;
    }
    FOR_EACH_ROLE(output, in_memory & self->outputs) {
        FOR_EACH_ROLE(other, in_memory & ~ROLE_BIT(output)) {
            const checked_array *a = &self->arrays[output], *b = &self->arrays[other];
            bool may_be_same = may_replace(self, output, other);
            if ((may_be_same && arrays_are_same_view(a, b)) || !arrays_overlap(a, b)) continue;
            return error_set(AK_ERR_ARGUMENT, "%s overlaps %s; give it memory of its own%s",
                             a->name, b->name, may_be_same ? ", or the very same view" : "");
        }
    }
    /* To read those in a device's memory would mean waiting for it. */
    if (!(self->given & ROLES_PARTS) || !device_backend(self->device)->is_in_process) return AK_OK;
    return call_has(self, ROLE_GROUPS) ? check_groups(self) : check_offsets(self);
}
