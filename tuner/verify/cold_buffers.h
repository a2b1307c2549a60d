/* Spare copies of a buffer, which timed calls take in turn. A GPU's L2 cache would hold the whole
 * of a small problem from one call to the next, and flatter the settings that read it twice. */
#ifndef AKTUNE_COLD_BUFFERS_H
#define AKTUNE_COLD_BUFFERS_H

#include "akscan.h"

/* A call so small that this many fit in the cache takes the time of its launches. */
enum { COLD_BUFFERS_MOST_SPARES = 1023 };

/* All zero, it has no spares. */
typedef struct {
    int count, turn;
    void *spares[COLD_BUFFERS_MOST_SPARES];
} cold_buffers;

/* Copies the `size` bytes of `data` as often as a call that moves `moved` bytes needs; on a CPU,
 * never. The set of spares needs releasing after a failure too. */
ak_status cold_buffers_fill(cold_buffers *ring, ak_device *device, void *data, int64_t size,
                            int64_t moved);
void cold_buffers_release(cold_buffers *ring, ak_device *device);

/* Each spare and `data` in turn. */
void *cold_buffers_take(cold_buffers *ring, void *data);

#endif
