/* The device "cc": the host's processor and memory, under the name of the compiler. */
#include "host/device.h"

#include "cc.h"
#include "facts_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

static int count_devices(void) {
    char file[PATH_MAX];
    return cc_find(file) == BACKEND_OK;
}

/* Asking for its version would cost as much as all the rest of a cached first call. */
static void name_compiler(const char *link, char *name, size_t size) {
    char resolved[PATH_MAX];
    const char *file = realpath(link, resolved) ? resolved : link;
    struct stat about = {0};
    stat(file, &about);
    const char *command = getenv("CC");
    if (!command) command = "";
    uint64_t stamp = (uint64_t)about.st_size << 32 ^ (uint64_t)about.st_mtime;
    stamp = XXH3_64bits_withSeed(command, strlen(command), stamp);
    snprintf(name, size, "%.100s %08x", strrchr(file, '/') + 1, (uint32_t)stamp);
}

static backend_status open_device(int index, backend_device **result) {
    char file[PATH_MAX];
    backend_status status = cc_find(file);
    if (!status) status = backend_host.open(index, result);
    if (status) return status;

    backend_device *device = *result;
    device->backend = &backend_cc;
    name_compiler(file, device->driver, sizeof device->driver);
    json_t *facts = json_loads(device->facts, 0, NULL);
    json_t *own = json_pack("{ss si ss sb}", "backend", "cc", "shared_bytes", 64 << 10, "options",
                            cc_processor_options(), "fuses", cc_processor_fuses());
    free(device->facts);
    bool is_whole = !json_object_update_new(facts, own);
    if ((device->facts = backend_facts_text(facts)) && is_whole) return BACKEND_OK;
    host_close(device);
    return backend_fail(BACKEND_MEMORY, "out of memory for the compiler's facts");
}

const backend backend_cc = {
    .name = "cc",
    .count = count_devices,
    .open = open_device,
    HOST_SHARED_ENTRIES,
    .compile = cc_compile,
    .save = cc_save,
    .load = cc_load,
    .program_free = cc_program_free,
    .kernel = cc_kernel,
    .kernel_free = cc_kernel_free,
    .launch = cc_launch,
};
