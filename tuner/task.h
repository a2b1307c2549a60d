/* One problem on one device: the unit in which the tuner spends its time. */
#ifndef AKTUNE_TASK_H
#define AKTUNE_TASK_H

#include "session.h"
#include "workload.h"

typedef struct {
    char id[32];
    ak_device *handle;
    bool is_cpu;
    tunedb_run run;
    json_t *lags;  /* How far variants trailed on the problems so far. */
    json_t *hangs; /* How often each has hung. */
} task_device;

typedef struct {
    task_device *device;
    json_t *note;
    tunedb_problem key;
    char label[WORKLOAD_LABEL_SIZE];
    int64_t bytes;
    double weight;        /* Its claim on the budget, against the others'. */
    double least_seconds; /* It gets this much, even if later tasks then get none. */

    bool due; /* It has a turn in the present round. */
    int visits;
    bool finished; /* More time would not be used, or it cannot be tuned. */
    int timed, failed;
} tuning_task;

/* Goes on from what the database holds, until the session's clock says `until`, and stores the
 * measurements and the choices. Troubles are printed, and only a broken database ends the session.
 */
void task_tune(tuning_session *session, tuning_task *task, double until);

#endif
