/* Scratch for calls that bring no workspace, kept from one call to the next. */
#ifndef AKSCAN_HOST_SCRATCH_H
#define AKSCAN_HOST_SCRATCH_H

#include <stddef.h>

typedef struct {
    size_t size;
    char bytes[];
} scratch_area;

/* An area that nobody else uses, or NULL if memory is short. */
scratch_area *scratch_borrow(size_t size);
void scratch_return(scratch_area *area);

#endif
