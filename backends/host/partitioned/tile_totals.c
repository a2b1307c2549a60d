/* The layout and size of the scratch. */
#include "tile_totals.h"

#include <math.h>
#include <sched.h>
#include <string.h>

static size_t pair_size(const host_plan *plan) {
    return plan->size + plan->beside_size + (plan->multiplies ? plan->size : 0);
}

static size_t entry_size(size_t value_bytes) {
    size_t unit = _Alignof(totals_entry);
    return (sizeof(totals_entry) + value_bytes + unit - 1) / unit * unit;
}

size_t totals_size(const host_job *job) {
    size_t entries = (size_t)(job->strips * (job->tiles + 1));
    return entries * entry_size((size_t)job->strip_width * pair_size(job->plan)) + HOST_LINE_BYTES;
}

/* A bound on totals_size for every layout. Strips of one tile need no totals, and many strips are
 * shared out whole. It is reckoned in floating point, where it cannot overflow. */
size_t totals_most_size(const host_plan *plan, int64_t slices, int64_t length) {
    double tiles = (double)length / (double)plan->tile_length, bytes = 0;
    double strips = (double)host_min(slices, HOST_MAX_SHARED_STRIPS);
    if (tiles > 1) bytes = strips * (tiles + 2) * (double)entry_size(pair_size(plan));

    /* A sweep's tile has at least so many rows, and unless they are limited, at least half the
     * elements of a slice's. */
    int64_t rows = host_max(plan->tile_length / host_max(slices, 1), HOST_MIN_TILE_ROWS);
    if (plan->rebase) rows = host_min(rows, HOST_TILE_STEPS);
    if (slices > 1 && length > rows && !plan->segmented && !plan->is_product) {
        double columns = (double)host_min(slices, HOST_MAX_SHARED_STRIPS * HOST_BLOCK_BYTES);
        double values = columns * ((double)length / (double)rows + 2) * (double)pair_size(plan);
        double limited = plan->rebase ? strips * (double)length / HOST_TILE_STEPS : 0;
        double entries = 2 * (columns * tiles + strips) + limited;
        bytes = fmax(bytes, values + entries * (double)entry_size(1));
    }
    return bytes > 0 ? (size_t)fmin(bytes, (double)(SIZE_MAX / 4)) + 2 * HOST_LINE_BYTES : 0;
}

tile_totals totals_open(const host_job *job, void *scratch) {
    tile_totals totals = {job, (char *)scratch + -(uintptr_t)scratch % HOST_LINE_BYTES,
                          entry_size((size_t)job->strip_width * pair_size(job->plan))};
    host_buffer buffer;
    host_running start = {.values = buffer.bytes};
    for (int64_t strip = 0; strip < job->strips; strip++) {
        host_block first = job_tile(job, strip, 0);
        tile_begin_strip(job, &first, &start);
        totals_write(job, totals_at(&totals, strip, TOTALS_START), &start);
        for (int64_t tile = 0; tile < job->tiles; tile++) {
            atomic_init(&totals_at(&totals, strip, tile)->state, 0);
            atomic_init(&totals_at(&totals, strip, tile)->has_ended, false);
        }
    }
    return totals;
}

totals_entry *totals_at(const tile_totals *totals, int64_t strip, int64_t tile) {
    size_t index = (size_t)(strip * (totals->job->tiles + 1) + tile + 1);
    return (totals_entry *)(totals->entries + index * totals->entry_size);
}

void totals_write(const host_job *job, totals_entry *entry, const host_running *running) {
    size_t width = (size_t)job->strip_width, bytes = width * job->plan->size;
    entry->present = running->present;
    entry->restarts = running->restarts;
    entry->is_lost = running->is_lost;
    entry->count = running->count;
    if (!running->present) return;
    memcpy(entry->values, running->values, bytes);
    if (job->plan->pairing)
        memcpy(entry->values + bytes, running_base(job, running), width * job->plan->beside_size);
}

void totals_read(const host_job *job, const totals_entry *entry, host_running *running) {
    size_t width = (size_t)job->strip_width, bytes = width * job->plan->size;
    *running = (host_running){running->values, entry->present, entry->restarts,
                              .is_lost = entry->is_lost, .count = entry->count};
    if (!entry->present) return;
    memcpy(running->values, entry->values, bytes);
    if (job->plan->pairing)
        memcpy(running_base(job, running), entry->values + bytes, width * job->plan->beside_size);
}

static char *end_of(const host_job *job, totals_entry *entry) {
    return entry->values + (size_t)job->strip_width * (job->plan->size + job->plan->beside_size);
}

void totals_write_end(const host_job *job, totals_entry *entry, const host_running *running) {
    memcpy(end_of(job, entry), running->values, (size_t)job->strip_width * job->plan->size);
    atomic_store_explicit(&entry->has_ended, true, memory_order_release);
}

void totals_await_end(const host_job *job, totals_entry *entry, host_running *running) {
    while (!atomic_load_explicit(&entry->has_ended, memory_order_acquire)) sched_yield();
    memcpy(running->values, end_of(job, entry), (size_t)job->strip_width * job->plan->size);
    running_pair(job, job->strip_width, running, HOST_NOWHERE);
    running->present = true;
}
