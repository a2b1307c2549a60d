/* Several threads on one strip, in one pass over memory.
 *
 * Threads take tiles by ticket. Each folds a new tile while it scans an earlier one, and
 * publishes only the total. Every thread joins the totals in order for itself, so the grouping is
 * that of a single thread. One that finds a total late folds that tile too, rather than wait.
 *
 * Only where factors grow or leave their range does a total not tell what a loop would reach. Then
 * all wait for the end of that tile's scan. Each thread scans its tiles in order, so that comes. */
#include "host/pool.h"
#include "tile_totals.h"

/* An entry's state. In place, a tile must not be written while anyone folds it. So a thread that
 * folds a late tile signs in as a reader, which is possible only until the total is published; and
 * the tile is scanned by whoever lets go of it last, its owner or a reader. */
enum { PUBLISHED = 1, OWNER_LEFT = 2, READER = 4 };

enum { TILES_WORTH_HOLDING = 16 }; /* For each thread. */

typedef struct {
    tile_totals totals;
    /* Taking a ticket must not evict the others' copies of `totals`. */
    _Alignas(HOST_LINE_BYTES) atomic_int_fast64_t tickets;
} tile_queue;

typedef struct {
    totals_entry *entry; /* NULL if it stands for no tile. */
    int64_t strip, tile;
    host_block block;
    bool is_visited; /* Readers had signed in when its total was published. */
} ticket;

static const ticket no_ticket = {0};

/* A thread's running values from before a tile. */
typedef struct {
    int64_t strip, tile;
    host_running running;
} cursor;

static ticket ticket_for(const tile_totals *totals, int64_t strip, int64_t tile) {
    return (ticket){totals_at(totals, strip, tile), strip, tile, job_tile(totals->job, strip, tile),
                    false};
}

static ticket take(tile_queue *shared) {
    const host_job *job = shared->totals.job;
    int64_t number = atomic_fetch_add_explicit(&shared->tickets, 1, memory_order_relaxed);
    if (number >= job->strips * job->tiles) return no_ticket;
    return ticket_for(&shared->totals, number / job->tiles, number % job->tiles);
}

/* Scans a tile from the cursor, which stays as it is, and folds the `fresh` one meanwhile. */
static void scan_from(const host_job *job, const cursor *at, const ticket *scanned,
                      const ticket *fresh, host_running *total, const ticket *upcoming) {
    host_rows rows;
    host_running running = {.values = &rows};
    running_enter_tile(job, job->strip_width, &running, &at->running);
    if (fresh->entry)
        tile_scan_and_fold(job, &scanned->block, &running, &fresh->block, total,
                           upcoming->entry ? &upcoming->block : NULL);
    else
        tile_scan(job, &scanned->block, &running);
    if (!job->plan->multiplies) return;
    running_round(job, job->strip_width, &running, &running);
    totals_write_end(job, scanned->entry, &running);
}

/* Waits about as long as folding the tile would take; then signs in, unless that is too late. */
static bool await_total(const host_job *job, totals_entry *entry) {
    double patience = (double)(job->tile_rows * job->strip_width) *
                      (job->plan->costly ? 10e-9 : (double)job->plan->size * 0.1e-9);
    double deadline = 0;
    for (unsigned turn = 1;; turn++) {
        unsigned state = atomic_load(&entry->state);
        if (state & PUBLISHED) return true;
        pool_pause();
        if (turn % 16) continue;
        double now = pool_seconds();
        if (turn == 16) deadline = now + patience;
        if (now > deadline && atomic_compare_exchange_strong(&entry->state, &state, state + READER))
            return false;
    }
}

static void advance(const tile_totals *totals, cursor *at, const ticket *to) {
    const host_job *job = totals->job;
    if (at->strip != to->strip) {
        at->strip = to->strip;
        at->tile = 0;
        totals_read(job, totals_at(totals, at->strip, TOTALS_START), &at->running);
    }
    host_buffer buffer;
    host_running total = {.values = buffer.bytes};
    for (; at->tile < to->tile; at->tile++) {
        totals_entry *entry = totals_at(totals, at->strip, at->tile);
        if (await_total(job, entry)) {
            totals_read(job, entry, &total);
        } else {
            ticket late = ticket_for(totals, at->strip, at->tile);
            tile_fold(job, &late.block, &total);
            if (atomic_fetch_sub(&entry->state, READER) == (PUBLISHED | OWNER_LEFT | READER))
                scan_from(job, at, &late, &no_ticket, &total, &no_ticket);
        }
        if (running_can_join(job, &at->running, &total)) {
            running_join(job, job->strip_width, &at->running, &total);
        } else {
            totals_await_end(job, entry, &at->running);
            at->running.count += total.count;
        }
    }
}

static void scan_tiles(void *context, int seat) {
    (void)seat;
    tile_queue *shared = context;
    const host_job *job = shared->totals.job;
    host_buffer buffers[2];
    cursor at = {.strip = -1, .running.values = buffers[0].bytes};
    host_running total = {.values = buffers[1].bytes};

    /* Each round moves a tile one stage on: upcoming, fresh, held, ready. It is taken a round
     * before it is folded, so that its start can be prefetched. Then it is held for a round, by
     * when the totals before it have mostly arrived; otherwise every thread would go at the pace of
     * the slowest. A short job has time for neither, so its fresh tile is ready at once. */
    const bool is_long = job->strips * job->tiles >= TILES_WORTH_HOLDING * job->threads;
    ticket upcoming = no_ticket, held = no_ticket, ready = no_ticket;
    for (;;) {
        ticket fresh = upcoming.entry ? upcoming : take(shared);
        if (!fresh.entry && !held.entry && !ready.entry) break;
        if (is_long) upcoming = take(shared);
        if (ready.entry)
            scan_from(job, &at, &ready, &fresh, &total, &upcoming);
        else if (fresh.entry)
            tile_fold(job, &fresh.block, &total);
        if (fresh.entry) {
            totals_write(job, fresh.entry, &total);
            fresh.is_visited = atomic_fetch_or(&fresh.entry->state, PUBLISHED);
            if (tile_is_idle(job, &fresh.block, &total)) fresh = no_ticket;
        }
        ready = is_long ? held : fresh;
        if (is_long) held = fresh;
        if (!ready.entry) continue;
        advance(&shared->totals, &at, &ready);
        if (ready.is_visited && atomic_fetch_or(&ready.entry->state, OWNER_LEFT) != PUBLISHED)
            ready = no_ticket; /* Its last reader scans it. */
    }
    host_stream_fence();
}

void single_pass_scan(const host_job *job, void *scratch) {
    tile_queue shared = {.totals = totals_open(job, scratch)};
    pool_run((int)host_min(job->threads, job->strips * job->tiles), scan_tiles, &shared);
}

/* Tickets go in order, so the tiles before the one that decided a strip have all been taken. */
static void skip_to(tile_queue *shared, int64_t strip) {
    int_fast64_t first = strip * shared->totals.job->tiles, next = shared->tickets;
    while (next < first && !atomic_compare_exchange_weak(&shared->tickets, &next, first)) continue;
}

static void fold_tiles(void *context, int seat) {
    (void)seat;
    tile_queue *shared = context;
    host_buffer buffer;
    host_running total = {.values = buffer.bytes};
    for (ticket taken; (taken = take(shared)).entry;) {
        tile_fold(shared->totals.job, &taken.block, &total);
        totals_write(shared->totals.job, taken.entry, &total);
        if (tile_is_decided(shared->totals.job, &total)) skip_to(shared, taken.strip + 1);
    }
}

void single_pass_reduce(const host_job *job, void *scratch) {
    tile_queue shared = {.totals = totals_open(job, scratch)};
    pool_run((int)host_min(job->threads, job->strips * job->tiles), fold_tiles, &shared);

    host_rows rows;
    host_buffer buffer;
    host_running running = {.values = &rows}, total = {.values = buffer.bytes};
    for (int64_t strip = 0; strip < job->strips; strip++) {
        host_block first = job_tile(job, strip, 0);
        totals_read(job, totals_at(&shared.totals, strip, TOTALS_START), &running);
        for (int64_t tile = 0; tile < job->tiles && !tile_is_decided(job, &running); tile++) {
            ticket folded = ticket_for(&shared.totals, strip, tile);
            totals_read(job, folded.entry, &total);
            tile_join(job, &folded.block, &running, &total);
        }
        job->plan->sink->end_strip(job, &first, &running);
    }
}
