/* One sitting of the tuner: its settings, its clock and its processes. Only this process writes to
 * the database, and it never runs a kernel. */
#ifndef AKTUNE_SESSION_H
#define AKTUNE_SESSION_H

#include "measure.h"
#include "tunedb.h"
#include "worker/process.h"

#include <stdint.h>

/* ---- Whether other work takes the processors ---------------------------- */

/* Zero it. Times are in seconds, summed over the processors. */
typedef struct {
    pid_t worker; /* Nonzero while it runs. */
    double capacity, foreign;
    double started, accounted_at_start;
    int processors;
} busy_meter;

/* The meter should run only while nothing of ours does but this process and the worker. Either of
 * these does nothing the second time. */
void busy_start(busy_meter *meter, pid_t worker);
void busy_stop(busy_meter *meter);

/* Stops the meter, and judges the time that it has run since it was last asked. */
bool busy_judge(busy_meter *meter);

/* ---- The session -------------------------------------------------------- */

typedef struct {
    double budget;   /* Seconds for everything; INFINITY for no limit. */
    double deadline; /* Seconds for one candidate to compile and run. */
    bool exhaustive, fresh, allow_busy;
    uint64_t seed;
    const char *const *variants; /* Those to explore; all, if there are none or one is NULL. */
    int variant_count;
} session_settings;

enum { SESSION_MOST_COMPILERS = 8 };

/* A worker that only fills the kernel caches. */
typedef struct {
    worker_process process;
    char kernel[128]; /* What it is working on; empty if it is idle. */
    double since;
} session_compiler;

/* A line on standard error that shows how far tuning has got. It is drawn on a terminal only. */
typedef struct {
    double fraction; /* Of the work, for when there is no budget to go by. */
    char subject[448], best[1100];
    bool drawn;
    double drawn_at;
} progress_bar;

typedef struct {
    session_settings settings;
    tunedb *database;
    progress_bar progress;
    double started;
    int signals; /* Readable once the user has asked to stop. */
    bool interrupted;
    bool budget_binds; /* Not before the first look or turn has ended, so that each run gets on. */

    double revisiting_seconds; /* Spent on choices that were confirmed already. */

    busy_meter meter;
    double busy_since;      /* 0 if the latest samples were taken on a quiet machine. */
    int discarded, drifted; /* Counts of timings. */

    worker_process worker;
    const void *loaded; /* The work whose arrays the worker has. */
    session_compiler compilers[SESSION_MOST_COMPILERS];
    int compiler_count;
    bool compilers_paused;
    json_t *kernels; /* Has a key for each kernel that a process was given. */
} tuning_session;

/* Call this before any driver starts a thread or takes over signals. */
void session_begin(tuning_session *session, session_settings settings);
void session_end(tuning_session *session);

double session_time_left(const tuning_session *session);
bool session_is_over(tuning_session *session);

/* Whether the machine has been busy for so long that the sitting ends. */
bool session_stayed_busy(const tuning_session *session);

/* Whether other work disturbed the samples since this was last asked. The user is told. */
bool session_was_busy(tuning_session *session);

/* Returns at that time of the clock, or when the session is over. */
void session_sleep_until(tuning_session *session, double time);

/* Prints a line that stays, on a terminal or not. */
void session_say(tuning_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reports a failure, and ends the sitting and aktune. */
_Noreturn void session_break(tuning_session *session, const char *reason);

/* The reply to the process's request, or one with the status "crash" or "hang", in which case the
 * process is gone. NULL if the session is over. */
json_t *session_await(tuning_session *session, worker_process *process, double seconds);

#endif
