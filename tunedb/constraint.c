/* Rewords SQLite's constraint failures for someone who is looking at an export. The rules stay in
 * the schema alone: a column has the name of its key, and SQLite quotes the rule that was broken.
 */
#include "constraint.h"

#include "failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
