/* A private folder, and the running of programs in it, whatever this process's environment and
 * signals are. The folder goes away however this process ends. */
#ifndef AKSCAN_CC_WORKSHOP_H
#define AKSCAN_CC_WORKSHOP_H

#include "failure.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char folder[PATH_MAX - 16];
    char log[PATH_MAX]; /* All that the latest program printed. */
    char **environment;
    pid_t janitor;
    int lifeline[2]; /* A pipe, which the janitor reads. */
} workshop;

/* After a failure there is nothing to close. */
backend_status workshop_open(workshop *self);
void workshop_close(workshop *self);

/* `words` begins with the program's path. `outcome` is as from waitpid; it is 0 where this process
 * ignores SIGCHLD or reaps its children for itself. */
backend_status workshop_run(const workshop *self, char *const *words, int *outcome);

#endif
