/* A copy of a host view with its gaps closed. Elements that were adjacent stay so, and the axes
 * stay as they are, so the kernels that were planned for the view serve the copy too. */
#ifndef AKSCAN_GATHER_H
#define AKSCAN_GATHER_H

#include "call/call.h"

typedef struct {
    char *memory, *original;
    size_t bytes, element_bytes;
    int rank;
    int64_t offset, extents[GRID_MAX_RANK], strides[GRID_MAX_RANK], original_strides[GRID_MAX_RANK];
} gathered;

/* Lays the copy out, and tells whether it would be much smaller than the view. */
bool gather_is_worthwhile(gathered *self, const call *subject, int role);

/* Makes the copy, and gives `view` its offset and strides. */
ak_status gather_begin(gathered *self, grid_view *view);

void gather_end(gathered *self, bool write_back);

#endif
