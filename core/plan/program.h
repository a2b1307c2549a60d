/* Compiled programs, shared by every plan that has the same source text. */
#ifndef AKSCAN_PROGRAM_H
#define AKSCAN_PROGRAM_H

#include "device/device.h"

typedef struct {
    cache_item item;
    const backend *backend;
    backend_program *compiled;
} program;

/* From memory, else from the disk cache in `folder` (if not empty), else from the compiler.
 * The caller holds the result. */
ak_status program_obtain(ak_device *device, const char *folder, const char *source,
                         program **result);

#endif
