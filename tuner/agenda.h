/* The tasks of a sitting, and the sharing of its time among them. */
#ifndef AKTUNE_AGENDA_H
#define AKTUNE_AGENDA_H

#include "task.h"

enum { AGENDA_MOST_DEVICES = 32 };

/* Zero it. Tasks are in order of importance. */
typedef struct {
    task_device devices[AGENDA_MOST_DEVICES];
    int device_count;
    tuning_task *tasks;
    int task_count;
} tuning_agenda;

/* `name` is a device, "all", or NULL for $AK_DEVICE, else the first GPU, else every device. These
 * functions are false after a message. */
bool agenda_open_devices(tuning_agenda *agenda, const char *name);

/* Adds a task on each device, unless one has the same key, or the call has no elements: on those
 * any candidate is right. The note must be one that parses. */
bool agenda_add(tuning_agenda *agenda, json_t *note, double least_seconds);

/* What is tuned when nothing is asked for. */
bool agenda_add_usual(tuning_agenda *agenda, double budget);

/* Tunes until all tasks are finished or the session is over. */
void agenda_run(tuning_agenda *agenda, tuning_session *session);

void agenda_release(tuning_agenda *agenda);

#endif
