/* Rows of running values, and their bases, which keep float sums accurate and monotone. */
#include "job.h"

#include <float.h>
#include <math.h>
#include <string.h>

void running_pad(const host_job *job, grid_role role, void *from, size_t bytes) {
    const host_plan *plan = job->plan;
    if (bytes)
        strides_repeat(from, role == ROLE_EXTRA ? plan->one : job->identity, plan->size,
                       (int64_t)(bytes / plan->size));
}

void running_pair(const host_job *job, int64_t width, host_running *running, int64_t position) {
    const host_plan *plan = job->plan;
    if (plan->pairing)
        strides_repeat(running_base(job, running),
                       plan->pairing == PAIRED_FACTOR ? plan->one : &position, plan->beside_size,
                       width);
}

void running_fill(const host_job *job, int64_t width, host_running *running, const void *value) {
    strides_repeat(running->values, value, job->plan->size, width);
    running_pair(job, width, running, value == job->init ? job->span.init_position : HOST_NOWHERE);
    running->present = true;
}

static size_t row_pitch(const host_job *job) {
    int64_t lines = host_divide_up(job->strip_width * (int64_t)job->plan->size, HOST_LINE_BYTES);
    return (size_t)lines * HOST_LINE_BYTES;
}

void *running_base(const host_job *job, const host_running *running) {
    return running->bases || job->plan->pairing ? (char *)running->values + row_pitch(job) : NULL;
}

void *running_far(const host_job *job, const host_running *running) {
    return running->bases > 1 ? (char *)running->values + 2 * row_pitch(job) : NULL;
}

static void combine_row(const host_job *job, int64_t width, host_running *running,
                        const void *later, const void *beside) {
    host_span span = {.src.data = later,
                      .beside.data = beside,
                      .rows = 1,
                      .width = (size_t)width,
                      .carry = running->values,
                      .base = beside ? running_base(job, running) : NULL,
                      .identity = job->identity,
                      .callback = &job->callback,
                      .prefetch.dense.at = (uintptr_t)later};
    job->plan->serial(&span);
}

/* The values of `from` become the first base, under its others, and nothing is on top of them. */
static void nest(const host_job *job, int64_t width, host_running *to, const host_running *from) {
    size_t pitch = row_pitch(job);
    memmove((char *)to->values + pitch, from->values,
            (size_t)from->bases * pitch + (size_t)width * job->plan->size);
    *to = (host_running){.values = to->values, .bases = from->bases + 1, .count = from->count};
    running_fill(job, width, to, job->identity);
}

void running_rebase(const host_job *job, int64_t width, host_running *running) {
    if (running->bases)
        job->plan->rebase(running_base(job, running), running->values,
                          (size_t)width * job->plan->size);
    else
        nest(job, width, running, running);
}

static void rebase_between_tiles(const host_job *job, int64_t width, host_running *running) {
    if (job->plan->rebase && job->tiles > HOST_REBASE_STEPS) running_rebase(job, width, running);
}

void running_enter_tile(const host_job *job, int64_t width, host_running *to,
                        const host_running *from) {
    if (job->nests && from->present)
        nest(job, width, to, from);
    else
        running_round(job, width, to, from);
}

void running_leave_tile(const host_job *job, int64_t width, host_running *running) {
    if (!job->nests || !running->bases) return;
    void *base = running_base(job, running), *far = running_far(job, running);
    combine_row(job, width, running, base, NULL);
    if (far) memcpy(base, far, (size_t)width * job->plan->size);
    running->bases--;
    rebase_between_tiles(job, width, running);
}

static inline double real_at(const host_plan *plan, const void *reals, int index) {
    return plan->real_size == sizeof(float) ? ((const float *)reals)[index]
                                            : ((const double *)reals)[index];
}

/* Of one number; of a complex one, within a factor of two. */
static inline double magnitude(const host_plan *plan, const void *number) {
    double imaginary = plan->size > plan->real_size ? real_at(plan, number, 1) : 0;
    return fabs(real_at(plan, number, 0)) + fabs(imaginary);
}

bool running_can_join(const host_job *job, const host_running *running, const host_running *total) {
    const host_plan *plan = job->plan;
    if (plan->is_product && total->is_lost)
        return running->present && magnitude(plan, running->values) == 0 && !total->restarts &&
               isfinite(magnitude(plan, total->values));
    if (plan->pairing != PAIRED_FACTOR) return true;
    const char *states = running->values, *terms = total->values;
    const char *factors = running_base(job, total);
    double least = plan->real_size == sizeof(float) ? FLT_MIN : DBL_MIN;
    bool has_states = running->present && !total->restarts;
    for (size_t at = 0; at < (size_t)job->strip_width * plan->size; at += plan->size) {
        double factor = magnitude(plan, factors + at);
        if (isnan(factor) ||
            (has_states && factor < least &&
             magnitude(plan, terms + at) < magnitude(plan, states + at) * HOST_UNHARMED_SHARE))
            return false;
    }
    return true;
}

void running_join(const host_job *job, int64_t width, host_running *running,
                  const host_running *total) {
    int64_t count = running->count + total->count;
    if (total->restarts || !running->present) {
        running_round(job, width, running, total);
    } else {
        combine_row(job, width, running, total->values, running_base(job, total));
        rebase_between_tiles(job, width, running);
    }
    running->count = count;
}

void running_round(const host_job *job, int64_t width, host_running *to, const host_running *from) {
    const void *base = running_base(job, from), *far = running_far(job, from);
    if (to != from && from->present) {
        memcpy(to->values, from->values, (size_t)width * job->plan->size);
        if (job->plan->pairing)
            memcpy(running_base(job, to), base, (size_t)width * job->plan->beside_size);
    }
    if (from->bases) combine_row(job, width, to, base, NULL);
    if (far) combine_row(job, width, to, far, NULL);
    to->count = from->count;
    to->present = from->present;
    to->bases = 0;
}
