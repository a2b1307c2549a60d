/* Vectors run along each slice. Threads share the slices, or the tiles of a few long ones. */
#include "../strategy.h"

static bool needs_no_buffer(const host_job *job) {
    const host_plan *plan = job->plan;
    bool stores_each = plan->sink->stores_each;
    if (plan->segmented || job->call->inner_rank > 1 || plan->sink->picks ||
        (stores_each && plan->pairing == PAIRED_POSITION))
        return false;
    role_set dst = stores_each ? ROLE_BIT(ROLE_DST) : 0;
    FOR_EACH_ROLE(role, plan->given & (dst | ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_EXTRA))) {
        host_access access;
        if (!stage_direct(job, role, &(host_block){.width = 1, .rows = job->call->length}, &access))
            return false;
    }
    return true;
}

static void cut(host_job *job) {
    const host_plan *plan = job->plan;
    job->form = FORM_STAGED;
    if (!plan->has_identity) job->vector = NULL;
    /* Only the vector kernels watch the range of factors that are multiplied with each other. */
    bool has_tiles = job->vector || !plan->multiplies;
    job_cut_tiles(job, 1, has_tiles ? plan->tile_length : INT64_MAX);
    job->block_rows = plan->block_length;
    if (!needs_no_buffer(job)) return;
    job->form = FORM_DIRECT;
    job->block_rows = job->tile_rows;
}

const host_strategy strategy_along = {"along", NULL, cut, schedule_run};
