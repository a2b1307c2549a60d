/* One problem on one device: the unit in which the tuner spends its time. */
#ifndef AKTUNE_TASK_H
#define AKTUNE_TASK_H

#include "search/confirm.h"
#include "session.h"
#include "workload.h"

typedef struct {
    char id[32];
    ak_device *handle;
    ak_device *compiler; /* For the host: cc, whose kernels compete with its own; or NULL. */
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
    double weight;        /* How much it matters, against the others. */
    double least_seconds; /* It gets this much, even if later tasks then get none. */
    bool has_old_choice;  /* One that today's kernels have not confirmed. */

    bool was_seen;  /* Its share is known, by a look or from an earlier run. */
    double share;   /* Of its limit, with what Auto runs; 0 if it has no limit. */
    bool was_tuned; /* An earlier run has stored a verdict that still holds. */

    struct task_work *work; /* From its look or its first turn on. */
    bool due;               /* It has a turn in the present round. */
    int turns;
    bool finished;     /* More exploring would gain nothing, or it cannot be tuned. */
    bool is_settled;   /* This run has stored a verdict on it. */
    double next_visit; /* By the session's clock; INFINITY if it wants none. */
    int timed, failed;
} tuning_task;

/* What a task knows while it is worked on. */
typedef struct task_work {
    tuning_session *session;
    tuning_task *task;
    owned_call parsed;
    owned_call compiled; /* The same on cc, for the variants that the host borrows. */
    search_space space;
    search_state search;
    confirmation confirmation;
    json_t *history;    /* What the database held before this run. */
    json_t *candidates; /* By their text: null, or as candidate_describe and "verified". */
    json_t *tried;      /* Has a key for the source hash of each point that was tried. */
    bool is_decided;    /* No point has been tried since the latest final. */
    bool has_reference; /* The worker that has the task's arrays knows their right results. */
    bool abandoned;     /* The problem itself cannot be set up. */
    bool told_of_mistake;
} task_work;

/* These print their troubles, and only a broken database ends the session. */

/* As tunedb_history. */
json_t *task_history(tuning_session *session, const tuning_task *task);

/* Says why it cannot be tuned. Returns false. */
bool task_abandon(task_work *work, const char *reason);

/* Takes its share from the database, if that knows it for today's kernels. */
void task_recall(tuning_session *session, tuning_task *task);

/* Times what Auto runs beside the limit. Either way, a task that has reached that is finished. */
void task_look(tuning_session *session, tuning_task *task);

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

/* 0 if it has no limit. */
double task_limit_seconds(const tuning_task *task, yardstick_times yardsticks);

void task_release(tuning_task *task);

#endif
