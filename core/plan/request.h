/* Describes a call to the two parts that look at it from outside: the templates and the tuning
 * database. */
#ifndef AKSCAN_REQUEST_H
#define AKSCAN_REQUEST_H

#include "call/call.h"

/* The problem as templates/problem.lua reads it; NULL if memory runs out. */
json_t *request_problem(const call *self);

void request_tuning_key(const call *self, tunedb_problem *key);

#endif
