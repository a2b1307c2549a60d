/* A stored tuning as `tune`, `show` and `report` present it. */
#ifndef AKTUNE_SUMMARY_H
#define AKTUNE_SUMMARY_H

#include "akscan.h"

#include <jansson.h>

/* From a "tuning" of the export format:
 *   {"device", "problem", "algorithm", "seconds", "gbps", "copy_gbps", "gain", "default_algorithm",
 *    "tuned", "choices", "outcome", "gain_low", "gain_high"}
 * What was not measured is null. NULL if the tuning has no choice, or memory runs out. */
json_t *summary_row(const char *device, json_t *tuning);

/* A table of such rows under the name of each device. The variants in `also`, which may be NULL,
 * get lines of their own where they lost. Returns an exit status. */
int summary_print(json_t *rows, const char *const *also, int also_count);

/* For a problem of the export format, even one that has no tuning. Returns `label`. */
const char *summary_label(json_t *problem, char *label, size_t size);

#endif
