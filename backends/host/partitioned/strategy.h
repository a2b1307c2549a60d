/* The ways of running a call. templates/host_strategies.lua says which problems each takes,
 * and which is the default; each is one file in strategies/. */
#ifndef AKSCAN_HOST_STRATEGY_H
#define AKSCAN_HOST_STRATEGY_H

#include "job.h"

struct host_strategy {
    const char *name;
    /* What only the call itself shows, such as the lengths of its segments. A call that fails this
     * goes along or across. NULL if there is nothing to ask. */
    bool (*applies)(const host_job *job);
    /* Lays the job out. That decides how operands are grouped, so it may follow the number of
     * threads only where they are not. Or NULL. */
    void (*cut)(host_job *job);
    void (*run)(const host_job *job, void *workspace);
};

extern const host_strategy strategy_along, strategy_across, strategy_columns, strategy_packed,
    strategy_lanes, strategy_transposed, strategy_groups;

/* The strips and tiles of `across`. A float sum's tile has at most so many rows. */
void across_cut_strips(host_job *job, bool may_tile, int64_t most_rows);

#endif
