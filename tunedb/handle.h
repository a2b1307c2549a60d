/* An open database, and what the files of this folder do with one. */
#ifndef AKSCAN_HANDLE_H
#define AKSCAN_HANDLE_H

#include "tunedb.h"

#include <sqlite3.h>

struct tunedb {
    sqlite3 *sqlite;
    sqlite3_stmt *statement; /* The latest, kept because preparing costs more than running. */
    const char *sql;         /* Its text. */
    char name[];             /* For messages. */
};

/* ---- Failing ------------------------------------------------------------ */

/* Fails with SQLite's latest error. */
bool tunedb_fail_in_sqlite(tunedb *database);

/* ---- Connections and transactions --------------------------------------- */

/* Opens an existing file for quick queries, which wait only briefly for a writer. */
tunedb *connection_glance(const char *path);

bool connection_begin(tunedb *database, tunedb_access access);

/* Commits if `ok`, else undoes. Returns whether it committed. */
bool connection_end(tunedb *database, bool ok);

/* ---- Statements whose parameters and rows are JSON ---------------------- */

/* The rows that a statement is about: its parameters @device, @problem and @tuning. */
typedef struct {
    long long device, problem, tuning;
    bool is_import;
} statement_scope;

/* The text of a file under sql/. */
const char *statement_text(const char *file);

/* Runs that file, with each member of `values` as the parameter of its name. Members that hold
 * further rows are passed over; any other that the statement does not take is an error. Returns an
 * array with an object for each row, which leaves out NULLs. */
json_t *statement_query(tunedb *database, const char *file, statement_scope scope, json_t *values);

/* The same for at most one row: `id`, if not NULL, gets its id, or 0 if there is none. NULL
 * `values` stand for a failed allocation. */
bool statement_run(tunedb *database, const char *file, statement_scope scope, json_t *values,
                   long long *id);

/* ---- Documents ---------------------------------------------------------- */

/* Parses an export or a workload file. `name` is for messages. */
json_t *document_parse(const tunedb_format *format, const char *name, const char *text,
                       size_t length);

#endif
