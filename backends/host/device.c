/* The host as a device: its facts, its memory and its clock. */
#include "device.h"

#include "facts_text.h"
#include "kernels.h"
#include "pool.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

typedef struct {
    backend_device base;
    double started;
} host_device;

/* Copies the value of the first line of /proc/cpuinfo with this key, if there is one. */
static void read_processor(const char *key, char *value, size_t size) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    for (char text[256]; fgets(text, sizeof text, file);) {
        const char *colon = strstr(text, ": ");
        if (strncmp(text, key, strlen(key)) != 0 || !colon) continue;
        snprintf(value, size, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
        break;
    }
    fclose(file);
}

static json_int_t last_cache_bytes(void) {
    json_int_t bytes = 8 << 20; /* A guess, where the system does not say. */
    for (int index = 0;; index++) {
        char text[80];
        snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
        FILE *file = fopen(text, "re");
        if (!file) return bytes;
        if (fgets(text, sizeof text, file)) bytes = strtoll(text, NULL, 10) << 10;
        fclose(file);
    }
}

static char *describe(const backend_device *device, const host_isa *isa) {
    json_int_t memory = (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    json_t *facts = json_pack("{ss ss si si si sI sI si si sb sb sb sb}", "backend", "host", "kind",
                              "cpu", "compute_units", device->compute_units, "max_threads", 1,
                              "shared_bytes", 0, "cache_bytes", last_cache_bytes(), "memory_bytes",
                              memory, "warp_size", 1, "vector_bytes", isa->vector_bytes, "fp64", 1,
                              "forward_progress", 0, "acquire_release", 1, "cache_hints", 1);
    return backend_facts_text(facts);
}

static int count_devices(void) {
    return 1;
}

void host_close(backend_device *device) {
    if (device) free(device->facts);
    free(device);
}

static backend_status open_device(int index, backend_device **result) {
    if (index) return failure_set(BACKEND_ARGUMENT, "there is one host, not %d", index + 1);
    const host_isa *isa;
    backend_status status = host_isa_choose(&isa);
    if (status) return status;

    host_device *host = calloc(1, sizeof *host);
    if (!host) return failure_set(BACKEND_MEMORY, "out of memory for the host device");
    backend_device *device = &host->base;
    device->backend = &backend_host;
    device->compute_units = pool_thread_count(0);
    struct utsname system;
    snprintf(device->name, sizeof device->name, "%s", uname(&system) ? "CPU" : system.machine);
    read_processor("model name", device->name, sizeof device->name);
    read_processor("vendor_id", device->vendor, sizeof device->vendor);
    snprintf(device->architecture, sizeof device->architecture, "%s", isa->name);
    snprintf(device->driver, sizeof device->driver, "built-in %s", isa->name);

    device->facts = describe(device, isa);
    if (!device->facts) {
        host_close(device);
        return failure_set(BACKEND_MEMORY, "out of memory for the host's facts");
    }
    *result = device;
    return BACKEND_OK;
}

backend_status host_sync(backend_device *device, void *queue) {
    (void)device, (void)queue;
    return BACKEND_OK;
}

/* Huge pages spare a pass over memory most of its TLB misses. */
backend_status host_alloc(backend_device *device, size_t bytes, void **data) {
    (void)device;
    bool huge = bytes >= 2 * HUGE_PAGE_BYTES;
    if (bytes > PTRDIFF_MAX ||
        posix_memalign(data, huge ? HUGE_PAGE_BYTES : HOST_MAX_ELEMENT_BYTES, bytes))
        return failure_set(BACKEND_MEMORY, "the host cannot allocate %zu bytes", bytes);
    if (huge) madvise(*data, bytes, MADV_HUGEPAGE);
    return BACKEND_OK;
}

void host_free(backend_device *device, void *data) {
    (void)device;
    free(data);
}

backend_status host_locate(backend_device *device, void *data, backend_place *place) {
    (void)device;
    *place = (backend_place){.space = &backend_host, .address = (uintptr_t)data, .end = UINT64_MAX};
    return BACKEND_OK;
}

backend_status host_move(backend_device *device, void *queue, backend_memory to,
                         backend_memory from, size_t bytes) {
    (void)device, (void)queue;
    if (bytes) memmove((char *)to.data + to.offset, (char *)from.data + from.offset, bytes);
    return BACKEND_OK;
}

backend_status host_zero(backend_device *device, void *queue, backend_memory to, size_t bytes) {
    (void)device, (void)queue;
    if (bytes) memset((char *)to.data + to.offset, 0, bytes);
    return BACKEND_OK;
}

backend_status host_timer_start(backend_device *device) {
    ((host_device *)device)->started = pool_seconds();
    return BACKEND_OK;
}

backend_status host_timer_stop(backend_device *device, double *seconds) {
    *seconds = pool_seconds() - ((host_device *)device)->started;
    return BACKEND_OK;
}

const backend backend_host = {
    .name = "host",
    .count = count_devices,
    .open = open_device,
    HOST_SHARED_ENTRIES,
};
