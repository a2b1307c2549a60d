/* The device under test, how hard to test it, and how a test fails. */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rig rig;

ak_status rig_open(const char *name) {
    ak_status status = ak_device_open(name, &rig.device);
    if (status) return status;
    const char *backend = ak_device_get(rig.device, "backend");
    rig.name = name;
    rig.backend = !strcmp(backend, "host")   ? ON_HOST
                  : !strcmp(backend, "cuda") ? ON_CUDA
                  : !strcmp(backend, "cc")   ? ON_CC
                                             : ON_OPENCL;
    return AK_OK;
}

void rig_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "\n%s", rig.replay);
    fail();
    abort(); /* fail() does not return, but cmocka does not declare that. */
}

void rig_needs_source(void) {
    if (rig.no_source) skip();
}

int64_t rig_size(int64_t full, int64_t small) {
    return rig.small ? small : full;
}

void rig_assert_ok(ak_status status, const char *call, const char *file, int line) {
    if (status) rig_fail("%s:%d: %s gave status %d: %s", file, line, call, status, ak_error());
}
