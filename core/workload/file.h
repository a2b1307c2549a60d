/* Adds to a workload file, which many programs may share. */
#ifndef AKSCAN_WORKLOAD_FILE_H
#define AKSCAN_WORKLOAD_FILE_H

#include <jansson.h>

/* Each of `notes`, an array or NULL, is added, or only its "count" if the file has one of its kind.
 * Returns NULL, or why the file cannot take notes. The process must not fork meanwhile. */
const char *workload_file_add(const char *path, json_t *notes);

#endif
