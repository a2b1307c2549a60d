/* Shares a job's strips, or their tiles, among threads. Every schedule gives the same bits. */
#include "host/pool.h"
#include "tile_totals.h"

static void walk_strips(void *job, int64_t first, int64_t end) {
    for (int64_t strip = first; strip < end; strip++) tile_walk_strip(job, strip);
}

/* A short row is folded in less time than its strip is opened and ended, so totals go together. */
static void fold_rows(void *context, int64_t first, int64_t end) {
    const host_job *job = context;
    host_buffer totals;
    for (host_block row = {first, 1, 0, job->call->length}; row.slice < end; row.slice++) {
        host_running total = {.values =
                                  totals.bytes + (size_t)(row.slice - first) * job->plan->size};
        host_prefetch prefetch = tile_prefetch_after(job, &row, NULL);
        block_fold(job, &row, &total, &prefetch);
    }
    stage_store(job, ROLE_DST, &(host_block){first, end - first, 0, 1}, totals.bytes);
}

static bool has_plain_totals(const host_job *job) {
    const host_plan *plan = job->plan;
    return plan->sink == &sink_total && plan->given == (ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_DST)) &&
           job->form == FORM_DIRECT && job->tiles == 1 && job->call->outer_rank == 1 &&
           job->call->length && !plan->multiplies;
}

static void share_strips(const host_job *job) {
    int64_t elements = job->call->slices * job->call->length / job->strips + 1;
    int64_t batch = host_min(4 * job->plan->tile_length / elements, job->strips / job->threads / 4);
    batch = host_min(host_max(batch, 1), job->plan->block_length);
    pool_share(job->threads, job->strips, batch, has_plain_totals(job) ? fold_rows : walk_strips,
               (void *)job);
}

/* Whole strips need no folding and no totals, but too few of them would leave threads idle. */
static bool should_share_tiles(const host_job *job) {
    if (job->threads == 1 || job->tiles == 1 || job->strips > HOST_MAX_SHARED_STRIPS) return false;
    if (job->plan->callback.combine && job->plan->sink->scan)
        return 2 * job->strips <= job->threads;
    return job->strips < 8 * job->threads;
}

void schedule_run(const host_job *job, void *workspace) {
    bool shares_tiles = should_share_tiles(job);
    void *borrowed = shares_tiles && !workspace ? host_borrow(totals_size(job)) : NULL;
    if (borrowed) workspace = borrowed;

    if (!shares_tiles || !workspace)
        share_strips(job);
    else if (!job->plan->sink->scan)
        single_pass_reduce(job, workspace);
    else if (job->plan->callback.combine)
        callback_scan(job, workspace);
    else
        single_pass_scan(job, workspace);
    host_return(borrowed);
}
