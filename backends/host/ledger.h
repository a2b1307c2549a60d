/* The scratch through which threads pass running values: an entry for each tile, and one for what
 * precedes each strip. */
#ifndef AKSCAN_HOST_LEDGER_H
#define AKSCAN_HOST_LEDGER_H

#include "job.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint state; /* Zero at first; its meaning is the schedule's. */
    bool present, restarts;
    char values[];
} ledger_entry;

typedef struct {
    const host_job *job;
    char *entries;
    size_t entry_size;
} ledger;

/* The tile index of the entry for what precedes a strip. */
enum { LEDGER_START = -1 };

size_t ledger_size(const host_job *job);

/* Reads every carry_in, before any thread can write a carry_out over it. */
ledger ledger_open(const host_job *job, void *scratch);

ledger_entry *ledger_at(const ledger *book, int64_t strip, int64_t tile);

void ledger_write(const ledger *book, int64_t strip, int64_t tile, const host_running *running);
void ledger_read(const ledger *book, int64_t strip, int64_t tile, host_running *running);

#endif
