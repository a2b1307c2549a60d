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
    json_t *today = workbench_seal(verdict_winner(tuning));
    bool same = json_equal(today, json_object_get(tuning, "seal"));
    json_decref(today);
    return same;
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

static json_t *describe_choice(client_state *client, int point, double seconds) {
    json_t *candidate = client_candidate(client, point);
    return json_pack("{sO ss sO sO sf}", "algorithm", json_object_get(candidate, "algorithm"),
                     "variant_hash", space_variant_of(client->search->space, point)->hash,
                     "source_hash", json_object_get(candidate, "source_hash"), "reproducible",
                     json_object_get(candidate, "reproducible"), "seconds", seconds);
}

/* A variant that this search has not timed keeps what was stored. `scale` turns scores into the
 * verdict's times. */
static json_t *describe_variant(client_state *client, const space_variant *variant, double scale,
                                json_t *old_choices) {
    const search_state *search = client->search;
    int best = search_best(search, variant), usual = variant->default_point;
    if (best == NO_POINT) {
        json_t *old = verdict_find(old_choices, variant->name);
        int point = space_find(search->space, member_text(old, "algorithm"));
        bool holds = point != NO_POINT && search->points[point].state != POINT_FAILED &&
                     member_is(old, "variant_hash", variant->hash);
        return holds ? json_incref(old) : NULL;
    }
    if (search_is_timed(search, usual) &&
        search->points[usual].score < CLEAR_LEAD * search->points[best].score)
        best = usual;
    return describe_choice(client, best, scale * search->points[best].score);
}

static bool add_other_variants(client_state *client, double scale, json_t *old_choices,
                               json_t *choices) {
    const search_space *space = client->search->space;
    size_t first = json_array_size(choices);
    for (const space_variant *variant = space->variants;
         variant < space->variants + space->variant_count; variant++) {
        if (verdict_find(choices, variant->name)) continue;
        json_t *choice = describe_variant(client, variant, scale, old_choices);
        size_t place = first;
        while (place < json_array_size(choices) &&
               member_number(json_array_get(choices, place), "seconds") <
                   member_number(choice, "seconds"))
            place++;
        if (choice && json_array_insert_new(choices, place, choice)) return false;
    }
    return true;
}

static json_t *positive(double number) {
    return number > 0 ? json_real(number) : NULL;
}

static bool has_default(const search_state *search) {
    int untuned = search->space->default_point;
    return untuned != NO_POINT && search->points[untuned].state != POINT_FAILED;
}

/* Then a verdict has the times of the latest visit, and otherwise those of the search. */
static bool was_visited(const search_state *search, const confirmation *trial) {
    return has_default(search) && trial->default_seconds > 0;
}

static yardstick_times yardsticks_of(const search_state *search, const confirmation *trial) {
    return was_visited(search, trial) ? trial->yardsticks : search->yardsticks;
}

static json_t *describe_tuning(client_state *client, const confirmation *trial, json_t *old_choices,
                               bool is_settled) {
    const search_state *search = client->search;
    int untuned = search->space->default_point;
    double score = has_default(search) ? search->points[untuned].score : 0;
    double seconds = was_visited(search, trial) ? trial->default_seconds : score;

    const challenger *ranked[CONFIRM_MOST_CHALLENGERS];
    int confirmed = confirm_rank(trial, ranked);
    json_t *choices = json_array();
    bool ok = true;
    for (int k = 0; k < confirmed; k++)
        ok &= !json_array_append_new(
            choices, describe_choice(client, ranked[k]->point, seconds / ranked[k]->gain.median));
    if (seconds > 0)
        ok &= !json_array_append_new(choices, describe_choice(client, untuned, seconds));
    ok &= add_other_variants(client, score > 0 ? seconds / score : 1, old_choices, choices);

    // clang-format off
    json_t *tuning = !ok ? NULL : json_pack("{so sO sI so* ss so* si so* so* so sO}",
        "label", tunedb_text(client->task->label),
        "call", client->task->note,
        "bytes", (json_int_t)client->task->bytes,
        "copy_seconds", positive(yardsticks_of(search, trial).copy),
        "default_algorithm",
            untuned == NO_POINT ? "" : member_text(client_candidate(client, untuned), "algorithm"),
        "default_seconds", positive(seconds),
        "visits", is_settled ? 1 + trial->visits : 0,
        "gain_low", positive(confirmed ? ranked[0]->gain.low : 0),
        "gain_high", positive(confirmed ? ranked[0]->gain.high : 0),
        "seal", workbench_seal(json_array_get(choices, 0)),
        "choices", choices);
    // clang-format on
    json_decref(choices);
    return tuning;
}

static bool store_read(const client_state *client, const confirmation *trial) {
    const tuning_task *task = client->task;
    double seconds = task_limit_seconds(task, yardsticks_of(client->search, trial));
    if (!client->search->times_read || seconds <= 0) return true;
    json_t *row =
        json_pack("{ss ss ss sI ss sf si}", "stage", LIMIT_STAGE, "algorithm",
                  limit_name(LIMIT_READ), "source_hash", "", "bytes", (json_int_t)task->bytes,
                  "status", "ok", "seconds", seconds, "samples", 0);
    bool ok =
        tunedb_add_measurement(client->session->database, &task->device->run, &task->key, row);
    json_decref(row);
    return ok;
}

static void announce(const client_state *client, json_t *tuning) {
    const tuning_task *task = client->task;
    double seconds = member_number(verdict_winner(tuning), "seconds");
    char outcome[64] = "the default does not work";
    if (verdict_keeps_default(tuning))
        snprintf(outcome, sizeof outcome, "the default stays");
    else if (json_object_get(tuning, "default_seconds"))
        snprintf(outcome, sizeof outcome, "%.2fx the default",
                 member_number(tuning, "default_seconds") / seconds);
    if (seconds > 0)
        session_say(client->session, "%s %s: %.1f GB/s, %s, after %.0f s", task->device->id,
                    task->label, (double)task->bytes / seconds / 1e9, outcome,
                    measure_now() - client->session->started);
}

void verdict_store(client_state *client, const confirmation *trial, json_t *history,
                   verdict_kind kind) {
    const search_state *search = client->search;
    tuning_task *task = client->task;
    json_t *old = json_object_get(history, "tuning");
    if (kind == VERDICT_UNSETTLED && (search->incumbent != search->space->default_point ||
                                      task->is_settled || verdict_is_current(old)))
        return;
    json_t *tuning =
        describe_tuning(client, trial, json_object_get(old, "choices"), kind != VERDICT_UNSETTLED);
    /* If every point failed, there is a verdict only in that an old choice has to go. */
    if (tuning && !verdict_winner(tuning) && !(old && search->settled)) {
        json_decref(tuning);
        return;
    }
    if (!store_read(client, trial) ||
        !tunedb_set_tuning(client->session->database, &task->device->run, &task->key, tuning))
        session_break(client->session, tunedb_error());
    else if (kind == VERDICT_NEW)
        announce(client, tuning);
    task->is_settled |= kind != VERDICT_UNSETTLED;
    json_decref(tuning);
}

/* ---- Recalling ---------------------------------------------------------- */

/* A stored row counts only if it is about the very kernels that its algorithm stands for today. */

static int point_of_row(client_state *client, search_state *search, json_t *row) {
    int point = space_find(search->space, member_text(row, "algorithm"));
    if (point == NO_POINT) return NO_POINT;
    json_t *candidate = client_candidate(client, point);
    bool same =
        json_equal(json_object_get(candidate, "source_hash"), json_object_get(row, "source_hash"));
    return same ? point : NO_POINT;
}

static bool is_usable(const client_state *client, json_t *row) {
    return json_integer_value(json_object_get(row, "bytes")) == client->task->bytes &&
           !client->session->settings.fresh;
}

/* Returns the run of the last final; NULL if there is none, or a point has been tried since. */
static const char *enter_measurements(client_state *client, search_state *search, json_t *rows) {
    const char *final_run = NULL;
    size_t k;
    json_t *row;
    json_array_foreach(rows, k, row) {
        int point = is_usable(client, row) ? point_of_row(client, search, row) : NO_POINT;
        if (point == NO_POINT) continue;
        double seconds = member_number(row, "seconds");
        bool final = member_is(row, "stage", "final");
        if (final && !final_run && seconds > 0) search_rescale(search, point, seconds);
        search_enter(search, point, seconds);
        client_mark_tried(client, point);
        final_run = final ? member_text(row, "run") : NULL;
    }
    return final_run;
}

bool verdict_recall(client_state *client, search_state *search, json_t *history) {
    json_t *tuning = json_object_get(history, "tuning");
    json_t *choices = json_object_get(tuning, "choices");
    const char *final_run =
        enter_measurements(client, search, json_object_get(history, "measurements"));
    int winner = point_of_row(client, search, json_array_get(choices, 0));
    if (!final_run || strcmp(member_text(tuning, "run"), final_run) < 0 ||
        !is_usable(client, tuning) || !verdict_is_current(tuning) || winner == NO_POINT ||
        search->points[winner].state == POINT_FAILED)
        return false;
    for (int k = 0; k < search->space->variant_count; k++) {
        const space_variant *variant = &search->space->variants[k];
        if (search_best(search, variant) != NO_POINT && !verdict_find(choices, variant->name))
            return false;
    }
    return true;
}
