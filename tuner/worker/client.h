/* The search's rig for a real device. It has a worker verify and time points, and writes each
 * outcome to the database at once. */
#ifndef AKTUNE_CLIENT_H
#define AKTUNE_CLIENT_H

#include "task.h"

search_rig client_rig(task_work *work);

/* NULL for an illegal point. The client keeps the result. */
json_t *client_candidate(task_work *work, int point);

/* Adds a measurement to the database. A failure has a `reason`, and no `seconds`. */
void client_store(const task_work *work, const char *stage, const json_t *candidate,
                  const char *status, const char *reason, double seconds, int samples);

/* Rules out the points that differ from this one only in settings that have no effect. */
void client_mark_tried(task_work *work, int point);

#endif
