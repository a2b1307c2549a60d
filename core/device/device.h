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

/* The two that can run kernels over host arrays: cc, and an OpenCL CPU device. Each is opened at
 * first use and never closed. */
ak_status device_host_compiler(ak_device **device);
ak_status device_host_opencl(ak_device **device);

tunedb_device device_identity(const ak_device *device);

static inline const backend *device_backend(const ak_device *device) {
    return device->driver->backend;
}

static inline bool device_is_host(const ak_device *device) {
    return device_backend(device) == &backend_host;
}

#endif
