/* SQL statements whose parameters and rows are JSON. */
#ifndef AKSCAN_STATEMENT_H
#define AKSCAN_STATEMENT_H

#include "tunedb.h"

/* The rows that a statement is about: its parameters @device, @problem and @tuning. */
typedef struct {
    long long device, problem, tuning;
} statement_scope;

/* The text of a file under sql/. */
const char *statement_text(const char *file);

/* Runs that file, with each member of `values` as the parameter of its name. Members that hold
 * further rows are passed over; any other that the statement does not take is an error. Returns an
 * array with an object for each row, which leaves out NULLs. */
json_t *statement_query(tunedb *database, const char *file, statement_scope scope, json_t *values);

/* The same for at most one row: `id`, if not NULL, gets its id, or 0 if there is none. */
bool statement_run(tunedb *database, const char *file, statement_scope scope, json_t *values,
                   long long *id);

json_t *statement_device(const tunedb_device *device);
json_t *statement_problem(const tunedb_problem *problem);

#endif
