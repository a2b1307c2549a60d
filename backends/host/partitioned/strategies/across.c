/* Vectors run across neighbouring slices, row by row, with a row of running values. Threads share
 * wide rows by columns, and narrow ones by tiles. */
#include "../strategy.h"

/* Rows of so many bytes are taken one at a time, sooner than several are gathered. */
enum { WIDE_ROW_BYTES = 256 };

/* Strips are whole groups and cache lines wide. Where staging transposes, blocks are deep, to use
 * all of each line that they touch. */
static int64_t width_of_strips(const host_job *job, bool transposes) {
    const grid *call = job->call;
    int64_t most = job->plan->block_length;
    if (transposes) most = host_max(most / host_min(host_max(call->length, 1), 64), 1);
    int64_t parts = host_max(host_divide_up(job->run, most),
                             host_divide_up(job->threads, call->slices / job->run));
    int64_t unit = host_max(host_divide_up(HOST_LINE_BYTES, (int64_t)job->plan->size),
                            job->plan->group_length);
    int64_t width = host_divide_up(host_divide_up(job->run, parts), unit) * unit;
    /* Strips of rows that are not whole cache lines share some, which must be few of theirs. */
    if (!transposes && job->run * (int64_t)job->plan->size % HOST_LINE_BYTES)
        width = host_max(width, 16 * HOST_LINE_BYTES / (int64_t)job->plan->size);
    return host_min(host_min(width, job->run), job->plan->block_length);
}

/* A costly operator comes here to be applied once an element, so it has tiles only for want of
 * columns. */
static bool has_tiles(const host_job *job) {
    const host_plan *plan = job->plan;
    bool saves_operations = plan->costly && plan->vector && job->run >= 4 * plan->group_length &&
                            job->call->length <= 1 << 14;
    /* A tile that is only folded need not stay in the cache. */
    int64_t widest = plan->sink->scan || plan->pairing ? HOST_TILED_ROW_BYTES : HOST_BLOCK_BYTES;
    return job->run * (int64_t)(plan->size + plan->beside_size) <= widest &&
           job->run <= plan->block_length && job->call->length > 4 * HOST_MIN_TILE_ROWS &&
           !plan->segmented && !saves_operations;
}

void across_cut_strips(host_job *job, bool may_tile, int64_t most_rows) {
    const host_plan *plan = job->plan;
    int64_t rows = host_divide_up(plan->tile_length / job->run, 16) * 16;
    rows = host_min(host_max(rows, HOST_MIN_TILE_ROWS), plan->rebase ? most_rows : INT64_MAX);
    job->form = FORM_SWEEP;
    if (may_tile && has_tiles(job))
        job_cut_tiles(job, job->run, rows);
    else
        job_cut_tiles(job, width_of_strips(job, job_count_column_major(job) < 2), INT64_MAX);
    job->rebases = plan->rebase && job->tiles == 1 && job->call->length > HOST_REBASE_STEPS;
}

static int64_t rows_in_block(const host_job *job, bool transposes) {
    int64_t width = job->strip_width, rows = job->plan->block_length / width;
    /* One row of a strip is dense, and needs no staging. */
    if (!transposes && width < job->run && width * (int64_t)job->plan->size >= WIDE_ROW_BYTES)
        return 1;
    /* Columns and transposes go four rows at a time, and sixteen are whole lines to stream. */
    if (rows > 4 && (transposes || job_goes_down_columns(job, &(host_block){.width = width})))
        rows -= rows % (rows > 32 ? 16 : 4);
    if (!job->rebases) return rows;
    /* With no tiles, the width of a strip and so the depth of a block follow the number of threads.
     * The rows at which sums are rebased must not, so a block divides the distance between them. */
    int64_t divisor = HOST_REBASE_STEPS;
    while (divisor > rows) divisor /= 2;
    return divisor;
}

static void cut(host_job *job) {
    const host_plan *plan = job->plan;
    job->form = FORM_SWEEP;
    bool transposes = job_count_column_major(job) < 2;
    /* The order of the slices is free. With both axes reversed, narrow rows join into one line. */
    bool flips = plan->reverse && job->run * (int64_t)plan->size < WIDE_ROW_BYTES;
    FOR_EACH_ROLE(role, flips ? plan->given & ~ROLE_BIT(ROLE_OFFSETS) : 0) {
        job_flip(job, role, job->call->outer_rank - 1);
    }
    /* Down the columns, each link of a sum's chain has four rows. These kernels do not watch the
     * range of factors, so they never multiply them with each other. */
    bool in_fours = plan->vector && job_goes_down_columns(job, &(host_block){.width = job->run});
    across_cut_strips(job, !plan->multiplies, (in_fours ? 4 : 1) * HOST_TILE_STEPS);
    job->block_rows = rows_in_block(job, transposes);
}

const host_strategy strategy_across = {"across", NULL, cut, schedule_run};
