/* Reads rows into the tree of the export format: devices, their problems, and what is known of
 * each. Ids mean nothing in another file, so nesting takes their place. */
#include "handle.h"

static long long take_id(json_t *row) {
    long long id = json_integer_value(json_object_get(row, "id"));
    json_object_del(row, "id");
    return id;
}

/* Takes `value`. */
static bool put(json_t *row, const char *key, json_t *value) {
    return !json_object_set_new(row, key, value) || failure_describe("out of memory");
}

static bool attach(tunedb *database, const char *file, statement_scope scope, json_t *values,
                   json_t *row, const char *key) {
    json_t *rows = statement_query(database, file, scope, values);
    return rows && put(row, key, rows);
}

static bool fill_tuning(tunedb *database, statement_scope scope, json_t *tuning) {
    scope.tuning = take_id(tuning);
    json_t *call = json_loads(json_string_value(json_object_get(tuning, "call")), 0, NULL);
    if (!call)
        return failure_describe("%s: a row of tunings has an unreadable call", database->name);
    if (!put(tuning, "call", call) ||
        !attach(database, "choices.sql", scope, NULL, tuning, "choices"))
        return false;
    FOR_EACH_ITEM(choice, json_object_get(tuning, "choices")) {
        json_int_t reproducible = json_integer_value(json_object_get(choice, "reproducible"));
        if (!put(choice, "reproducible", json_boolean(reproducible))) return false;
    }
    return true;
}

static bool fill_problem(tunedb *database, statement_scope scope, bool with_measurements,
                         json_t *problem) {
    json_auto_t *rows = statement_query(database, "tuning.sql", scope, NULL);
    json_t *tuning = json_array_get(rows, 0);
    bool ok = rows && (!tuning || (fill_tuning(database, scope, tuning) &&
                                   put(problem, "tuning", json_incref(tuning))));
    return ok && (!with_measurements ||
                  attach(database, "measurements.sql", scope, NULL, problem, "measurements"));
}

static bool fill_device(tunedb *database, bool with_measurements, json_t *device) {
    statement_scope scope = {.device = take_id(device)};
    json_auto_t *values = json_pack("{sb}", "measured", with_measurements);
    bool ok = (values || failure_describe("out of memory")) &&
              attach(database, "runs.sql", scope, NULL, device, "runs") &&
              attach(database, "problems.sql", scope, values, device, "problems");
    FOR_EACH_ITEM(problem, json_object_get(device, "problems")) {
        scope.problem = take_id(problem);
        ok = ok && fill_problem(database, scope, with_measurements, problem);
    }
    return ok;
}

json_t *tunedb_export(tunedb *database, bool with_measurements) {
    if (!connection_begin(database, TUNEDB_READ)) return NULL;
    json_auto_t *export = tunedb_document_new(&tunedb_export_format);
    bool ok = attach(database, "devices.sql", (statement_scope){0}, NULL, export, "devices");
    json_t *devices = json_object_get(export, "devices");
    for (size_t k = 0; ok && k < json_array_size(devices); k++)
        ok = fill_device(database, with_measurements, json_array_get(devices, k));
    return connection_end(database, ok) ? json_incref(export) : NULL;
}

json_t *tunedb_history(tunedb *database, const tunedb_run *run, json_t *key) {
    if (!connection_begin(database, TUNEDB_READ)) return NULL;
    json_auto_t *history = json_copy(key);
    statement_scope scope = {.device = run->device};
    bool ok = statement_run(database, "find_problem.sql", scope, history, &scope.problem) &&
              fill_problem(database, scope, true, history);
    return connection_end(database, ok) ? json_incref(history) : NULL;
}
