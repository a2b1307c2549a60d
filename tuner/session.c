/* Keeps the time, hears Ctrl-C, and waits for workers. */
#include "session.h"

#include "cli/console.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Work in hand may run this far past the budget before it is cut off. */
static const double GRACE = 0.04;

static int count_compilers(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return cores < 2 ? 0 : cores < SESSION_MOST_COMPILERS ? cores : SESSION_MOST_COMPILERS;
}

/* Signals that are blocked never reach the handlers that PoCL installs. */
bool session_begin(tuning_session *session, session_settings settings) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    *session = (tuning_session){.settings = settings,
                                .started = measure_now(),
                                .compiler_count = count_compilers(),
                                .kernels = json_object(),
                                .signals = signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (session->signals < 0) return session_break(session, strerror(errno));
    return session->kernels || session_break(session, "out of memory");
}

void session_end(tuning_session *session) {
    progress_clear(&session->progress);
    process_kill(&session->worker);
    for (int k = 0; k < session->compiler_count; k++) process_kill(&session->compilers[k].process);
    tunedb_close(session->database);
    json_decref(session->kernels);
    if (session->signals >= 0) close(session->signals);
}

double session_time_left(const tuning_session *session) {
    return session->started + session->settings.budget - measure_now();
}

bool session_is_over(tuning_session *session) {
    struct signalfd_siginfo signal;
    if (read(session->signals, &signal, sizeof signal) > 0) session->interrupted = true;
    return session->interrupted || session->broken ||
           (session->budget_binds &&
            session_time_left(session) < -GRACE * session->settings.budget);
}

bool session_break(tuning_session *session, const char *reason) {
    progress_clear(&session->progress);
    if (!session->broken) console_fail("%s", reason);
    session->broken = true;
    return false;
}

/* Time is counted in the waits alone, so that Ctrl-Z does not look like a hang. */
json_t *session_await(tuning_session *session, worker_process *process, double seconds) {
    const double tick = 0.05;
    json_t *reply = NULL;
    for (long ticks = 0; (double)ticks * tick < seconds; ticks++) {
        progress_draw(&session->progress, measure_now() - session->started,
                      session->settings.budget);
        if (process_listen(process, tick, session->signals, &reply) != PROCESS_BUSY) {
            if (!reply) session_break(session, "out of memory");
            return reply;
        }
        if (session_is_over(session)) break;
    }
    process_kill(process);
    if (session_is_over(session)) return NULL;
    reply = json_pack("{ss so}", "status", "hang", "reason",
                      json_sprintf("no answer within %g s; see --deadline", seconds));
    if (!reply) session_break(session, "out of memory");
    return reply;
}
