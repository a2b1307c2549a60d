/* Rows of running values, and the bases that keep long float sums accurate. */
#include "job.h"

#include <string.h>

void running_fill(const host_job *job, int64_t width, host_running *running, const void *value) {
    size_t done = job->plan->size, bytes = (size_t)width * done;
    char *values = memcpy(running->values, value, done);
    for (; done < bytes; done *= 2)
        memcpy(values + done, values, done < bytes - done ? done : bytes - done);
    running->present = true;
}

static void combine_row(const host_job *job, int64_t width, void *values, const void *later) {
    host_span span = {.src = later,
                      .rows = 1,
                      .width = (size_t)width,
                      .carry = values,
                      .callback = &job->callback,
                      .ahead = (uintptr_t)later};
    job->plan->serial(&span, 0);
}

void running_join(const host_job *job, int64_t width, host_running *running,
                  const host_running *total) {
    if (total->restarts || !running->present) {
        running_round(job, width, running, total);
    } else if (job->plan->operation == HOST_FINDALL) {
        *(int64_t *)running->values += *(const int64_t *)total->values;
    } else {
        if (job->plan->settle) running_settle(job, width, running);
        combine_row(job, width, running->values, total->values);
    }
}

void *running_base(const host_job *job, const host_running *running) {
    if (!running->has_base) return NULL;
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
    if (to != from && from->present)
        memcpy(to->values, from->values, (size_t)width * job->plan->size);
    if (base) combine_row(job, width, to->values, base);
    to->present = from->present;
    to->has_base = false;
}
