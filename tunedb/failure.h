/* How the files of this folder fail. */
#ifndef AKSCAN_TUNEDB_FAILURE_H
#define AKSCAN_TUNEDB_FAILURE_H

#include "handle.h"

/* Sets tunedb_error(), whose present text may be an argument, and returns false. */
__attribute__((format(printf, 1, 2))) bool tunedb_fail(const char *format, ...);

/* Fails with SQLite's latest error. */
bool tunedb_fail_in_sqlite(tunedb *database);

#endif
