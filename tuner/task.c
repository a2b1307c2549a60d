/* Tunes one problem: sets up its space, recalls earlier runs, searches, and has what it finds
 * confirmed. */
#include "task.h"

#include "candidate.h"
#include "cli/console.h"
#include "summary.h"
#include "verdict.h"
#include "verify/float_rules.h"

#include <math.h>
#include <stdlib.h>

static const double DOUBTFUL_LAG = 3;
enum { MOST_HANGS = 2, LAG_KEY_SIZE = 256 };

json_t *task_history(tuning_session *session, const tuning_task *task) {
    json_t *history = tunedb_history(session->database, &task->device->run, &task->key);
    if (!history) session_break(session, tunedb_error());
    return history;
}

bool task_abandon(task_work *work, const char *reason) {
    tuning_task *task = work->task;
    session_say(work->session, "%s %s cannot be tuned: %s", task->device->id, task->label, reason);
    task->finished = work->abandoned = true;
    return false;
}

/* ---- The space ---------------------------------------------------------- */

/* Parses the task's call for this device, and adds the variants that run there. */
static bool add_variants(task_work *work, ak_device *device, owned_call *parsed, json_t *variants) {
    json_auto_t *known = NULL;
    if (!workload_parse(work->task->note, device, parsed))
        return task_abandon(work, tunedb_error());
    if (workbench_variants(&parsed->call, &known)) return task_abandon(work, ak_error());
    FOR_EACH_ITEM(variant, known) {
        if (!member_lists(variant, "backends", ak_device_get(device, "backend"))) continue;
        json_array_append(variants, variant);
        if (parsed != &work->compiled) continue;
        json_object_del(variant, "fallback");
        json_object_set_new(variant, "borrowed", json_true());
    }
    return true;
}

/* Auto never takes a float sum or product whose rounding varies, so only a name asks for that. */
static bool is_asked_for(const session_settings *settings, const tuning_task *task,
                         const space_variant *variant) {
    const call_arguments *call = &task->work->parsed.call;
    bool suits_auto =
        variant->reproducible || call->operation != AK_SCAN || !float_rules_govern(call);
    for (int k = 0; k < settings->variant_count; k++) {
        const char *asked = settings->variants[k];
        if (asked ? space_is_named(asked, variant->name) : suits_auto) return true;
    }
    return suits_auto && !settings->variant_count;
}

/* Problems count as similar within a factor of 256 in size. */
static const char *lag_key(const tuning_task *task, const space_variant *variant,
                           char key[LAG_KEY_SIZE]) {
    snprintf(key, LAG_KEY_SIZE, "%s %s %d %d %s", task->key.operation, task->key.layout,
             task->key.length_class / 8, task->key.slices_class / 8, variant->name);
    return key;
}

static void apply_experience(const tuning_session *session, const tuning_task *task,
                             search_space *space) {
    for (space_variant *variant = space->variants; variant < space->variants + space->variant_count;
         variant++) {
        char key[LAG_KEY_SIZE];
        json_t *lag = json_object_get(task->device->lags, lag_key(task, variant, key));
        json_t *hangs = json_object_get(task->device->hangs, variant->name);
        variant->doubted = json_number_value(lag) > DOUBTFUL_LAG;
        variant->left_out = !is_asked_for(&session->settings, task, variant) ||
                            json_integer_value(hangs) >= MOST_HANGS;
    }
}

static void note_experience(const tuning_task *task, const search_state *search) {
    for (int k = 0; k < search->space->variant_count; k++) {
        const space_variant *variant = &search->space->variants[k];
        char key[LAG_KEY_SIZE];
        int best = search_best(search, variant);
        if (best == NO_POINT) continue;
        double lag = search->points[best].score / search->points[search_best(search, NULL)].score;
        json_object_set_new(task->device->lags, lag_key(task, variant, key), json_real(lag));
    }
}

static bool begin_search(task_work *work) {
    const task_device *device = work->task->device;
    search_space *space = &work->space;
    json_auto_t *variants = json_array();
    if (!add_variants(work, device->handle, &work->parsed, variants) ||
        (device->compiler && !add_variants(work, device->compiler, &work->compiled, variants)))
        return false;
    ak_status status;
    json_auto_t *present = candidate_describe(&work->parsed.call, NULL, "", &status);
    const char *algorithm = member_text(present, "algorithm");
    const char *failure = present ? space_init(space, variants, algorithm) : ak_error();
    if (!failure && !space->variant_count)
        failure = "it would run on an OpenCL CPU device; tune that one";
    if (failure) return task_abandon(work, failure);
    if (!search_init(&work->search, space, client_rig(work), space_find(space, algorithm),
                     work->session->settings.seed))
        session_break(work->session, "out of memory");
    work->search.times_read = limit_kind_of(work->task->key.operation) == LIMIT_READ;
    work->is_decided = verdict_recall(work);
    return true;
}

void task_release(tuning_task *task) {
    task_work *work = task->work;
    if (!work) return;
    search_release(&work->search);
    space_release(&work->space);
    json_decref(work->candidates);
    json_decref(work->tried);
    json_decref(work->history);
    free(work);
    task->work = NULL;
}

/* Turns the session to the task. NULL if it cannot be tuned. */
static task_work *take_up(tuning_session *session, tuning_task *task) {
    snprintf(session->progress.subject, sizeof session->progress.subject, "%s %s", task->device->id,
             task->label);
    session->progress.best[0] = '\0';
    session->loaded = NULL; /* Where arrays lie affects their speed, so each visit has new ones. */
    if (task->work) return task->work;
    task->work = console_allocated(malloc(sizeof *task->work));
    *task->work = (task_work){session, task, .history = task_history(session, task),
                              .candidates = json_object(), .tried = json_object()};
    if (!begin_search(task->work)) task_release(task);
    return task->work;
}

/* ---- Visits ------------------------------------------------------------- */

int task_visits_left(const tuning_task *task) {
    bool can_go_on = task->work && !task->work->search.stopped;
    return can_go_on ? confirm_visits_left(&task->work->confirmation) : 0;
}

static double timing_seconds(const tuning_session *session) {
    return fmin(0.25, session->settings.budget / 40);
}

static double score_of(const search_state *search, int point) {
    return search_is_timed(search, point) ? search->points[point].score : 0;
}

/* A visit makes new arrays, and has its rounds however slow the calls are. */
double task_visit_seconds(const tuning_session *session, const tuning_task *task) {
    const search_state *search = task->work ? &task->work->search : NULL;
    double round = search ? score_of(search, search->space->default_point) +
                                score_of(search, search_best(search, NULL))
                          : 0;
    return fmax(timing_seconds(session), (TIMING_FEWEST_ROUNDS + 1) * round) +
           (double)task->bytes / 500e6;
}

double task_visit_spacing(const tuning_session *session) {
    double elapsed = measure_now() - session->started, budget = session->settings.budget;
    return fmin(2, isinf(budget) ? elapsed / 10 : budget / 60);
}

/* A confirmed choice goes on being visited while the run lasts anyway, for a small share of the
 * time. */
static void plan_next_visit(const tuning_session *session, tuning_task *task) {
    const challenger *ranked[CONFIRM_MOST_CHALLENGERS];
    double wait = task_visit_spacing(session);
    if (!task_visits_left(task)) {
        bool is_wanted =
            confirm_rank(&task->work->confirmation, ranked) && !task->work->search.stopped;
        wait = is_wanted
                   ? (wait + 8 * task_visit_seconds(session, task)) * sqrt(ranked[0]->fresh_visits)
                   : INFINITY;
    }
    task->next_visit = measure_now() + wait;
}

void task_visit(tuning_session *session, tuning_task *task) {
    task_work *work = take_up(session, task);
    bool was_open = task_visits_left(task);
    visit_outcome outcome =
        confirm_visit(&work->confirmation, &work->search, timing_seconds(session));
    session->drifted += outcome == VISIT_DRIFTED;
    plan_next_visit(session, task);
    if (outcome == VISIT_BUSY || work->search.stopped || task_visits_left(task)) return;
    verdict_store(work, was_open ? VERDICT_NEW : VERDICT_REVISED);
}

void task_challenge_stored(tuning_session *session, tuning_task *task) {
    task_work *work = take_up(session, task);
    json_t *tuning = work ? json_object_get(work->history, "tuning") : NULL;
    if (!work || work->space.default_point == NO_POINT || verdict_is_current(tuning)) return;
    confirm_add(&work->confirmation, &work->search, work->search.incumbent);
    /* A winner whose rounding varies serves other calls than the one that was tuned. */
    int winner = space_find(&work->space, member_text(verdict_winner(tuning), "algorithm"));
    if (winner != NO_POINT && client_candidate(work, winner))
        confirm_add(&work->confirmation, &work->search, winner);
    if (task_visits_left(task)) task->next_visit = measure_now();
}

/* ---- The first look ----------------------------------------------------- */

/* A GPU reads no slower than it copies, whatever its untuned reduction does. */
double task_limit_seconds(const tuning_task *task, yardstick_times yardsticks) {
    switch (limit_kind_of(task->key.operation)) {
    case LIMIT_COPY: return yardsticks.copy;
    case LIMIT_READ:
        return task->device->is_cpu ? yardsticks.read : fmin(yardsticks.read, yardsticks.copy);
    default: return 0;
    }
}

/* Whoever names algorithms, or has written one, wants them timed even where little is to gain. */
static bool can_be_left(const tuning_session *session, const tuning_task *task) {
    const char *folder = ak_device_get(task->device->handle, "variants");
    bool has_own = task->device->handle && folder && *folder;
    return task->share >= LIMIT_REACHED && !session->settings.exhaustive &&
           !session->settings.variant_count && !has_own;
}

void task_recall(tuning_session *session, tuning_task *task) {
    json_auto_t *history = task_history(session, task);
    json_t *tuning = json_object_get(history, "tuning");
    json_t *winner = verdict_winner(tuning);
    if (winner && verdict_has_todays_kernels(tuning) && !session->settings.fresh) {
        task->share = limit_seconds(history) / member_number(winner, "seconds");
        task->was_tuned = verdict_is_current(tuning);
        task->was_seen = task->was_tuned || task->share < LIMIT_REACHED;
        task->finished |= task->was_tuned && can_be_left(session, task);
    }
}

void task_look(tuning_session *session, tuning_task *task) {
    task->was_seen = true;
    task_work *work = take_up(session, task);
    if (!work) return;
    search_state *search = &work->search;
    int present = search_look(search);
    task->finished = work->abandoned;
    if (present == NO_POINT) return;
    task->share = task_limit_seconds(task, search->yardsticks) / search->points[present].score;
    task->finished = !search->was_disturbed && can_be_left(session, task);
    if (task->finished && search_is_timed(search, work->space.default_point)) {
        confirm_add(&work->confirmation, search, present);
        plan_next_visit(session, task);
    }
    if (!task_visits_left(task))
        verdict_store(work, task->finished ? VERDICT_NEW : VERDICT_UNSETTLED);
}

/* ---- Exploring ---------------------------------------------------------- */

/* A quarter of the time, or up to half if there is little. */
static double time_for_final(double seconds) {
    return fmax(seconds / 4, fmin(seconds / 2, 0.3));
}

static void challenge_default(tuning_session *session, tuning_task *task) {
    task_work *work = task->work;
    search_state *search = &work->search;
    int untuned = work->space.default_point;
    if (search_is_timed(search, untuned)) {
        if (search_is_timed(search, search->incumbent))
            confirm_add(&work->confirmation, search, search->incumbent);
        for (int k = 0; k < 2; k++) confirm_add(&work->confirmation, search, search->nominees[k]);
    } else if (untuned != NO_POINT && search_is_open(search, untuned)) {
        return;
    }
    plan_next_visit(session, task);
    bool is_settled = !confirm_visits_left(&work->confirmation) && search->had_final &&
                      (search->settled || (search->tried_count > 2 && !search->was_disturbed));
    verdict_store(work, is_settled || !search_is_timed(search, untuned) ? VERDICT_NEW
                                                                        : VERDICT_UNSETTLED);
}

void task_explore(tuning_session *session, tuning_task *task, double until) {
    task_work *work = take_up(session, task);
    if (!work) return;
    search_state *search = &work->search;
    int tried = search->tried_count;
    apply_experience(session, task, &work->space);
    search->was_disturbed = false;
    search_explore(search, isinf(until) ? until : until - time_for_final(until - measure_now()),
                   session->settings.exhaustive);
    bool is_idle = search->tried_count == tried;
    task->finished =
        search->settled || work->abandoned || (is_idle && task->turns && !search->was_disturbed);
    task->turns++;
    if (work->is_decided && is_idle) return;

    search_decide(search, until);
    work->is_decided = search->had_final;
    task->finished &= search->had_final || !search->was_disturbed;
    if (session->interrupted || work->abandoned) return;
    note_experience(task, search);
    challenge_default(session, task);
}
