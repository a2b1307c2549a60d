/* The layout and size of the scratch. */
#include "ledger.h"

#include <string.h>

static size_t entry_size(size_t value_bytes) {
    size_t unit = _Alignof(ledger_entry);
    return (sizeof(ledger_entry) + value_bytes + unit - 1) / unit * unit;
}

size_t ledger_size(const host_job *job) {
    size_t entries = (size_t)(job->strips * (job->tiles + 1));
    return entries * entry_size((size_t)job->strip_width * job->plan->size) + HOST_LINE_BYTES;
}

/* Strips of one tile need no ledger, and those of a tiled sweep are at least two slices wide. */
size_t host_plan_workspace(const host_plan *plan, int64_t slices, int64_t length) {
    int64_t tile_rows = plan->tile_length;
    if (slices > 1 && !plan->segmented)
        tile_rows = host_min(tile_rows, host_max(tile_rows / slices, HOST_MIN_TILE_ROWS));
    if (length <= tile_rows || slices < 1) return 0;

    /* Many strips are shared out whole, and never reach the ledger. */
    size_t strips = (size_t)host_min(slices, HOST_MAX_SHARED_STRIPS);
    size_t along = strips * entry_size(plan->size), across = 0;
    if (slices > 1) {
        size_t columns = (size_t)host_min(slices, HOST_MAX_SHARED_STRIPS * HOST_TILED_ROW_BYTES);
        across = columns * plan->size + strips * entry_size(1);
    }
    size_t along_entries = (size_t)host_divide_up(length, plan->tile_length) + 1;
    size_t across_entries = (size_t)host_divide_up(length, tile_rows) + 1;
    if (__builtin_mul_overflow(along, along_entries, &along) ||
        __builtin_mul_overflow(across, across_entries, &across))
        return SIZE_MAX / 2;
    return (along > across ? along : across) + HOST_LINE_BYTES;
}

ledger ledger_open(const host_job *job, void *scratch) {
    ledger book = {job, (char *)scratch + -(uintptr_t)scratch % HOST_LINE_BYTES,
                   entry_size((size_t)job->strip_width * job->plan->size)};
    host_buffer buffer;
    host_running start = {.values = buffer.bytes};
    for (int64_t strip = 0; strip < job->strips; strip++) {
        host_block first = job_tile(job, strip, 0);
        tile_begin_strip(job, &first, &start);
        ledger_write(&book, strip, LEDGER_START, &start);
        for (int64_t tile = 0; tile < job->tiles; tile++)
            atomic_init(&ledger_at(&book, strip, tile)->state, 0);
    }
    return book;
}

ledger_entry *ledger_at(const ledger *book, int64_t strip, int64_t tile) {
    size_t index = (size_t)(strip * (book->job->tiles + 1) + tile + 1);
    return (ledger_entry *)(book->entries + index * book->entry_size);
}

static size_t row_bytes(const ledger *book) {
    return (size_t)book->job->strip_width * book->job->plan->size;
}

void ledger_write(const ledger *book, int64_t strip, int64_t tile, const host_running *running) {
    ledger_entry *entry = ledger_at(book, strip, tile);
    entry->present = running->present;
    entry->restarts = running->restarts;
    if (running->present) memcpy(entry->values, running->values, row_bytes(book));
}

void ledger_read(const ledger *book, int64_t strip, int64_t tile, host_running *running) {
    const ledger_entry *entry = ledger_at(book, strip, tile);
    running->present = entry->present;
    running->restarts = entry->restarts;
    if (entry->present) memcpy(running->values, entry->values, row_bytes(book));
}
