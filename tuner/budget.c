/* A look at each task tells how far it is from its limit. Those with something to gain then take
 * turns at exploring. The visits that confirm what they find come between those turns, and time is
 * kept back for them. */
#include "schedule.h"
#include "summary.h"

#include <math.h>

/* The most that looks take of the time that is left, and that visits to choices which are confirmed
 * already take of the time so far. */
static const double LOOKING = 0.4, REVISITING = 0.1;

/* What is assumed of a problem that has no limit, or whose default does not work. */
static const double UNKNOWN_SHARE = 0.5;

/* ---- Visits ------------------------------------------------------------- */

static bool can_revisit(const tuning_session *session, const tuning_task *task) {
    return session_time_left(session) > 2 * task_visit_seconds(session, task) &&
           session->revisiting_seconds < REVISITING * (measure_now() - session->started);
}

static void pay_due_visits(tuning_schedule *schedule, tuning_session *session) {
    FOR_EACH_TASK(task, schedule) {
        bool is_needed = task_visits_left(task);
        double start = measure_now();
        if (task->next_visit > start || !(is_needed || can_revisit(session, task)) ||
            session_is_over(session))
            continue;
        task_visit(session, task);
        if (!is_needed) session->revisiting_seconds += measure_now() - start;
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

static double time_beyond_visits(const tuning_schedule *schedule, const tuning_session *session) {
    double left = session_time_left(session);
    FOR_EACH_TASK(task, schedule) {
        left -= task_visits_left(task) * task_visit_seconds(session, task);
    }
    return left;
}

/* ---- Looking ------------------------------------------------------------ */

/* Roughly what it takes to make a task's arrays and try one candidate. */
static double entry_cost(const tuning_task *task) {
    return 0.1 + (double)task->bytes / 200e6;
}

/* Goes on with the tasks that have not been seen, in their order. Returns whether any had a look.
 */
static bool look_around(tuning_schedule *schedule, tuning_session *session) {
    double until = measure_now() + LOOKING * time_beyond_visits(schedule, session);
    bool any = false;
    FOR_EACH_TASK(task, schedule) {
        if (task->was_seen || task->finished) continue;
        pay_due_visits(schedule, session);
        if (session_is_over(session) || (any && measure_now() >= until)) break;
        if (session->budget_binds && time_beyond_visits(schedule, session) < entry_cost(task))
            continue;
        task_look(session, task);
        any = session->budget_binds = true;
    }
    return any;
}

/* ---- Exploring ---------------------------------------------------------- */

/* Each halving of its share of the limit adds as much. */
static double claim_of(const tuning_task *task) {
    return task->weight * -log(task->share > 0 ? fmin(task->share, LIMIT_REACHED) : UNKNOWN_SHARE);
}

/* What is left for exploring, if the task is to be confirmed in time along with the others. Putting
 * its finalist's settings back takes about as long as one more visit. */
static double time_to_explore(const tuning_schedule *schedule, const tuning_session *session,
                              const tuning_task *task) {
    return time_beyond_visits(schedule, session) -
           (CONFIRM_WINS + 2) * (task_visit_seconds(session, task) + task_visit_spacing(session));
}

static double portion_of(const tuning_schedule *schedule, const tuning_task *task, double seconds) {
    double claims = 0;
    FOR_EACH_TASK(other, schedule) claims += other->due ? claim_of(other) : 0;
    return fmin(seconds, fmax(task->least_seconds, seconds * claim_of(task) / claims));
}

/* Returns whether there was time for it. If no budget would see a choice confirmed, one turn's
 * measurements still serve the next run. */
static bool give_turn(tuning_schedule *schedule, tuning_session *session, tuning_task *task) {
    pay_due_visits(schedule, session);
    double seconds = time_to_explore(schedule, session, task);
    int turns = 0, finished = 0;
    FOR_EACH_TASK(other, schedule) {
        turns += other->turns;
        finished += other->finished;
    }
    if (!turns) seconds = fmax(seconds, session_time_left(session) / 2);
    if (session_is_over(session) || (turns && seconds < entry_cost(task))) return false;
    session->progress.fraction = (double)finished / schedule->task_count;
    task_explore(session, task, measure_now() + portion_of(schedule, task, seconds));
    return session->budget_binds = true;
}

static tuning_task *most_deserving(tuning_schedule *schedule) {
    tuning_task *found = NULL;
    FOR_EACH_TASK(task, schedule) {
        if (task->due && (!found || claim_of(task) > claim_of(found))) found = task;
    }
    return found;
}

/* Gives a turn to each task that is unfinished, or only to those that are new to the search.
 * Returns whether any had one. */
static bool run_round(tuning_schedule *schedule, tuning_session *session, bool only_new) {
    FOR_EACH_TASK(task, schedule) {
        task->due =
            task->was_seen && !task->finished && !(only_new && (task->turns || task->was_tuned));
    }
    bool any = false;
    for (tuning_task *task; (task = most_deserving(schedule)); task->due = false)
        any |= give_turn(schedule, session, task);
    return any;
}

/* ---- The whole run ------------------------------------------------------ */

static void begin_runs(tuning_schedule *schedule, tuning_session *session) {
    char version[40];
    snprintf(version, sizeof version, "%d.%d.%d", AK_VERSION / 10000, AK_VERSION / 100 % 100,
             AK_VERSION % 100);
    for (int k = 0; k < schedule->device_count; k++) {
        task_device *device = &schedule->devices[k];
        tunedb_device identity = workbench_identity(device->handle);
        if (!tunedb_begin_run(session->database, &identity, version, &device->run))
            session_break(session, tunedb_error());
        session_say(session, "Tuning %s (%s)", device->id, identity.name);
    }
}

static void review_old_choices(tuning_schedule *schedule, tuning_session *session) {
    int count = 0;
    FOR_EACH_TASK(task, schedule) {
        if (task->has_old_choice && !session_is_over(session)) task_challenge_stored(session, task);
        count += task_visits_left(task) > 0;
    }
    if (count)
        session_say(session,
                    "First confirming or dropping the choices that an earlier version stored: %d",
                    count);
    settle(schedule, session);
}

/* Problems that have no verdict yet come first, so that a second run reaches what the first did
 * not. Time that is left over goes round again. */
void budget_spend(tuning_schedule *schedule, tuning_session *session) {
    begin_runs(schedule, session);
    FOR_EACH_TASK(task, schedule) task_recall(session, task);
    review_old_choices(schedule, session);
    for (bool has_looked = true; has_looked;) {
        has_looked = look_around(schedule, session);
        run_round(schedule, session, true);
    }
    while (run_round(schedule, session, false)) continue;
    settle(schedule, session);
}
