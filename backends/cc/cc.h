/* The host with kernels from the system's C compiler. */
#ifndef AKSCAN_CC_H
#define AKSCAN_CC_H

#include "backend.h"

#include <limits.h>
#include <sys/types.h>

/* ---- compiler.c ---- */

/* $CC, else cc. */
const char *cc_command(void);

/* Finds the command's program in $PATH, else where the system keeps its own. */
backend_status cc_find(char file[PATH_MAX]);

/* The compiler's options for this processor, separated by spaces. */
const char *cc_processor_options(void);

/* Whether those give an instruction for fma. */
bool cc_processor_fuses(void);

/* Makes a shared object. BACKEND_UNSUPPORTED if the source is not at fault. */
backend_status cc_run_compiler(const char *source, backend_binary *object);

/* ---- rounding.c ---- */

/* Goes before every source, so that it is compiled in the same way. */
extern const char cc_rounding_probe[];

backend_status cc_check_rounding(void *library);

/* ---- workshop.c ---- */

/* A private folder, and the running of programs in it, whatever this process's environment and
 * signals are. The folder goes away however this process ends. */
typedef struct {
    char folder[PATH_MAX - 16];
    char log[PATH_MAX]; /* All that the latest program printed. */
    char **environment; /* One block from malloc, with the variables that are its own. */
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
