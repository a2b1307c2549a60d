/* The tasks of a sitting, and the sharing of its time among them. */
#ifndef AKTUNE_SCHEDULE_H
#define AKTUNE_SCHEDULE_H

#include "task.h"

enum { SCHEDULE_MOST_DEVICES = 32 };

/* Zero it. Tasks are in order of importance. */
typedef struct {
    task_device devices[SCHEDULE_MOST_DEVICES];
    int device_count;
    int usual_count; /* The first so many take the calls that name no device. */
    tuning_task *tasks;
    int task_count;
} tuning_schedule;

// NOLINTBEGIN(bugprone-macro-parentheses): `task` is declared here.
#define FOR_EACH_TASK(task, schedule)                                                              \
    for (tuning_task *task = (schedule)->tasks; task < (schedule)->tasks + (schedule)->task_count; \
         task++)
// NOLINTEND(bugprone-macro-parentheses)

/* `name` is a device, "all", or NULL for $AK_DEVICE, else the first GPU, else every device. These
 * functions end aktune if they fail. */
void schedule_open_devices(tuning_schedule *schedule, const char *name);

/* Adds a task on the device that the note names, or else on each of those above; but none for a
 * call with no elements, on which any candidate is right. The note must be one that parses. */
void schedule_add(tuning_schedule *schedule, json_t *note);

/* Puts first, and gives the most time to, the tasks on which a recorded program spends the most. */
void schedule_follow_workload(tuning_schedule *schedule, double budget);

/* What is tuned when nothing is asked for. */
void schedule_add_usual(tuning_schedule *schedule, double budget);

/* Adds tasks for the stored choices that today's kernels have not confirmed. */
void schedule_add_old_choices(tuning_schedule *schedule, tunedb *database);

/* Tunes until all tasks are finished or the session is over. */
void budget_spend(tuning_schedule *schedule, tuning_session *session);

void schedule_release(tuning_schedule *schedule);

#endif
