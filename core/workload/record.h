/* Counts each kind of call in a workload file. Recording never makes a call fail. */
#ifndef AKSCAN_RECORD_H
#define AKSCAN_RECORD_H

#include "akscan.h"
#include "tunedb.h"

typedef struct record_entry record_entry;

/* Whether calls can be recorded in the file, which is made if it is missing. */
ak_status record_check(const char *path);

/* Takes `note`, which may be NULL, and adds it to the file unless that has one of its kind. */
record_entry *record_open(const char *path, json_t *note, tunedb_device runner);

/* Counts one call. Counts reach the file once a second, when an entry is closed, and at exit. */
void record_count(record_entry *entry);

void record_close(record_entry *entry); /* Accepts NULL. */

/* ---- file.c ---- */

/* Each of `notes`, an array or NULL, is added, or only its "count" if the file has one of its kind.
 * Returns NULL, or why the file cannot take notes. The process must not fork meanwhile. */
const char *workload_file_add(const char *path, json_t *notes);

#endif
