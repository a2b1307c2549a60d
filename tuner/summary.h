/* A stored tuning as `tune`, `show` and `report` present it. */
#ifndef AKTUNE_SUMMARY_H
#define AKTUNE_SUMMARY_H

#include "akscan.h"

#include <jansson.h>

/* From a "tuning" of the export format:
 *   {"device", "problem", "algorithm", "seconds", "gbps", "copy_gbps", "gain", "default_algorithm",
 *    "tuned", "choices"}
 * What was not measured is null. NULL if the tuning has no choice, or memory runs out. */
json_t *summary_row(const char *device, json_t *tuning);

/* Makes a table show only those settings of the tuning's choices that matter on its device. */
void summary_abridge(json_t *tuning, ak_device *device);

/* A table of such rows under the name of each device. Returns an exit status. */
int summary_print(json_t *rows);

/* For a problem of the export format, even one that has no tuning. Returns `label`. */
const char *summary_label(json_t *problem, char *label, size_t size);

#endif
