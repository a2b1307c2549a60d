/* The message of this thread's latest failure. */
#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char latest_error[1024];

const char *tunedb_error(void) {
    return latest_error;
}

bool tunedb_fail(const char *format, ...) {
    char message[sizeof latest_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(latest_error, message, strlen(message) + 1);
    return false;
}

bool tunedb_fail_in_sqlite(tunedb *database) {
    const char *name = database->name, *message = sqlite3_errmsg(database->sqlite);
    int cause = sqlite3_system_errno(database->sqlite);
    switch (sqlite3_errcode(database->sqlite)) {
    case SQLITE_BUSY: return tunedb_fail("%s is locked by another program", name);
    case SQLITE_NOTADB: return tunedb_fail("%s is not a database", name);
    case SQLITE_CORRUPT: return tunedb_fail("%s is damaged or cut off", name);
    case SQLITE_READONLY: return tunedb_fail("%s or its folder is read-only", name);
    case SQLITE_FULL: return tunedb_fail("%s cannot grow: the disk is full", name);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        if (cause) return tunedb_fail("%s: %s (%s)", name, message, strerror(cause));
        break;
    default: break;
    }
    return tunedb_fail("%s: %s", name, message);
}
