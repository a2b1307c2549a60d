/* Reads the tuning database whole. */
#include "command.h"

const char *stored_path(void) {
    const char *path = ak_device_get(NULL, "tunedb");
    return path ? path : "";
}

json_t *stored_read(bool with_measurements) {
    tunedb *database = tunedb_open(stored_path(), TUNEDB_READ);
    json_t *export = database ? tunedb_export(database, with_measurements) : NULL;
    tunedb_close(database);
    return export;
}

bool stored_is_device(const json_t *stored, ak_device *device) {
    tunedb_device identity = workbench_identity(device);
    return !strcmp(identity.backend, member_text(stored, "backend")) &&
           !strcmp(identity.name, member_text(stored, "name")) &&
           !strcmp(identity.driver, member_text(stored, "driver")) &&
           identity.compute_units == json_integer_value(json_object_get(stored, "compute_units"));
}
