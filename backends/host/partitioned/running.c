/* Rows of running values, and the bases that keep long float sums accurate. */
#include "job.h"

#include <string.h>

static void repeat(void *row, const void *value, size_t size, int64_t width) {
    size_t bytes = (size_t)width * size;
    char *values = memcpy(row, value, size);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(values + done, values, done < bytes - done ? done : bytes - done);
}

void running_pair(const host_job *job, int64_t width, host_running *running, int64_t position) {
    const host_plan *plan = job->plan;
    if (plan->pairing)
        repeat(running_base(job, running), plan->pairing == PAIRED_FACTOR ? plan->one : &position,
               plan->beside_size, width);
}

void running_fill(const host_job *job, int64_t width, host_running *running, const void *value) {
    repeat(running->values, value, job->plan->size, width);
    running_pair(job, width, running, value == job->init ? job->init_position : HOST_NOWHERE);
    running->present = true;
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

void running_join(const host_job *job, int64_t width, host_running *running,
                  const host_running *total) {
    int64_t count = running->count + total->count;
    if (total->restarts || !running->present) {
        running_round(job, width, running, total);
    } else {
        if (job->plan->settle) running_settle(job, width, running);
        combine_row(job, width, running, total->values, running_base(job, total));
    }
    running->count = count;
}

void *running_base(const host_job *job, const host_running *running) {
    if (!running->has_base && !job->plan->pairing) return NULL;
    int64_t lines = host_divide_up(job->strip_width * (int64_t)job->plan->size, HOST_LINE_BYTES);
    return (char *)running->values + lines * HOST_LINE_BYTES;
}

void running_settle(const host_job *job, int64_t width, host_running *running) {
    size_t bytes = (size_t)width * job->plan->size;
    if (running->has_base) {
        job->plan->settle(running_base(job, running), running->values, bytes);
        return;
    }
    running->has_base = true;
    memcpy(running_base(job, running), running->values, bytes);
    running_fill(job, width, running, job->identity);
}

void running_round(const host_job *job, int64_t width, host_running *to, const host_running *from) {
    const void *base = running_base(job, from);
    if (to != from && from->present) {
        memcpy(to->values, from->values, (size_t)width * job->plan->size);
        if (job->plan->pairing)
            memcpy(running_base(job, to), base, (size_t)width * job->plan->beside_size);
    }
    if (from->has_base) combine_row(job, width, to, base, NULL);
    to->count = from->count;
    to->present = from->present;
    to->has_base = false;
}
