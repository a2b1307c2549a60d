/* Sorts slices of a few elements. Each goes straight to its place, at any strides, since words
 * and a network would take longer to set up than to run. */
#include "job.h"

#include <string.h>

bool sort_are_tiny(const sort_job *job) {
    return job->call->length <= host_min(SORT_MOST_PLACED, (int64_t)job->network_length) &&
           job->call->inner_rank == 1;
}

INLINE void scatter(size_t size, sort_line to, sort_line from, const uint8_t *places) {
    for (int64_t index = 0; index < to.count; index++)
        memcpy(sort_on_line(to, places[index]), sort_on_line(from, index), size);
}

INLINE void scatter_positions(size_t size, sort_line to, const uint8_t *places) {
    for (int64_t index = 0; index < to.count; index++)
        sort_put_number(size, sort_on_line(to, places[index]), 0, (uint64_t)index);
}

static sort_line input_of(const grid *call, const sort_column *column, sort_span span, char *copy) {
    if (!column->input.is_index && !sort_is_in_place(column))
        return sort_first_line(call, &column->input, span);
    sort_load(call, &column->input, column->size, span, copy);
    return (sort_line){(intptr_t)copy, (int64_t)column->size, span.count};
}

void sort_tiny_slice(const sort_job *job, char *const *copies, int64_t slice) {
    const grid *call = job->call;
    sort_span span = {slice, 0, call->length};
    uint8_t places[SORT_MOST_PLACED + HOST_LINE_BYTES / sizeof(uint32_t)];
    sort_line keys = input_of(call, job->columns, span, copies[0]);
    job->kernels->place(places, &job->key, sort_on_line(keys, 0), keys.stride, (size_t)span.count);
    for (int at = !job->stores_keys; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        sort_line to = sort_first_line(call, &column->output, span);
        if (column->input.is_position) {
            SORT_FOR_SIZE(scatter_positions, column->size, to, places);
            continue;
        }
        sort_line from = at ? input_of(call, column, span, copies[at]) : keys;
        SORT_FOR_SIZE(scatter, column->size, to, from, places);
    }
}
