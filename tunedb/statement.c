/* Runs the embedded SQL, with parameters from a JSON object and rows into JSON objects. Text is
 * only ever bound, and the schema's types and checks are what validates it. */
#include "handle.h"

#include <stdio.h>
#include <string.h>

extern const char *const tunedb_sql[];

const char *statement_text(const char *file) {
    const char *const *entry = tunedb_sql;
    while (strcmp(entry[0], file) != 0) entry += 2;
    return entry[1];
}

json_t *tunedb_device_to_json(const tunedb_device *device) {
    return json_pack("{so so si so so}", "backend", tunedb_text(device->backend), "name",
                     tunedb_text(device->name), "compute_units", device->compute_units, "driver",
                     tunedb_text(device->driver), "architecture",
                     tunedb_text(device->architecture));
}

json_t *tunedb_problem_to_json(const tunedb_problem *problem) {
    char features[sizeof problem->features + sizeof problem->form];
    snprintf(features, sizeof features, "%s%s%s", problem->features, *problem->form ? ";" : "",
             problem->form);
    return json_pack("{ss ss ss ss ss ss ss si si si}", "operation", problem->operation, "layout",
                     problem->layout, "src", problem->src, "acc", problem->acc, "dst", problem->dst,
                     "op", problem->op, "features", features, "width", problem->width,
                     "length_class", problem->length_class, "slices_class", problem->slices_class);
}

static int bind_value(sqlite3_stmt *statement, int index, json_t *value) {
    switch (json_typeof(value)) {
    case JSON_STRING:
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    case JSON_INTEGER: return sqlite3_bind_int64(statement, index, json_integer_value(value));
    case JSON_REAL: return sqlite3_bind_double(statement, index, json_real_value(value));
    case JSON_TRUE:
    case JSON_FALSE: return sqlite3_bind_int(statement, index, json_is_true(value));
    case JSON_NULL: return SQLITE_OK;
    default: return SQLITE_MISMATCH;
    }
}

static bool bind_member(tunedb *database, sqlite3_stmt *statement, const char *key, json_t *value) {
    char parameter[64];
    snprintf(parameter, sizeof parameter, ":%s", key);
    int index = sqlite3_bind_parameter_index(statement, parameter);
    if (!index)
        return json_is_array(value) || json_is_object(value) ||
               failure_describe("the key \"%s\" is unknown", key);
    int status = bind_value(statement, index, value);
    if (status == SQLITE_MISMATCH) return failure_describe("\"%s\" must be text or a number", key);
    return status == SQLITE_OK || tunedb_fail_in_sqlite(database);
}

static bool bind_all(tunedb *database, sqlite3_stmt *statement, statement_scope scope,
                     json_t *values) {
    const char *const names[] = {"@device", "@problem", "@tuning"};
    const long long ids[] = {scope.device, scope.problem, scope.tuning};
    for (size_t k = 0; k < sizeof ids / sizeof *ids; k++) {
        int index = sqlite3_bind_parameter_index(statement, names[k]);
        if (index && sqlite3_bind_int64(statement, index, ids[k]))
            return tunedb_fail_in_sqlite(database);
    }
    const char *key;
    json_t *value;
    json_object_foreach(values, key, value) {
        if (!bind_member(database, statement, key, value)) return false;
    }
    return true;
}

static json_t *read_column(sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT) return json_real(sqlite3_column_double(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? tunedb_text(text) : NULL;
}

static json_t *read_row(sqlite3_stmt *statement) {
    json_auto_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        if (sqlite3_column_type(statement, column) == SQLITE_NULL) continue;
        if (json_object_set_new(row, sqlite3_column_name(statement, column),
                                read_column(statement, column)))
            return NULL;
    }
    return json_incref(row);
}

static sqlite3_stmt *prepare(tunedb *database, const char *sql) {
    if (database->statement && database->sql == sql) return database->statement;
    sqlite3_finalize(database->statement);
    database->sql = sql;
    if (sqlite3_prepare_v2(database->sqlite, sql, -1, &database->statement, NULL))
        tunedb_fail_in_sqlite(database);
    return database->statement;
}

json_t *statement_query(tunedb *database, const char *file, statement_scope scope, json_t *values) {
    sqlite3_stmt *statement = prepare(database, statement_text(file));
    if (!statement) return NULL;
    json_auto_t *rows = json_array();
    bool ok =
        (rows || failure_describe("out of memory")) && bind_all(database, statement, scope, values);
    for (int status; ok && (status = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (status != SQLITE_ROW)
            ok = tunedb_fail_in_sqlite(database);
        else if (json_array_append_new(rows, read_row(statement)))
            ok = failure_describe("out of memory");
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok ? json_incref(rows) : NULL;
}

bool statement_run(tunedb *database, const char *file, statement_scope scope, json_t *values,
                   long long *id) {
    if (!values) return failure_describe("out of memory");
    if (!json_is_object(values)) return failure_describe("an object is needed here");
    json_auto_t *rows = statement_query(database, file, scope, values);
    if (!rows) return false;
    if (id) *id = json_integer_value(json_object_get(json_array_get(rows, 0), "id"));
    return true;
}
