/* An open database. */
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

#endif
