/* How near a problem is to the speed that no algorithm can pass. */
#ifndef AKTUNE_LIMIT_H
#define AKTUNE_LIMIT_H

#include "operations/operation.h"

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
