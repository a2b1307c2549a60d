/* Writes rows, be they a tuner's or an export's: they have the same form. */
#include "handle.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- Times -------------------------------------------------------------- */

/* Times as the database keeps them: 2030-01-31T12:00:00.000000Z, so that later sorts later. */

enum { TIMESTAMP_SIZE = 32 };

static void write_time(time_t seconds, int microseconds, char text[TIMESTAMP_SIZE]) {
    struct tm fields;
    size_t length = strftime(text, TIMESTAMP_SIZE, "%FT%T", gmtime_r(&seconds, &fields));
    snprintf(text + length, TIMESTAMP_SIZE - length, ".%06dZ", microseconds);
}

static void timestamp_now(char text[TIMESTAMP_SIZE]) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    write_time(now.tv_sec, (int)(now.tv_nsec / 1000), text);
}

static bool read_time(const char *text, time_t *seconds, int *microseconds) {
    static const time_t year_10000 = 253402300800;
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%T", &fields);
    if (!rest && !(rest = strptime(text, "%Y-%m-%d %T", &fields))) return false;
    *microseconds = 0;
    if (*rest == '.')
        for (int unit = 100000; isdigit((unsigned char)*++rest); unit /= 10)
            *microseconds += (*rest - '0') * unit;
    if (!(rest = strptime(rest, "%z", &zone)) || *rest) return false;
    int day = fields.tm_mday; /* timegm moves 31 February into March. */
    *seconds = timegm(&fields) - zone.tm_gmtoff;
    return fields.tm_mday == day && *seconds >= 0 && *seconds < year_10000;
}

/* Rewrites the row's time in that form, from any of RFC 3339's. An absent one is left absent. */
static bool timestamp_normalise(json_t *row, const char *key) {
    json_t *value = json_object_get(row, key);
    if (!value) return true;
    time_t seconds;
    int microseconds;
    if (!json_is_string(value) || !read_time(json_string_value(value), &seconds, &microseconds))
        return failure_describe("\"%s\" must be a date and time with its zone, such as "
                                "\"2030-01-31T12:00:00Z\" or \"2030-01-31T13:00:00.5+01:00\"",
                                key);
    char text[TIMESTAMP_SIZE];
    write_time(seconds, microseconds, text);
    return !json_string_set(value, text) || failure_describe("out of memory");
}

/* ---- Rows --------------------------------------------------------------- */

typedef bool row_adder(tunedb *database, statement_scope scope, json_t *row);

/* Rows within a row are the only members that a statement does not check for itself. */
static bool check_nesting(json_t *row, const char *first, const char *second) {
    const char *key;
    json_t *value;
    json_object_foreach(row, key, value) {
        if ((json_is_array(value) || json_is_object(value)) && strcmp(key, first) != 0 &&
            strcmp(key, second) != 0)
            return failure_describe("the key \"%s\" is unknown, or must be text or a number", key);
    }
    return true;
}

static bool add_each(tunedb *database, statement_scope scope, json_t *parent, const char *key,
                     row_adder *add) {
    json_t *rows = json_object_get(parent, key);
    if (rows && !json_is_array(rows)) return failure_describe("\"%s\" must be an array", key);
    for (size_t k = 0; k < json_array_size(rows); k++)
        if (!add(database, scope, json_array_get(rows, k)))
            return scope.is_import && failure_describe("%s[%zu]: %s", key, k, failure_text());
    return true;
}

static bool add_run(tunedb *database, statement_scope scope, json_t *row) {
    return check_nesting(row, "", "") && timestamp_normalise(row, "started") &&
           statement_run(database, "add_run.sql", scope, row, NULL);
}

static bool add_choice(tunedb *database, statement_scope scope, json_t *row) {
    return check_nesting(row, "", "") &&
           statement_run(database, "add_choice.sql", scope, row, NULL);
}

static bool add_measurement(tunedb *database, statement_scope scope, json_t *row) {
    return check_nesting(row, "", "") && timestamp_normalise(row, "run") &&
           statement_run(database, "add_measurement.sql", scope, row, NULL);
}

/* Equal calls have equal text. */
static json_t *spell_call(json_t *call) {
    char *text = json_dumps(call, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *spelled = json_string(text);
    free(text);
    return spelled;
}

/* An imported tuning takes the place only of one from an earlier run. */
static bool add_tuning(tunedb *database, statement_scope scope, json_t *tuning) {
    if (!timestamp_normalise(tuning, "run")) return false;
    json_t *before = scope.is_import ? json_object_get(tuning, "run") : NULL;
    if (!json_is_object(json_object_get(tuning, "call")))
        return failure_describe("a tuning needs a \"call\", an object");
    json_auto_t *row = json_copy(tuning), *limit = json_pack("{sO?}", "before", before);
    if (json_object_set_new(row, "call", spell_call(json_object_get(tuning, "call"))))
        return failure_describe("out of memory");
    return check_nesting(row, "choices", "") &&
           statement_run(database, "drop_tuning.sql", scope, limit, NULL) &&
           statement_run(database, "add_tuning.sql", scope, row, &scope.tuning) &&
           (!scope.tuning || add_each(database, scope, tuning, "choices", add_choice));
}

static bool add_problem(tunedb *database, statement_scope scope, json_t *row) {
    json_t *tuning = json_object_get(row, "tuning");
    return check_nesting(row, "measurements", "tuning") &&
           statement_run(database, "add_problem.sql", scope, row, &scope.problem) &&
           add_each(database, scope, row, "measurements", add_measurement) &&
           (!tuning || add_tuning(database, scope, tuning) ||
            (scope.is_import && failure_describe("tuning: %s", failure_text())));
}

static bool add_device(tunedb *database, statement_scope scope, json_t *row) {
    return check_nesting(row, "runs", "problems") &&
           statement_run(database, "add_device.sql", scope, row, &scope.device) &&
           add_each(database, scope, row, "runs", add_run) &&
           add_each(database, scope, row, "problems", add_problem);
}

bool tunedb_import(tunedb *database, json_t *export) {
    json_t *seen;
    statement_scope scope = {.is_import = true};
    return tunedb_unpack(export, "{so so so}", "format", &seen, "version", &seen, "devices",
                         &seen) &&
           connection_begin(database, TUNEDB_WRITE) &&
           connection_end(database, add_each(database, scope, export, "devices", add_device));
}

bool tunedb_begin_run(tunedb *database, const tunedb_device *device, const char *version,
                      tunedb_run *run) {
    timestamp_now(run->started);
    json_auto_t *identity = tunedb_device_to_json(device);
    json_auto_t *row = json_pack("{ss ss}", "started", run->started, "version", version);
    if (!connection_begin(database, TUNEDB_WRITE)) return false;
    bool ok =
        statement_run(database, "add_device.sql", (statement_scope){0}, identity, &run->device) &&
        add_run(database, (statement_scope){.device = run->device}, row);
    return connection_end(database, ok);
}

bool tunedb_add_problem(tunedb *database, const tunedb_run *run, json_t *problem) {
    statement_scope scope = {.device = run->device};
    return connection_begin(database, TUNEDB_WRITE) &&
           connection_end(database, add_problem(database, scope, problem));
}

bool tunedb_refile(tunedb *database, json_t *call, json_t *key) {
    json_auto_t *values = json_pack("{so}", "call", spell_call(call));
    statement_scope scope = {0};
    if (!connection_begin(database, TUNEDB_WRITE)) return false;
    bool ok = statement_run(database, "add_problem.sql", scope, key, &scope.problem) &&
              statement_run(database, "refile_tunings.sql", scope, values, NULL) &&
              statement_run(database, "drop_misfiled_tunings.sql", scope, values, NULL);
    return connection_end(database, ok);
}
