/* Matches the devices of a tuning database with those of this machine. */
#ifndef AKTUNE_STORED_H
#define AKTUNE_STORED_H

#include "console.h"
#include "workbench.h"

#include <string.h>

/* `stored` is one of the "devices" of an export. */
static inline bool stored_is_device(const json_t *stored, ak_device *device) {
    tunedb_device identity = workbench_identity(device);
    return !strcmp(identity.backend, console_text(stored, "backend")) &&
           !strcmp(identity.name, console_text(stored, "name")) &&
           !strcmp(identity.driver, console_text(stored, "driver")) &&
           identity.compute_units == json_integer_value(json_object_get(stored, "compute_units"));
}

#endif
