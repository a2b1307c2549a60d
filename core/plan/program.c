/* Finds or compiles the program for a source text. */
#include "error.h"
#include "plan.h"

#include <stdlib.h>
#include <string.h>

static void destroy(cache_item *item) {
    program *self = (program *)item;
    if (!fork_has_lost(self->backend)) self->backend->program_free(self->compiled);
    free(self);
}

/* Generation is pure, so the text and the compiler determine the binary. */
static XXH128_hash_t key_of(const backend_device *driver, const char *source) {
    const char *const compiler[] = {driver->name, driver->architecture, driver->driver,
                                    driver->facts};
    uint64_t seed = AK_VERSION;
    for (size_t i = 0; i < sizeof compiler / sizeof *compiler; i++)
        seed = XXH3_64bits_withSeed(compiler[i], strlen(compiler[i]), seed);
    return XXH3_128bits_withSeed(source, strlen(source), seed);
}

static ak_status compile(backend_device *driver, const char *folder, XXH128_hash_t key,
                         const char *source, backend_program **compiled) {
    backend_binary binary = {0};
    backend_status status = driver->backend->compile(driver, source, *folder, &binary, compiled);
    if (!status && *folder && binary.size) disk_cache_write(folder, key, binary.bytes, binary.size);
    free(binary.bytes);
    /* templates/kit/values.lua makes the compiler trip over this name. */
    if (status == BACKEND_COMPILE && strstr(failure_text(), "ak_size_or_alignment_differs"))
        return error_set(AK_ERR_UNSUPPORTED,
                         "this device lays out a custom type with another size or alignment than "
                         "ak_type_define was given; %s",
                         failure_text());
    return error_from(status);
}

/* Trouble with the disk cache costs time, never the call. */
static ak_status load_or_compile(backend_device *driver, const char *folder, XXH128_hash_t key,
                                 const char *source, backend_program **compiled) {
    /* What a CPU device loads runs with the rights of this process. */
    if (!driver->is_gpu && disk_cache_is_shared(folder)) folder = "";
    backend_binary kept = {0};
    if (*folder) kept.bytes = disk_cache_read(folder, key, !driver->is_gpu, &kept.size);
    bool loaded = kept.bytes && driver->backend->load(driver, kept, compiled) == BACKEND_OK;
    free(kept.bytes);
    return loaded ? AK_OK : compile(driver, folder, key, source, compiled);
}

ak_status program_obtain(ak_device *device, const char *folder, const char *source,
                         program **result) {
    XXH128_hash_t key = key_of(device->driver, source);
    if ((*result = (program *)cache_find(&device->programs, key))) return AK_OK;

    program *self = malloc(sizeof *self);
    if (!self) return error_out_of_memory();
    *self = (program){{.holders = 1, .destroy = destroy}, device_backend(device), NULL};
    ak_status status = load_or_compile(device->driver, folder, key, source, &self->compiled);
    if (status) {
        free(self);
        return status;
    }
    cache_insert(&device->programs, key, &self->item);
    *result = self;
    return AK_OK;
}
