/* Finding, opening and closing devices. */
#include "device.h"

#include "error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DRIVER_COUNT = 3, MAX_PER_DRIVER = 64 };

/* A plan holds its program, so that cache only serves to share them among plans. */
enum { MAX_PLANS = 8192, MAX_PROGRAMS = 256 };

/* In the order of listing. A driver is loaded only when a name or a search gets as far as it. */
static const backend *const drivers[DRIVER_COUNT] = {&backend_cuda, &backend_opencl, &backend_cc};

static char names[DRIVER_COUNT][MAX_PER_DRIVER][16];

/* The devices that belong to the process. */
static _Atomic(ak_device *) host, host_compiler, host_opencl;

int32_t ak_version(void) {
    return AK_VERSION;
}

static void write_names(void) {
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        for (int index = 0; index < MAX_PER_DRIVER; index++)
            snprintf(names[driver][index], sizeof **names, "%s:%d", drivers[driver]->name, index);
}

const char *ak_device_list(int32_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, write_names);
    if (index <= 0) return index == 0 ? "host" : NULL;
    index--;
    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        int count = fork_start_driver(drivers[driver]);
        if (count > MAX_PER_DRIVER) count = MAX_PER_DRIVER;
        if (index < count) return names[driver][index];
        index -= count;
    }
    return NULL;
}

static void destroy(ak_device *device) {
    backend_device *driver = device->driver;
    driver->backend->sync(driver, driver->queue);
    cache_clear(&device->plans);
    cache_clear(&device->programs);
    workspace_close(&device->own);
    driver->backend->close(driver);
    settings_free(&device->settings);
    free(device);
}

/* Takes over `driver`. */
static ak_status create(backend_device *driver, ak_device **result) {
    ak_device *device = calloc(1, sizeof *device);
    if (!device) {
        driver->backend->close(driver);
        return error_out_of_memory();
    }
    device->driver = driver;
    cache_open(&device->plans, MAX_PLANS);
    cache_open(&device->programs, MAX_PROGRAMS);
    workspace_open(&device->own, driver);
    ak_status status = settings_read_environment(&device->settings);
    if (status)
        destroy(device);
    else
        *result = device;
    return status;
}

static ak_status open_at(const backend *driver, int index, ak_device **device) {
    backend_device *opened;
    ak_status status = error_from(driver->open(index, &opened));
    return status ? status : create(opened, device);
}

/* Leaves `device` alone if the driver has none of that kind. */
static ak_status open_first(const backend *driver, bool gpu, ak_device **device) {
    for (int index = 0, count = fork_start_driver(driver); index < count; index++) {
        backend_device *opened;
        backend_status status = driver->open(index, &opened);
        if (status == BACKEND_MEMORY) return error_from(status);
        if (status) continue;
        if (opened->is_gpu == gpu) return create(opened, device);
        driver->close(opened);
    }
    return AK_OK;
}

static ak_status open_opencl_cpu(ak_device **device) {
    ak_status status = open_first(&backend_opencl, false, device);
    if (status || *device) return status;
    return error_set(AK_ERR_UNSUPPORTED, "there is no OpenCL CPU device for host arrays: %s",
                     fork_start_driver(&backend_opencl) ? "install pocl-opencl-icd"
                                                        : failure_text());
}

/* Unlike pthread_once, this tries again after a failure. Starting a driver is slow and may itself
 * fork, so no lock is held: a thread that loses the race closes what it opened. */
static ak_status open_once(const backend *driver, _Atomic(ak_device *) *kept, ak_device **device) {
    if ((*device = *kept)) return AK_OK;
    ak_device *opened = NULL;
    ak_status status =
        driver == &backend_opencl ? open_opencl_cpu(&opened) : open_at(driver, 0, &opened);
    if (status) return status;
    if (atomic_compare_exchange_strong(kept, device, opened))
        *device = opened;
    else
        destroy(opened);
    return AK_OK;
}

ak_status device_resolve(ak_device *handle, ak_device **device) {
    *device = handle ? handle : host;
    if (handle) return fork_check(device_backend(handle));
    return *device ? AK_OK : open_once(&backend_host, &host, device);
}

ak_status device_host_compiler(ak_device **device) {
    return open_once(&backend_cc, &host_compiler, device);
}

ak_status device_host_opencl(ak_device **device) {
    *device = NULL;
    ak_status status = fork_check(&backend_opencl);
    return status ? status : open_once(&backend_opencl, &host_opencl, device);
}

static const backend *find_driver(const char *name, size_t length) {
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        if (strlen(drivers[driver]->name) == length &&
            strncasecmp(drivers[driver]->name, name, length) == 0)
            return drivers[driver];
    return NULL;
}

static ak_status refuse_name(const char *name) {
    char listed[1024] = "host";
    for (int index = 1; ak_device_list(index); index++)
        snprintf(listed + strlen(listed), sizeof listed - strlen(listed), ", %s",
                 ak_device_list(index));
    return error_set(AK_ERR_ARGUMENT, "there is no device \"%.80s\"; the devices are %s", name,
                     listed);
}

static ak_status open_named(const char *name, ak_device **device) {
    if (strcasecmp(name, "host") == 0) return device_resolve(NULL, &(ak_device *){NULL});
    size_t length = strcspn(name, ":");
    const backend *driver = find_driver(name, length);
    const char *number = name[length] ? name + length + 1 : "0";
    if (!driver || !*number || number[strspn(number, "0123456789")]) return refuse_name(name);

    if (fork_has_lost(driver)) return fork_check(driver);
    int count = fork_start_driver(driver);
    if (!count) return error_set(AK_ERR_UNSUPPORTED, "cannot open %s: %s", name, failure_text());
    long index = strtol(number, NULL, 10);
    if (index >= count) return refuse_name(name);
    return driver == &backend_cc ? device_host_compiler(device)
                                 : open_at(driver, (int)index, device);
}

ak_status ak_device_open(const char *name, ak_device **device) {
    if (!device) return error_set(AK_ERR_ARGUMENT, "the pointer for the device is NULL");
    *device = NULL;
    if (name) return open_named(name, device);

    name = getenv("AK_DEVICE");
    ak_status status = AK_OK;
    if (name && *name) {
        status = open_named(name, device);
        return status ? error_set(status, "$AK_DEVICE: %s", ak_error()) : AK_OK;
    }
    for (int driver = 0; !status && !*device && driver < DRIVER_COUNT; driver++)
        if (!drivers[driver]->is_in_process) status = open_first(drivers[driver], true, device);
    return status;
}

ak_status ak_device_adopt(const char *name, void *queue, ak_device **device) {
    if (!device) return error_set(AK_ERR_ARGUMENT, "the pointer for the device is NULL");
    *device = NULL;
    const backend *driver = name ? find_driver(name, strlen(name)) : NULL;
    if (!driver || !driver->adopt)
        return error_set(AK_ERR_ARGUMENT, "backend=\"%.80s\" has no queues; try opencl or cuda",
                         name ? name : "");
    if (fork_has_lost(driver)) return fork_check(driver);
    fork_start_driver(driver);
    backend_device *opened;
    ak_status status = error_from(driver->adopt(queue, &opened));
    return status ? status : create(opened, device);
}

void ak_device_close(ak_device *device) {
    if (device && device != host_compiler && !fork_has_lost(device_backend(device)))
        destroy(device);
}

void *ak_device_queue(ak_device *device) {
    return device ? device->driver->queue : NULL;
}

ak_status ak_sync(ak_device *device) {
    if (!device) return AK_OK;
    if (fork_has_lost(device_backend(device))) return fork_check(device_backend(device));
    return error_from(device_backend(device)->sync(device->driver, device->driver->queue));
}

tunedb_device device_identity(const ak_device *device) {
    const backend_device *driver = device->driver;
    return (tunedb_device){driver->backend->name, driver->name, driver->architecture,
                           driver->driver, driver->compute_units};
}
