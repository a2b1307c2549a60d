/* Connections of the library's own, and transactions. */
#ifndef AKSCAN_CONNECTION_H
#define AKSCAN_CONNECTION_H

#include "tunedb.h"

/* An empty database with no file. */
tunedb *connection_in_memory(const char *name);

/* Opens an existing file for quick queries, which wait only briefly for a writer. */
tunedb *connection_glance(const char *path);

bool connection_begin(tunedb *database, tunedb_access access);

/* Commits if `ok`, else undoes. Returns whether it committed. */
bool connection_end(tunedb *database, bool ok);

#endif
