/* Keeps the time, shows progress, hears Ctrl-C, and waits for workers. */
#include "session.h"

#include "cli/console.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Work in hand may run this far past the budget before it is cut off. */
static const double GRACE = 0.04;
static const double LONGEST_BUSY_SECONDS = 60, TICK_SECONDS = 0.05;

/* ---- Progress ----------------------------------------------------------- */

enum { BAR_WIDTH = 16 };
static const char *const ERASE_LINE = "\r\033[K";

static int terminal_width(void) {
    struct winsize size;
    return !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 80;
}

/* Cheap, since it draws a few times a second at most. */
static void draw(tuning_session *session) {
    progress_bar *bar = &session->progress;
    double elapsed = measure_now() - session->started, budget = session->settings.budget;
    if ((bar->drawn && elapsed - bar->drawn_at < 0.2) || !console_is_terminal(stderr)) return;
    double fraction = isfinite(budget) ? fmin(1, elapsed / budget) : bar->fraction;
    double left = isfinite(budget) ? budget - elapsed : elapsed / fraction - elapsed;
    char time_left[32] = "?:??", line[2048];
    if (left < 1e7) {
        int seconds = (int)ceil(fmax(left, 0));
        snprintf(time_left, sizeof time_left, "%d:%02d", seconds / 60, seconds % 60);
    }
    int filled = (int)(fraction * BAR_WIDTH);
    snprintf(line, sizeof line, "[%.*s%*s] %s left  %s  %s", filled, "################",
             BAR_WIDTH - filled, "", time_left, bar->subject, bar->best);
    fprintf(stderr, "%s%.*s", ERASE_LINE, terminal_width() - 1, line);
    bar->drawn = true;
    bar->drawn_at = elapsed;
}

static void progress_clear(progress_bar *bar) {
    if (bar->drawn) fputs(ERASE_LINE, stderr);
    bar->drawn = false;
}

void session_say(tuning_session *session, const char *format, ...) {
    progress_clear(&session->progress);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

/* ---- The session -------------------------------------------------------- */

static int count_compilers(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return cores < 2 ? 0 : cores < SESSION_MOST_COMPILERS ? cores : SESSION_MOST_COMPILERS;
}

/* Signals that are blocked never reach the handlers that PoCL installs. */
void session_begin(tuning_session *session, session_settings settings) {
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
    if (session->signals < 0) console_give_up("%s", strerror(errno));
}

void session_end(tuning_session *session) {
    progress_clear(&session->progress);
    process_kill(&session->worker);
    for (int k = 0; k < session->compiler_count; k++) process_kill(&session->compilers[k].process);
    tunedb_close(session->database);
    json_decref(session->kernels);
    close(session->signals);
}

double session_time_left(const tuning_session *session) {
    return session->started + session->settings.budget - measure_now();
}

bool session_is_over(tuning_session *session) {
    struct signalfd_siginfo signal;
    if (read(session->signals, &signal, sizeof signal) > 0) session->interrupted = true;
    return session->interrupted || session_stayed_busy(session) ||
           (session->budget_binds &&
            session_time_left(session) < -GRACE * session->settings.budget);
}

bool session_stayed_busy(const tuning_session *session) {
    return session->busy_since > 0 && measure_now() - session->busy_since > LONGEST_BUSY_SECONDS;
}

bool session_was_busy(tuning_session *session) {
    bool was_busy = busy_judge(&session->meter) && !session->settings.allow_busy;
    if (was_busy && !session->discarded++)
        session_say(session,
                    "Other work is using the processors; times taken meanwhile are discarded.");
    if (!was_busy || session->busy_since <= 0) session->busy_since = was_busy ? measure_now() : 0;
    return was_busy;
}

void session_sleep_until(tuning_session *session, double time) {
    for (double left; (left = time - measure_now()) > 0 && !session_is_over(session);) {
        draw(session);
        poll(NULL, 0, (int)ceil(1e3 * fmin(left, TICK_SECONDS)));
    }
}

void session_break(tuning_session *session, const char *reason) {
    session_end(session);
    console_give_up("%s", reason);
}

/* Time is counted in the waits alone, so that Ctrl-Z does not look like a hang. */
json_t *session_await(tuning_session *session, worker_process *process, double seconds) {
    json_t *reply = NULL;
    for (long ticks = 0; (double)ticks * TICK_SECONDS < seconds; ticks++) {
        draw(session);
        if (process_listen(process, TICK_SECONDS, session->signals, &reply)) return reply;
        if (session_is_over(session)) break;
    }
    if (!session_is_over(session)) return process_time_out(process, seconds);
    process_kill(process);
    return NULL;
}
