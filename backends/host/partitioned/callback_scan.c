/* Several threads on one strip, for an exact operator whose calls are the cost.
 *
 * A tile that is folded first takes twice the calls, so only tiles that spare threads have time for
 * are. The caller scans from the front while the others fold backwards from a turning point, until
 * they meet. Then the folded tiles, and all that lies past the turning point, are scanned at once.
 * P threads gain (P + 1) / 2, and a caller whom nobody joins does no extra work. */
#include "host/pool.h"
#include "tile_totals.h"

typedef struct {
    const host_job *job;
    tile_totals totals;
    int64_t strip, turn;
    host_running running; /* From before tile `front`. */
    int64_t front;
    atomic_int_fast64_t unclaimed, back, tickets;
} meeting;

static void scan_tile(const meeting *shared, int64_t tile, host_running *running) {
    host_block block = job_tile(shared->job, shared->strip, tile);
    tile_scan(shared->job, &block, running);
}

static void close_in(void *context, int seat) {
    meeting *shared = context;
    host_buffer buffer;
    host_running total = {.values = buffer.bytes};
    while (atomic_fetch_sub(&shared->unclaimed, 1) > 0) {
        if (seat == POOL_CALLERS_SEAT) {
            scan_tile(shared, shared->front++, &shared->running);
            continue;
        }
        int64_t tile = atomic_fetch_sub(&shared->back, 1) - 1;
        host_block block = job_tile(shared->job, shared->strip, tile);
        tile_fold(shared->job, &block, &total);
        totals_write(shared->job, totals_at(&shared->totals, shared->strip, tile), &total);
    }
}

/* Replaces each folded tile's total with the running values from before it. */
static void join_totals(meeting *shared) {
    host_buffer buffer;
    host_running total = {.values = buffer.bytes};
    for (int64_t tile = shared->front; tile < shared->turn; tile++) {
        totals_read(shared->job, totals_at(&shared->totals, shared->strip, tile), &total);
        totals_write(shared->job, totals_at(&shared->totals, shared->strip, tile),
                     &shared->running);
        running_join(shared->job, shared->job->strip_width, &shared->running, &total);
    }
}

static void finish(void *context, int seat) {
    meeting *shared = context;
    bool is_caller = seat == POOL_CALLERS_SEAT;
    for (int64_t tile = shared->turn; is_caller && tile < shared->job->tiles; tile++)
        scan_tile(shared, tile, &shared->running);

    host_buffer buffer;
    host_running running = {.values = buffer.bytes};
    for (int64_t tile; (tile = atomic_fetch_add(&shared->tickets, 1)) < shared->turn;) {
        totals_read(shared->job, totals_at(&shared->totals, shared->strip, tile), &running);
        scan_tile(shared, tile, &running);
    }
}

void callback_scan(const host_job *job, void *scratch) {
    host_buffer buffer;
    meeting shared = {job, totals_open(job, scratch), .running.values = buffer.bytes};
    int threads = (int)host_min(job->threads, job->tiles - 1);
    shared.turn = job->tiles - host_max(job->tiles / (threads + 1), 1);
    for (; shared.strip < job->strips; shared.strip++) {
        totals_read(job, totals_at(&shared.totals, shared.strip, TOTALS_START), &shared.running);
        shared.front = 0;
        atomic_store(&shared.unclaimed, shared.turn);
        atomic_store(&shared.back, shared.turn);
        pool_run(threads, close_in, &shared);
        join_totals(&shared);
        atomic_store(&shared.tickets, shared.front);
        pool_run(threads, finish, &shared);
    }
}
