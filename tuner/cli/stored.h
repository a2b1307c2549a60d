/* The whole of the tuning database that the environment names, as commands read it. */
#ifndef AKTUNE_STORED_H
#define AKTUNE_STORED_H

#include "workbench.h"

#include <stdio.h>

/* Empty if none is named. */
const char *stored_path(void);

/* In the export format; NULL, with tunedb_error(), if it cannot be read. */
json_t *stored_read(bool with_measurements);

/* Has `write` put that in a file, whole or not at all, or with no path on standard output. `write`
 * is false if it ran out of memory. Returns an exit status. */
int stored_publish(const char *path, bool with_measurements,
                   bool (*write)(FILE *stream, json_t *export));

/* `stored` is one of the "devices" of an export. */
bool stored_is_device(const json_t *stored, ak_device *device);

#endif
