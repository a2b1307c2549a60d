/* Short dense slices are taken as one long slice, in which each begins a segment. Every strip is
 * one block of whole slices, so that all have the same heads. */
#include "../strategy.h"

#include <string.h>

static bool applies(const host_job *job) {
    return job->vector && job->plan->has_identity && job->call->length > 0;
}

static void cut(host_job *job) {
    const grid *call = job->call;
    int64_t length = call->slices * call->length;
    job->packed_call = *call;
    job->packed_call.slices = 1;
    job->packed_call.length = job->packed_call.extents[1] = length;
    job_view(job, &job->packed_call);

    job->form = FORM_PACKED;
    job->rebases = job->nests = false;
    job->run = job->strip_width = job->strips_per_run = job->tiles = 1;
    job->block_rows = host_min(job->plan->block_length / call->length * call->length, length);
    /* Whole groups leave nothing to the serial kernel. */
    int64_t unit = call->length;
    while (unit % job->plan->group_length) unit *= 2;
    if (job->block_rows < length && job->block_rows >= unit)
        job->block_rows -= job->block_rows % unit;
    job->tile_rows = job->block_rows;
    job->strips = host_divide_up(length, job->block_rows);
    memset(job->heads, 0, (size_t)job->block_rows);
    for (int64_t head = 0; head < job->block_rows; head += call->length) job->heads[head] = 1;
}

const host_strategy strategy_packed = {"packed", applies, cut, schedule_run};
