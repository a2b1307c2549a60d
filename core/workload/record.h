/* Notes the kinds of call that a program makes, for `aktune --workload`. */
#ifndef AKSCAN_RECORD_H
#define AKSCAN_RECORD_H

#include "akscan.h"

#include <jansson.h>

/* AK_ERR_FILE, with the cause, if notes could not be added to the file. */
ak_status record_check(const char *path);

/* Takes the note, or NULL, and adds it unless it is there already. A failure costs only the note.
 */
void record_add(const char *path, json_t *note);

#endif
