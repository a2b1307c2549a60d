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
    double calls;         /* How often a recorded program made it. */
    double weight;        /* Its claim on the budget, against the others'. */
    double least_seconds; /* It gets this much, even if later tasks then get none. */
    bool is_headline;     /* It is settled before any task that is not. */
    bool has_old_choice;  /* One that today's kernels have not confirmed. */

    struct task_work *work; /* From its first turn on. */
    bool due;               /* It has a turn in the present round. */
    int turns;
    bool finished;     /* More exploring would find nothing, or it cannot be tuned. */
    bool is_settled;   /* This run has stored a verdict on it. */
    double next_visit; /* By the session's clock; INFINITY if it wants none. */
    int timed, failed;
} tuning_task;

/* These print their troubles, and only a broken database ends the session. */

/* Goes on from what the database holds, until the session's clock says `until`. What it finds
 * becomes a challenger of the default. */
void task_explore(tuning_session *session, tuning_task *task, double until);

/* Makes challengers of the choices that are stored. */
void task_challenge_stored(tuning_session *session, tuning_task *task);

/* Times the challengers beside the default, and stores the verdict once there is one. */
void task_visit(tuning_session *session, tuning_task *task);

/* The visits that a verdict still needs; about how long one takes; the least time between two. */
int task_visits_left(const tuning_task *task);
double task_visit_seconds(const tuning_session *session, const tuning_task *task);
double task_visit_spacing(const tuning_session *session);

void task_release(tuning_task *task);

#endif
