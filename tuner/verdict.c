/* The confirmed points come first, and then the default, so that Auto never reaches the rest: the
 * other variants' best settings, for calls that name those. */
#include "verdict.h"

#include "summary.h"

/* Nothing confirms the best settings of a variant that lost, so they need a clear lead. */
static const double CLEAR_LEAD = 1.1;

json_t *verdict_winner(const json_t *tuning) {
    return json_array_get(json_object_get(tuning, "choices"), 0);
}

bool verdict_has_todays_kernels(const json_t *tuning) {
    json_auto_t *today = workbench_seal(verdict_winner(tuning));
    return json_equal(today, json_object_get(tuning, "seal"));
}

bool verdict_is_current(const json_t *tuning) {
    return member_number(tuning, "visits") > 0 && verdict_has_todays_kernels(tuning);
}

bool verdict_keeps_default(const json_t *tuning) {
    return !strcmp(member_text(verdict_winner(tuning), "algorithm"),
                   member_text(tuning, "default_algorithm"));
}

json_t *verdict_find(const json_t *choices, const char *variant) {
    for (size_t k = 0; k < json_array_size(choices); k++)
        if (space_is_named(member_text(json_array_get(choices, k), "algorithm"), variant))
            return json_array_get(choices, k);
    return NULL;
}

static json_t *old_tuning(const task_work *work) {
    return json_object_get(work->history, "tuning");
}

static json_t *describe_choice(task_work *work, int point, double seconds) {
    json_t *candidate = client_candidate(work, point);
    return json_pack("{sO ss sO sO sf}", "algorithm", json_object_get(candidate, "algorithm"),
                     "variant_hash", space_variant_of(&work->space, point)->hash, "source_hash",
                     json_object_get(candidate, "source_hash"), "reproducible",
                     json_object_get(candidate, "reproducible"), "seconds", seconds);
}

/* A variant that this search has not timed keeps what was stored. `scale` turns scores into the
 * verdict's times. */
static json_t *describe_variant(task_work *work, const space_variant *variant, double scale) {
    const search_state *search = &work->search;
    int best = search_best(search, variant), usual = variant->default_point;
    if (best == NO_POINT) {
        json_t *old = verdict_find(json_object_get(old_tuning(work), "choices"), variant->name);
        int point = space_find(search->space, member_text(old, "algorithm"));
        bool holds = point != NO_POINT && search->points[point].state != POINT_FAILED &&
                     member_is(old, "variant_hash", variant->hash);
        return holds ? json_incref(old) : NULL;
    }
    if (search_is_timed(search, usual) &&
        search->points[usual].score < CLEAR_LEAD * search->points[best].score)
        best = usual;
    return describe_choice(work, best, scale * search->points[best].score);
}

static void add_other_variants(task_work *work, double scale, json_t *choices) {
    const search_space *space = &work->space;
    size_t first = json_array_size(choices);
    for (const space_variant *variant = space->variants;
         variant < space->variants + space->variant_count; variant++) {
        if (verdict_find(choices, variant->name)) continue;
        json_t *choice = describe_variant(work, variant, scale);
        size_t place = first;
        while (place < json_array_size(choices) &&
               member_number(json_array_get(choices, place), "seconds") <
                   member_number(choice, "seconds"))
            place++;
        if (choice) json_array_insert_new(choices, place, choice);
    }
}

static json_t *positive(double number) {
    return number > 0 ? json_real(number) : NULL;
}

static bool has_default(const search_state *search) {
    int untuned = search->space->default_point;
    return untuned != NO_POINT && search->points[untuned].state != POINT_FAILED;
}

/* Then a verdict has the times of the latest visit, and otherwise those of the search. */
static bool was_visited(const task_work *work) {
    return has_default(&work->search) && work->confirmation.default_seconds > 0;
}

static yardstick_times yardsticks_of(const task_work *work) {
    return was_visited(work) ? work->confirmation.yardsticks : work->search.yardsticks;
}

static json_t *describe_tuning(task_work *work, bool is_settled) {
    const confirmation *trial = &work->confirmation;
    const search_state *search = &work->search;
    int untuned = search->space->default_point;
    double score = has_default(search) ? search->points[untuned].score : 0;
    double seconds = was_visited(work) ? trial->default_seconds : score;

    const challenger *ranked[CONFIRM_MOST_CHALLENGERS];
    int confirmed = confirm_rank(trial, ranked);
    json_t *choices = json_array();
    for (int k = 0; k < confirmed; k++)
        json_array_append_new(
            choices, describe_choice(work, ranked[k]->point, seconds / ranked[k]->gain.median));
    if (seconds > 0) json_array_append_new(choices, describe_choice(work, untuned, seconds));
    add_other_variants(work, score > 0 ? seconds / score : 1, choices);

    // clang-format off
    return json_pack("{so sO sI so* ss so* si so* so* so so}",
        "label", tunedb_text(work->task->label),
        "call", work->task->note,
        "bytes", (json_int_t)work->task->bytes,
        "copy_seconds", positive(yardsticks_of(work).copy),
        "default_algorithm",
            untuned == NO_POINT ? "" : member_text(client_candidate(work, untuned), "algorithm"),
        "default_seconds", positive(seconds),
        "visits", is_settled ? 1 + trial->visits : 0,
        "gain_low", positive(confirmed ? ranked[0]->gain.low : 0),
        "gain_high", positive(confirmed ? ranked[0]->gain.high : 0),
        "seal", workbench_seal(json_array_get(choices, 0)),
        "choices", choices);
    // clang-format on
}

static void store_read(const task_work *work) {
    double seconds = task_limit_seconds(work->task, yardsticks_of(work));
    if (!work->search.times_read || seconds <= 0) return;
    json_auto_t *read = json_pack("{ss}", "algorithm", limit_name(LIMIT_READ));
    client_store(work, LIMIT_STAGE, read, "ok", NULL, seconds, 0);
}

static void announce(const task_work *work, json_t *tuning) {
    const tuning_task *task = work->task;
    double seconds = member_number(verdict_winner(tuning), "seconds");
    char outcome[64] = "the default does not work";
    if (verdict_keeps_default(tuning))
        snprintf(outcome, sizeof outcome, "the default stays");
    else if (json_object_get(tuning, "default_seconds"))
        snprintf(outcome, sizeof outcome, "%.2fx the default",
                 member_number(tuning, "default_seconds") / seconds);
    if (seconds > 0)
        session_say(work->session, "%s %s: %.1f GB/s, %s, after %.0f s", task->device->id,
                    task->label, (double)task->bytes / seconds / 1e9, outcome,
                    measure_now() - work->session->started);
}

void verdict_store(task_work *work, verdict_kind kind) {
    const search_state *search = &work->search;
    tuning_task *task = work->task;
    if (kind == VERDICT_UNSETTLED && (search->incumbent != search->space->default_point ||
                                      task->is_settled || verdict_is_current(old_tuning(work))))
        return;
    json_auto_t *tuning = describe_tuning(work, kind != VERDICT_UNSETTLED);
    /* If every point failed, there is a verdict only in that an old choice has to go. */
    if (!verdict_winner(tuning) && !(old_tuning(work) && search->settled)) return;
    store_read(work);
    if (!tunedb_set_tuning(work->session->database, &task->device->run, &task->key, tuning))
        session_break(work->session, tunedb_error());
    if (kind == VERDICT_NEW) announce(work, tuning);
    task->is_settled |= kind != VERDICT_UNSETTLED;
}

/* ---- Recalling ---------------------------------------------------------- */

/* A stored row counts only if it is about the very kernels that its algorithm stands for today. */

static int point_of_row(task_work *work, json_t *row) {
    int point = space_find(&work->space, member_text(row, "algorithm"));
    if (point == NO_POINT) return NO_POINT;
    json_t *candidate = client_candidate(work, point);
    bool same =
        json_equal(json_object_get(candidate, "source_hash"), json_object_get(row, "source_hash"));
    return same ? point : NO_POINT;
}

static bool is_usable(const task_work *work, json_t *row) {
    return json_integer_value(json_object_get(row, "bytes")) == work->task->bytes &&
           !work->session->settings.fresh;
}

/* Returns the run of the last final; NULL if there is none, or a point has been tried since. */
static const char *enter_measurements(task_work *work) {
    const char *final_run = NULL;
    FOR_EACH_ITEM(row, json_object_get(work->history, "measurements")) {
        int point = is_usable(work, row) ? point_of_row(work, row) : NO_POINT;
        if (point == NO_POINT) continue;
        double seconds = member_number(row, "seconds");
        bool final = member_is(row, "stage", "final");
        if (final && !final_run && seconds > 0) search_rescale(&work->search, point, seconds);
        search_enter(&work->search, point, seconds);
        client_mark_tried(work, point);
        final_run = final ? member_text(row, "run") : NULL;
    }
    return final_run;
}

bool verdict_recall(task_work *work) {
    const search_state *search = &work->search;
    json_t *tuning = old_tuning(work), *choices = json_object_get(tuning, "choices");
    const char *final_run = enter_measurements(work);
    int winner = point_of_row(work, verdict_winner(tuning));
    if (!final_run || strcmp(member_text(tuning, "run"), final_run) < 0 ||
        !is_usable(work, tuning) || !verdict_is_current(tuning) || winner == NO_POINT ||
        search->points[winner].state == POINT_FAILED)
        return false;
    for (int k = 0; k < search->space->variant_count; k++) {
        const space_variant *variant = &search->space->variants[k];
        if (search_best(search, variant) != NO_POINT && !verdict_find(choices, variant->name))
            return false;
    }
    return true;
}
