/* The message of this thread's latest failure. */
#include "handle.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char latest_error[2048];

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

/* ---- Rows that the schema refused --------------------------------------- */

/* Rewords SQLite's constraint failures for someone who is looking at an export. The rules stay in
 * the schema alone: a column has the name of its key, and SQLite quotes the rule that was broken.
 */

static bool fail_key(json_t *row, const char *key, const char *wanted) {
    char *given = json_dumps(json_object_get(row, key), JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    tunedb_fail("\"%s\" must be %s, not %.60s", key, wanted, given ? given : "this");
    free(given);
    return false;
}

static bool fail_null(json_t *row, const char *key) {
    if (!strcmp(key, "run") && json_is_string(json_object_get(row, key)))
        return fail_key(row, key, "the \"started\" of one of the device's \"runs\"");
    return tunedb_fail("the key \"%s\" is missing", key);
}

static bool fail_check(json_t *row, const char *rule) {
    char key[32], least[16], most[16], wanted[64];
    if (sscanf(rule, "length(%31[a-z_]) BETWEEN %15s AND %15s", key, least, most) == 3)
        snprintf(wanted, sizeof wanted, "%s to %s characters long", least, most);
    else if (sscanf(rule, "%31[a-z_] BETWEEN %15s AND %15s", key, least, most) == 3)
        snprintf(wanted, sizeof wanted, "a number from %s to %s", least, most);
    else if (sscanf(rule, "%31[a-z_] >= %15s", key, least) == 2)
        snprintf(wanted, sizeof wanted, "%s or more", least);
    else if (sscanf(rule, "%31[a-z_] IN (%15[0], 1)", key, least) == 2)
        snprintf(wanted, sizeof wanted, "true or false");
    else
        return tunedb_fail("this breaks the rule that %s", rule); /* Its name is a sentence. */
    return fail_key(row, key, wanted);
}

bool constraint_fail(tunedb *database, json_t *row) {
    const char *message = sqlite3_errmsg(database->sqlite), *column = strrchr(message, '.');
    switch (sqlite3_extended_errcode(database->sqlite)) {
    case SQLITE_CONSTRAINT_NOTNULL: return fail_null(row, column + 1);
    case SQLITE_CONSTRAINT_CHECK: return fail_check(row, strchr(message, ':') + 2);
    case SQLITE_CONSTRAINT_DATATYPE:
        if (!strcmp(column + 1, "reproducible")) return fail_key(row, column + 1, "true or false");
        return fail_key(row, column + 1,
                        strstr(message, "in INTEGER column") ? "a whole number" : "a number");
    default: return tunedb_fail_in_sqlite(database);
    }
}
