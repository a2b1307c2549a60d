/* Notes the kinds of call that a program makes, for `aktune --workload`. */
#ifndef AKSCAN_RECORD_H
#define AKSCAN_RECORD_H

#include "workbench.h"

/* AK_ERR_FILE, with the cause, if notes could not be added to the file. */
ak_status record_check(const char *path);

/* Adds a checked call to the file, unless it is there already. A failure costs only the note. */
void record_call(const char *path, const workbench_call *call);

#endif
