/* An open device: its driver, settings, caches and workspace. */
#ifndef AKSCAN_DEVICE_H
#define AKSCAN_DEVICE_H

#include "akscan.h"
#include "backend.h"
#include "cache.h"
#include "tunedb.h"
#include "workspace.h"

#include <stdatomic.h>

/* ---- settings.c: any thread may read or change a setting at any time ---- */

typedef enum {
    SETTING_TUNEDB,
    SETTING_CACHE,
    SETTING_VARIANTS,
    SETTING_THREADS,
    SETTING_RECORD,
    SETTING_COUNT
} setting;

typedef struct {
    /* Every value that a setting has had is kept until the end, so readers take no lock. */
    _Atomic(const char *) text[SETTING_COUNT];
    _Atomic(struct setting_text *) kept;
    atomic_int threads;     /* SETTING_THREADS as a number; 0 for no limit. */
    atomic_uint generation; /* Counts changes, so that older choices are not found. */
} device_settings;

/* `self` is zeroed memory. It needs freeing after a failure too. */
ak_status settings_read_environment(device_settings *self);
void settings_free(device_settings *self);

/* ---- device.c ---- */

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

/* ---- fork.c ---- */

/* A driver's threads and locks do not survive fork, so a child must not enter one that its parent
 * had started. Every path from the core to a driver asks here first. */
bool fork_has_lost(const backend *driver);

/* The same as a refusal, with the remedy. */
ak_status fork_check(const backend *driver);

/* Starts the driver and counts its devices; a lost one has none. */
int fork_start_driver(const backend *driver);

#endif
