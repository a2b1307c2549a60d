/* The scratch through which threads pass running values: an entry for each tile, and one for what
 * precedes each strip. */
#ifndef AKSCAN_HOST_TILE_TOTALS_H
#define AKSCAN_HOST_TILE_TOTALS_H

#include "job.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint state; /* Zero at first; its meaning is the schedule's. */
    atomic_bool has_ended;
    bool present, restarts, is_lost;
    int64_t count;
    /* Then their other halves, if they are pairs; then, if they multiply, the tile's last ones. */
    char values[];
} totals_entry;

typedef struct {
    const host_job *job;
    char *entries;
    size_t entry_size;
} tile_totals;

/* The tile index of the entry for what precedes a strip. */
enum { TOTALS_START = -1 };

size_t totals_size(const host_job *job);

/* Enough for any job of at most so many slices and positions. */
size_t totals_most_size(const host_plan *plan, int64_t slices, int64_t length);

/* Reads every carry_in, before any thread can write a carry_out over it. */
tile_totals totals_open(const host_job *job, void *scratch);

totals_entry *totals_at(const tile_totals *totals, int64_t strip, int64_t tile);

void totals_write(const host_job *job, totals_entry *entry, const host_running *running);
void totals_read(const host_job *job, const totals_entry *entry, host_running *running);

/* The running values after a tile, for those whom its total does not serve. Reading
 * waits until the tile has been scanned. */
void totals_write_end(const host_job *job, totals_entry *entry, const host_running *running);
void totals_await_end(const host_job *job, totals_entry *entry, host_running *running);

#endif
