/* Explains a row that the schema refused. */
#ifndef AKSCAN_TUNEDB_CONSTRAINT_H
#define AKSCAN_TUNEDB_CONSTRAINT_H

#include "handle.h"

/* Fails with a sentence about the key of `row` that broke a constraint in the latest statement. */
bool constraint_fail(tunedb *database, json_t *row);

#endif
