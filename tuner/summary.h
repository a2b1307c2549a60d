/* A stored tuning as `tune`, `show` and `report` present it. */
#ifndef AKTUNE_SUMMARY_H
#define AKTUNE_SUMMARY_H

#include "akscan.h"
#include "operations/operation.h"

#include <jansson.h>

/* From a problem of the export format:
 *   {"device", "problem", "algorithm", "seconds", "gbps", "copy_gbps", "limit", "of_limit", "gain",
 *    "default_algorithm", "tuned", "choices", "outcome", "gain_low", "gain_high"}
 * What was not measured is null. NULL if it has no choice. */
json_t *summary_row(const char *device, json_t *problem);

/* ---- The limit: the speed that no algorithm can pass -------------------- */

/* From this share of its limit on, a problem is not worth a search. */
#define LIMIT_REACHED 0.9

/* A read's time is stored as a measurement of this stage, in the run of its tuning. */
#define LIMIT_STAGE "limit"

/* By an operation's name; LIMIT_NONE for an unknown one. */
limit_kind limit_kind_of(const char *operation);

/* "copy", "read" or NULL. */
const char *limit_name(limit_kind kind);

/* The limit's time beside the tuning of a problem of the export format; 0 if there is none. */
double limit_seconds(const json_t *problem);

#endif
