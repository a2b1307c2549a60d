/* Spare copies of a buffer, which timed calls take in turn. A GPU's L2 cache would hold the whole
 * of a small problem from one call to the next, and flatter the settings that read it twice. */
#ifndef AKTUNE_ROTATION_H
#define AKTUNE_ROTATION_H

#include "akscan.h"

/* A call so small that this many fit in the cache takes the time of its launches. */
enum { ROTATION_MOST_SPARES = 1023 };

/* All zero, it has no spares. */
typedef struct {
    int count, turn;
    void *spares[ROTATION_MOST_SPARES];
} rotation;

/* Copies the `size` bytes of `data` as often as a call that moves `moved` bytes needs; on a CPU,
 * never. The rotation needs releasing after a failure too. */
ak_status rotation_fill(rotation *ring, ak_device *device, void *data, int64_t size, int64_t moved);
void rotation_release(rotation *ring, ak_device *device);

/* Each spare and `data` in turn. */
void *rotation_take(rotation *ring, void *data);

#endif
