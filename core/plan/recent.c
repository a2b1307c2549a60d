/* A call's checks and canonical form follow from its options and its arrays' layouts, so of a
 * repeated call only the addresses need a look. */
#include "error.h"
#include "plan.h"

#include <string.h>

enum { RECENT_CALLS = 4, ARRAY_COUNT = 4 };

static const int roles[ARRAY_COUNT] = {ROLE_DST, ROLE_SRC, ROLE_INDICES, ROLE_CARRY_OUT};

typedef struct {
    int32_t operation;
    ak_op op;
    uint32_t flags, axis_mask;
    ak_type acctype;
} call_head;

typedef struct {
    ak_array view; /* Of type AK_NONE if it was not given. */
    grid_view canonical;
    int64_t low, high;
    uintptr_t misalignment; /* The bits that must be clear in its address. */
} recent_array;

typedef struct {
    call_head head;
    bool is_in_place;
    ak_device *host;
    uint64_t generation; /* Of the host's settings. */
    XXH128_hash_t key;
    char counts[offsetof(grid, views)];
    int32_t outer_rank, inner_rank;
    recent_array arrays[ARRAY_COUNT];
} recent_call;

static _Thread_local struct {
    recent_call calls[RECENT_CALLS];
    unsigned next;
} recent;

static call_head head_of(const call_arguments *arguments) {
    const ak_options *options = arguments->options;
    if (!options) return (call_head){.operation = arguments->operation, .op = arguments->op};
    return (call_head){arguments->operation, arguments->op, options->flags, options->axis_mask,
                       options->acctype};
}

static bool is_zero_between(const ak_options *options, size_t first, size_t end) {
    static const ak_options zeros;
    return !memcmp((const char *)options + first, &zeros, end - first);
}

/* By its bytes, so that no later option can go unseen. */
static bool has_other_options(const ak_options *options) {
    const size_t carry_out = offsetof(ak_options, carry_out),
                 indices = offsetof(ak_options, indices);
    return options && !(is_zero_between(options, offsetof(ak_options, algorithm), carry_out) &&
                        is_zero_between(options, carry_out + sizeof(ak_array), indices) &&
                        is_zero_between(options, indices + sizeof(ak_array), sizeof *options));
}

static bool is_laid_out_as(const ak_array *view, const ak_array *model) {
    if (!view || !model->type) return !view && !model->type;
    if (view->type != model->type || view->rank != model->rank || view->offset || view->device ||
        view->reserved)
        return false;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] != model->shape[axis] || view->strides[axis] != model->strides[axis])
            return false;
    return true;
}

/* Whatever this lets through must pass call_check_memory. */
static bool lie_well(const recent_call *self, const ak_array *const *views) {
    for (int at = 0; at < ARRAY_COUNT; at++) {
        if (!views[at]) continue;
        const recent_array *array = &self->arrays[at];
        uintptr_t data = (uintptr_t)views[at]->data;
        if (!data || data & array->misalignment || data < (uintptr_t)-array->low ||
            data + (uintptr_t)array->high < data)
            return false;
        for (int earlier = 0; earlier < at; earlier++) {
            if (!views[earlier]) continue;
            int64_t apart = (int64_t)((uintptr_t)views[earlier]->data - data);
            const recent_array *other = &self->arrays[earlier];
            if (apart < array->high - other->low && array->low - other->high < apart &&
                !(self->is_in_place && roles[at] == ROLE_SRC && !apart))
                return false;
        }
    }
    return true;
}

static const recent_call *find(call_head head, const ak_array *const *views) {
    for (const recent_call *self = recent.calls, *end = self + RECENT_CALLS; self < end; self++) {
        bool is_alike = !memcmp(&self->head, &head, sizeof head);
        for (int at = 0; is_alike && at < ARRAY_COUNT; at++)
            is_alike = is_laid_out_as(views[at], &self->arrays[at].view);
        if (is_alike && self->generation == self->host->settings.generation &&
            lie_well(self, views))
            return self;
    }
    return NULL;
}

bool recent_try(const call_arguments *arguments, ak_status *status) {
    const ak_array *views[ARRAY_COUNT];
    for (int at = 0; at < ARRAY_COUNT; at++) views[at] = operand_find(arguments, roles[at]);
    const recent_call *self = find(head_of(arguments), views);
    if (!self || has_other_options(arguments->options)) return false;
    plan *found = (plan *)cache_find(&self->host->plans, self->key);
    if (!found) return false;

    grid shape;
    memcpy(&shape, self->counts, sizeof self->counts);
    shape.outer_rank = self->outer_rank, shape.inner_rank = self->inner_rank;
    for (int at = 0; at < ARRAY_COUNT; at++) {
        if (!views[at]) continue;
        shape.views[roles[at]] = self->arrays[at].canonical;
        shape.views[roles[at]].data = views[at]->data;
    }
    bool can_run = found->host;
    if (can_run && found->recorded) record_count(found->recorded);
    if (can_run)
        *status = error_from(
            found->host->run(found->host_plan, &shape, self->host->settings.threads, NULL, NULL));
    cache_release(&found->item);
    return can_run;
}

static bool can_be_repeated(const call *subject, const call_arguments *arguments) {
    role_set others = subject->given;
    for (int at = 0; at < ARRAY_COUNT; at++) {
        const checked_array *array = &subject->arrays[roles[at]];
        others &= ~ROLE_BIT(roles[at]);
        if (call_has(subject, roles[at]) &&
            (!array_has_memory(array) || array->view->offset || array->view->device))
            return false;
    }
    return !others && !has_other_options(arguments->options);
}

void recent_note(const call *subject, const call_arguments *arguments, const plan *found,
                 XXH128_hash_t key) {
    if (!found->host || !can_be_repeated(subject, arguments)) return;
    recent_call *self = &recent.calls[recent.next++ % RECENT_CALLS];
    const grid *shape = &subject->frame.grid;
    self->head = head_of(arguments);
    self->is_in_place = arguments->dst && arguments->dst->data == arguments->src->data;
    self->host = subject->device;
    self->generation = subject->device->settings.generation;
    self->key = key;
    memcpy(self->counts, shape, sizeof self->counts);
    self->outer_rank = shape->outer_rank, self->inner_rank = shape->inner_rank;
    for (int at = 0; at < ARRAY_COUNT; at++) {
        const checked_array *array = &subject->arrays[roles[at]];
        if (call_has(subject, roles[at]))
            self->arrays[at] = (recent_array){*array->view, shape->views[roles[at]], array->low,
                                              array->high, array->type->alignment - 1};
        else
            self->arrays[at].view.type = AK_NONE;
    }
}
