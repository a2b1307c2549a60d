/* Tasks take turns at exploring. The visits that confirm what they find come between those turns,
 * and time is kept back for them. */
#include "budget.h"

#include "verdict.h"

#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `task` is declared here.
#define FOR_EACH_TASK(task, schedule)                                                              \
    for (tuning_task *task = (schedule)->tasks; task < (schedule)->tasks + (schedule)->task_count; \
         task++)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- Visits ------------------------------------------------------------- */

static void pay_due_visits(tuning_schedule *schedule, tuning_session *session) {
    FOR_EACH_TASK(task, schedule) {
        bool fits = task_visits_left(task) ||
                    session_time_left(session) > 2 * task_visit_seconds(session, task);
        if (task->next_visit <= measure_now() && fits && !session_is_over(session))
            task_visit(session, task);
    }
}

/* Returns when every challenger is confirmed or out. */
static void settle(tuning_schedule *schedule, tuning_session *session) {
    while (!session_is_over(session)) {
        double next = INFINITY;
        FOR_EACH_TASK(task, schedule) {
            if (task_visits_left(task)) next = fmin(next, task->next_visit);
        }
        if (isinf(next)) return;
        session->budget_binds = true;
        session_sleep_until(session, next);
        pay_due_visits(schedule, session);
    }
}

/* ---- Exploring ---------------------------------------------------------- */

/* Roughly what it takes to make a task's arrays and try one candidate. */
static double entry_cost(const tuning_task *task) {
    return 0.1 + (double)task->bytes / 200e6;
}

/* What is left for exploring, if the task is to be confirmed in time along with the others. */
static double time_to_explore(const tuning_schedule *schedule, const tuning_session *session,
                              const tuning_task *task) {
    double left = session_time_left(session);
    FOR_EACH_TASK(other, schedule)
    left -= task_visits_left(other) * task_visit_seconds(session, other);
    return left -
           (CONFIRM_WINS + 1) * (task_visit_seconds(session, task) + task_visit_spacing(session));
}

static double share_of(const tuning_schedule *schedule, const tuning_task *task, double seconds) {
    double weights = 0;
    FOR_EACH_TASK(later, schedule) weights += later >= task && later->due ? later->weight : 0;
    return fmin(seconds, fmax(task->least_seconds, seconds * task->weight / weights));
}

/* Returns whether there was time for it. */
static bool give_turn(tuning_schedule *schedule, tuning_session *session, tuning_task *task) {
    pay_due_visits(schedule, session);
    double seconds = time_to_explore(schedule, session, task);
    if (session_is_over(session) || (session->budget_binds && seconds < entry_cost(task)))
        return false;
    /* If no budget would see a choice confirmed, measurements still serve the next run. */
    if (!session->budget_binds) seconds = fmax(seconds, session_time_left(session) / 2);
    session->progress.fraction = (double)(task - schedule->tasks) / schedule->task_count;
    task_explore(session, task, measure_now() + share_of(schedule, task, seconds));
    return session->budget_binds = true;
}

static void settle_headlines(tuning_schedule *schedule, tuning_session *session) {
    FOR_EACH_TASK(task, schedule) {
        if (task->is_headline && task->due && !task->is_settled && !task_visits_left(task))
            give_turn(schedule, session, task);
    }
    settle(schedule, session);
}

/* Gives each task that is due a turn. Returns whether any had one. */
static bool run_round(tuning_schedule *schedule, tuning_session *session) {
    bool any = false;
    FOR_EACH_TASK(task, schedule) {
        if (task > schedule->tasks && task[-1].is_headline && !task->is_headline)
            settle_headlines(schedule, session);
        if (task->due) any |= give_turn(schedule, session, task);
    }
    return any;
}

static bool begin_runs(tuning_schedule *schedule, tuning_session *session) {
    char version[40];
    snprintf(version, sizeof version, "%d.%d.%d", AK_VERSION / 10000, AK_VERSION / 100 % 100,
             AK_VERSION % 100);
    for (int k = 0; k < schedule->device_count; k++) {
        task_device *device = &schedule->devices[k];
        tunedb_device identity = workbench_identity(device->handle);
        if (!tunedb_begin_run(session->database, &identity, version, &device->run))
            return session_break(session, tunedb_error());
        progress_say(&session->progress, "Tuning %s (%s)", device->id, identity.name);
    }
    return true;
}

static void review_old_choices(tuning_schedule *schedule, tuning_session *session) {
    int count = 0;
    FOR_EACH_TASK(task, schedule) {
        if (task->has_old_choice && !session_is_over(session)) task_challenge_stored(session, task);
        count += task_visits_left(task) > 0;
    }
    if (count)
        progress_say(&session->progress,
                     "First confirming or dropping the choices that an earlier version stored: %d",
                     count);
    settle(schedule, session);
}

static bool is_tuned(tuning_session *session, const tuning_task *task) {
    json_t *history = tunedb_history(session->database, &task->device->run, &task->key);
    if (!history) session_break(session, tunedb_error());
    bool tuned = verdict_is_current(json_object_get(history, "tuning"));
    json_decref(history);
    return tuned;
}

/* Problems that have no verdict yet come first, so that a second run reaches what the first did
 * not. Time that is left over goes round again. */
void budget_spend(tuning_schedule *schedule, tuning_session *session) {
    if (!begin_runs(schedule, session)) return;
    FOR_EACH_TASK(task, schedule) {
        task->due = !task->finished && (session->settings.fresh || !is_tuned(session, task));
    }
    review_old_choices(schedule, session);
    run_round(schedule, session);
    do {
        FOR_EACH_TASK(task, schedule) task->due = !task->finished;
    } while (run_round(schedule, session));
    settle(schedule, session);
}
