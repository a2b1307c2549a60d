/* What the examples share: stopping on an error, and moving arrays to and from a device. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <akscan.h>

static inline void expect(bool condition, const char *otherwise) {
    if (condition) return;
    fprintf(stderr, "%s\n", otherwise);
    exit(1);
}

static inline void must(ak_status status) {
    if (status) expect(false, ak_error());
}

/* The device named by the first argument; without one, the best that there is. */
static inline ak_device *open_device(int argc, char **argv) {
    ak_device *device;
    must(ak_device_open(argc > 1 ? argv[1] : NULL, &device));
    return device;
}

/* New memory on the device for a dense array of the same type and shape. */
static inline ak_array room_for(ak_device *device, ak_array array) {
    size_t bytes = ak_type_size(array.type);
    for (int axis = 0; axis < array.rank; axis++) bytes *= (size_t)array.shape[axis];
    must(ak_alloc(device, bytes, &array.data));
    array.device = device;
    return array;
}

static inline ak_array upload(ak_device *device, ak_array array) {
    ak_array copy = room_for(device, array);
    must(ak_copy(&copy, &array));
    return copy;
}

static inline void download(void *memory, ak_array array) {
    ak_array copy = ak_dense(NULL, array.type, memory, array.rank, array.shape);
    must(ak_copy(&copy, &array));
}

static inline void release(ak_array array) {
    ak_free(array.device, array.data);
}

/* The same numbers on every run, spread over all 32 bits. */
static inline uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

#endif
