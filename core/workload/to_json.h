/* A call as a workload file holds it; docs/database.md gives the format. */
#ifndef AKSCAN_TO_JSON_H
#define AKSCAN_TO_JSON_H

#include "operands.h"

#include <jansson.h>

/* The call must have passed its checks. NULL if memory runs out, or its text is not UTF-8. */
json_t *call_to_json(const char *operation, const call_arguments *arguments);

#endif
