/* The tuning database: measurements, and the choices derived from them. */
#ifndef AKSCAN_TUNEDB_H
#define AKSCAN_TUNEDB_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "failure.h"

/* A device is its backend, name, compute units and driver. */
typedef struct {
    const char *backend, *name, *architecture, *driver;
    int compute_units;
} tunedb_device;

/* What a measurement is of. Custom types and operators go by a hash of their text. */
typedef struct {
    char operation[16]; /* scan, reduce, sort, ... */
    char src[48], acc[48], dst[48], op[48];
    char layout[16];    /* whole, rows (slices are contiguous) or columns (slices interleave) */
    char features[160]; /* Whatever else shapes the kernel: "exclusive,heads"; often empty. */
    int width;          /* Bytes in the running type. */
    int length_class, slices_class; /* Each count is at most 2 to this power. */
    /* What else makes it run differently: "length=5,width=3,transposed"; often empty. It is stored
     * after the features and a semicolon. */
    char form[64];
} tunedb_problem;

/* With the keys of the export format. */
json_t *tunedb_device_to_json(const tunedb_device *device);
json_t *tunedb_problem_to_json(const tunedb_problem *problem);

/* ---- Looking up: all that the library does ------------------------------ */

/* The rows of lookup.sql: each variant's best settings for each problem of the same operation and
 * layout. The most fitting come first: those of this very device; then the same types and operator,
 * then the same width; then the same features; then the nearest size; and for one problem the
 * winner before the other variants' best. Their text is user input: check before use.
 * Never writes, creates or waits long. An empty `path` names no file, and a missing file has no
 * rows. NULL if the file exists but could not be used, or if there is no shipped data. */
json_t *tunedb_lookup(const char *path, const tunedb_device *device, const tunedb_problem *problem);
json_t *tunedb_lookup_shipped(const tunedb_device *device, const tunedb_problem *problem);

/* ---- Writing and reading whole: what aktune does ------------------------ */

/* Rows travel as JSON with the keys of the export format, which docs/database.md lists. Each write
 * is one transaction. A json_t result belongs to the caller; NULL and false mean failure. */
typedef struct tunedb tunedb;

/* To read, a missing or empty file is an empty database. To write, the file and its folders are
 * made, and an older format is brought up to date. A file that is damaged, newer or another
 * program's is refused and left as it is. */
typedef enum { TUNEDB_READ, TUNEDB_WRITE } tunedb_access;
tunedb *tunedb_open(const char *path, tunedb_access access);
void tunedb_close(tunedb *database);

/* One run of the tuner on one device. */
typedef struct {
    long long device;
    char started[32];
} tunedb_run;

bool tunedb_begin_run(tunedb *database, const tunedb_device *device, const char *version,
                      tunedb_run *run);

/* Adds a problem of the run's device, as an export has it. Each of its "measurements" replaces any
 * of the same run, algorithm and stage. Its "tuning" replaces the old one, choices and all. */
bool tunedb_add_problem(tunedb *database, const tunedb_run *run, json_t *problem);

/* Files the tunings of this call, on every device, under the problem with this key. Where that has
 * a tuning already, it stays. */
bool tunedb_refile(tunedb *database, json_t *call, json_t *key);

/* What is known of it on the run's device: {"tuning" if any, "measurements": oldest first} */
json_t *tunedb_history(tunedb *database, const tunedb_run *run, json_t *key);

json_t *tunedb_export(tunedb *database, bool with_measurements);

/* Merges an export, all or nothing. Of two tunings of one problem the later stays. The document's
 * times are rewritten in UTC. */
bool tunedb_import(tunedb *database, json_t *document);

/* ---- Files of JSON ------------------------------------------------------ */

/* A document is an object that names its "format" and "version". */
typedef struct {
    const char *name;
    int version;       /* The latest; all before it are read too. */
    size_t most_bytes; /* A larger file is refused. */
} tunedb_format;

extern const tunedb_format tunedb_export_format, tunedb_workload_format;
enum { TUNEDB_WORKLOAD_MOST_CALLS = 1000 };

json_t *tunedb_document_new(const tunedb_format *format);
json_t *tunedb_document_read(const tunedb_format *format, const char *path);

/* Jansson's json_unpack, which here also refuses keys that the format does not name. */
bool tunedb_unpack(json_t *value, const char *format, ...);

/* A JSON string of text from anywhere. If it is not UTF-8, its bytes beyond ASCII become '?'. */
json_t *tunedb_text(const char *text);

/* ---- Members of rows and documents: a missing one is as good as empty --- */

static inline const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double member_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline bool member_is(const json_t *object, const char *key, const char *text) {
    return !strcmp(member_text(object, key), text);
}

static inline bool member_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* Declares `item` and goes through an array, which may be NULL. The outer loop runs once. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here.
#define FOR_EACH_ITEM(item, array)                                                                 \
    for (size_t item##_at = 0; !item##_at; item##_at = 1)                                          \
        for (json_t * item; (item = json_array_get(array, item##_at)); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
