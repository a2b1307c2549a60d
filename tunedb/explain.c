/* Puts SQLite's failures into a user's words. */
#include "handle.h"

#include <string.h>

static const char *broken_rule(tunedb *database) {
    switch (sqlite3_extended_errcode(database->sqlite)) {
    case SQLITE_CONSTRAINT_NOTNULL: return "a key is missing, or names nothing in the file";
    case SQLITE_CONSTRAINT_DATATYPE: return "a value has the wrong type";
    default: return "a value is not allowed";
    }
}

bool tunedb_fail_in_sqlite(tunedb *database) {
    const char *name = database->name, *message = sqlite3_errmsg(database->sqlite);
    int cause = sqlite3_system_errno(database->sqlite);
    switch (sqlite3_errcode(database->sqlite)) {
    case SQLITE_BUSY: return failure_describe("%s is locked by another program", name);
    case SQLITE_NOTADB: return failure_describe("%s is not a database", name);
    case SQLITE_CORRUPT: return failure_describe("%s is damaged or cut off", name);
    case SQLITE_READONLY: return failure_describe("%s or its folder is read-only", name);
    case SQLITE_FULL: return failure_describe("%s cannot grow: the disk is full", name);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        if (cause) return failure_describe("%s: %s (%s)", name, message, strerror(cause));
        break;
    case SQLITE_CONSTRAINT: /* The rules of an export stand in the schema alone. */
        return failure_describe("%s (%s)", broken_rule(database), message);
    default: break;
    }
    return failure_describe("%s: %s", name, message);
}
