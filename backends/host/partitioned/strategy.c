/* The table of strategies. */
#include "strategy.h"

#include <string.h>

const host_strategy *strategy_named(const char *name) {
    static const host_strategy *const table[] = {&strategy_along,   &strategy_across,
                                                 &strategy_columns, &strategy_packed,
                                                 &strategy_lanes,   &strategy_transposed};
    size_t length = strcspn(name, " ");
    for (size_t row = 0; row < sizeof table / sizeof(host_strategy *); row++)
        if (strlen(table[row]->name) == length && !strncmp(table[row]->name, name, length))
            return table[row];
    return NULL;
}

const host_strategy *strategy_for_any(const host_job *job) {
    return job->run > 1 && job_count_column_major(job) ? &strategy_across : &strategy_along;
}
