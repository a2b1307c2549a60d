/* The entries of a backend that are the same for all that work in the host's memory. */
#ifndef AKSCAN_HOST_DEVICE_H
#define AKSCAN_HOST_DEVICE_H

#include "backend.h"

void host_close(backend_device *device);
backend_status host_sync(backend_device *device, void *queue);
backend_status host_alloc(backend_device *device, size_t bytes, void **data);
void host_free(backend_device *device, void *data);
backend_status host_locate(backend_device *device, void *data, backend_place *place);
backend_status host_move(backend_device *device, void *queue, backend_memory to,
                         backend_memory from, size_t bytes);
backend_status host_zero(backend_device *device, void *queue, backend_memory to, size_t bytes);
backend_status host_timer_start(backend_device *device);
backend_status host_timer_stop(backend_device *device, double *seconds);

#define HOST_SHARED_ENTRIES                                                                        \
    .is_in_process = true, .close = host_close, .sync = host_sync, .alloc = host_alloc,            \
    .free = host_free, .locate = host_locate, .copy = host_move, .zero = host_zero,                \
    .timer_start = host_timer_start, .timer_stop = host_timer_stop

#endif
