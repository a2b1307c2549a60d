/* An open device: its driver, settings, caches and workspace. */
#ifndef AKSCAN_DEVICE_H
#define AKSCAN_DEVICE_H

#include "akscan.h"
#include "backend.h"
#include "cache.h"
#include "settings.h"
#include "tunedb.h"
#include "workspace.h"

struct ak_device {
    backend_device *driver;
    cache plans, programs;
    device_settings settings;
    workspace own;
};

/* The device that a public handle stands for: NULL is the host, which is set up at first use.
 * One that was lost to a fork is refused. */
ak_status device_resolve(ak_device *handle, ak_device **device);

/* The OpenCL CPU device that runs kernels over host arrays; opened at first use. */
ak_status device_for_host_kernels(ak_device **device);

tunedb_device device_identity(const ak_device *device);

static inline const backend *device_backend(const ak_device *device) {
    return device->driver->backend;
}

static inline bool device_is_host(const ak_device *device) {
    return device_backend(device) == &backend_host;
}

#endif
