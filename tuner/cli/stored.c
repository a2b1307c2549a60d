/* Reads the tuning database whole, and writes it out in other forms. */
#include "stored.h"

#include "console.h"
#include "member.h"
#include "outfile.h"

#include <sys/stat.h>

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

static bool is_the_database(const char *path) {
    struct stat ours, theirs;
    return !stat(stored_path(), &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

int stored_publish(const char *path, bool with_measurements,
                   bool (*write)(FILE *stream, json_t *export)) {
    if (path && is_the_database(path))
        return console_misuse("%s is the database itself; write to another file", path);
    json_t *export = stored_read(with_measurements);
    if (!export) return console_fail("%s", tunedb_error());
    outfile file = {.stream = stdout};
    bool ok = !path || outfile_open(&file, path);
    if (ok && !write(file.stream, export) && !ferror(file.stream)) {
        ok = !console_fail("out of memory");
        if (path) outfile_discard(&file);
    }
    if (ok && path) ok = outfile_commit(&file);
    json_decref(export);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

bool stored_is_device(const json_t *stored, ak_device *device) {
    tunedb_device identity = workbench_identity(device);
    return !strcmp(identity.backend, member_text(stored, "backend")) &&
           !strcmp(identity.name, member_text(stored, "name")) &&
           !strcmp(identity.driver, member_text(stored, "driver")) &&
           identity.compute_units == json_integer_value(json_object_get(stored, "compute_units"));
}
