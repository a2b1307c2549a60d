/* Tunes one problem: sets up its space, recalls earlier runs, searches, and stores the choices. */
#include "task.h"

#include "candidate.h"
#include "member.h"
#include "worker/client.h"

#include <math.h>
#include <string.h>

static const double DOUBTFUL_LAG = 3;
enum { MOST_HANGS = 2, LAG_KEY_SIZE = 256 };

static bool give_up(tuning_session *session, tuning_task *task, const char *reason) {
    progress_say(&session->progress, "%s %s cannot be tuned: %s", task->device->id, task->label,
                 reason);
    task->finished = true;
    return false;
}

/* ---- The space ---------------------------------------------------------- */

/* The host can borrow an OpenCL device's variants, but it is that device which has them tuned. */
static void drop_foreign(json_t *variants, ak_device *device) {
    for (size_t k = json_array_size(variants); k--;)
        if (!member_lists(json_array_get(variants, k), "backends",
                          ak_device_get(device, "backend")))
            json_array_remove(variants, k);
}

static bool is_asked_for(const session_settings *settings, const char *name) {
    for (int k = 0; k < settings->variant_count; k++)
        if (!settings->variants[k] || space_is_named(settings->variants[k], name)) return true;
    return !settings->variant_count;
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
        variant->left_out = !is_asked_for(&session->settings, variant->name) ||
                            json_integer_value(hangs) >= MOST_HANGS;
    }
}

static void note_experience(const tuning_task *task, const search_state *search) {
    for (int k = 0; k < search->space->variant_count; k++) {
        const space_variant *variant = &search->space->variants[k];
        char key[LAG_KEY_SIZE];
        int best = search_best(search, variant);
        if (best == NO_POINT) continue;
        double lag = search->points[best].score / search->points[search->winner].score;
        json_object_set_new(task->device->lags, lag_key(task, variant, key), json_real(lag));
    }
}

static bool build_space(tuning_session *session, tuning_task *task, const call_arguments *call,
                        search_space *space, int *incumbent) {
    json_t *variants;
    if (workbench_variants(call, &variants)) return give_up(session, task, ak_error());
    drop_foreign(variants, task->device->handle);
    ak_status status;
    json_t *present = candidate_describe(call, NULL, "", &status);
    const char *algorithm = member_text(present, "algorithm");
    const char *failure = present ? space_init(space, variants, algorithm) : ak_error();
    if (!failure && !space->variant_count)
        failure = "it would run on an OpenCL CPU device; tune that one";
    if (!failure) {
        *incumbent = space_find(space, algorithm);
        apply_experience(session, task, space);
    }
    json_decref(present);
    json_decref(variants);
    return !failure || give_up(session, task, failure);
}

/* ---- Earlier runs ------------------------------------------------------- */

/* NO_POINT unless the row is about the very kernels that its algorithm stands for today. */
static int point_of_row(client_state *client, search_state *search, json_t *row) {
    int point = space_find(search->space, member_text(row, "algorithm"));
    if (point == NO_POINT) return NO_POINT;
    json_t *candidate = client_candidate(client, point);
    bool same =
        json_equal(json_object_get(candidate, "source_hash"), json_object_get(row, "source_hash"));
    return same ? point : NO_POINT;
}

static bool is_usable(const client_state *client, json_t *row) {
    const tuning_task *task = client->task;
    return json_integer_value(json_object_get(row, "bytes")) == task->bytes &&
           (!client->session->settings.fresh ||
            !strcmp(member_text(row, "run"), task->device->run.started));
}

/* Returns whether a final has been run since the last point was tried. */
static bool recall(client_state *client, search_state *search, json_t *measurements) {
    bool decided = false;
    size_t k;
    json_t *row;
    json_array_foreach(measurements, k, row) {
        int point = is_usable(client, row) ? point_of_row(client, search, row) : NO_POINT;
        if (point == NO_POINT) continue;
        double seconds = json_number_value(json_object_get(row, "seconds"));
        bool final = !strcmp(member_text(row, "stage"), "final");
        if (final && !decided && seconds > 0) search_rescale(search, point, seconds);
        search_enter(search, point, seconds);
        client_mark_tried(client, point);
        decided = final;
    }
    return decided;
}

/* Whether there is a winner, and it is for today's kernels and has not failed since. */
static bool winner_stands(client_state *client, search_state *search, json_t *choices) {
    int winner = point_of_row(client, search, json_array_get(choices, 0));
    return winner != NO_POINT && search->points[winner].state != POINT_FAILED;
}

static bool has_every_variant(client_state *client, search_state *search, json_t *choices) {
    int missing = 0;
    for (int k = 0; k < search->space->variant_count; k++)
        missing += search_best(search, &search->space->variants[k]) != NO_POINT;
    for (size_t k = 0; k < json_array_size(choices); k++)
        missing -= point_of_row(client, search, json_array_get(choices, k)) != NO_POINT;
    return missing <= 0;
}

/* ---- The verdict -------------------------------------------------------- */

static json_t *describe_choice(client_state *client, const search_state *search, int point) {
    json_t *candidate = client_candidate(client, point);
    return json_pack("{sO ss sO sO sf}", "algorithm", json_object_get(candidate, "algorithm"),
                     "variant_hash", space_variant_of(search->space, point)->hash, "source_hash",
                     json_object_get(candidate, "source_hash"), "reproducible",
                     json_object_get(candidate, "reproducible"), "seconds",
                     search->points[point].score);
}

/* The winner, and then the other variants' best in order. */
static json_t *describe_choices(client_state *client, const search_state *search) {
    json_t *choices = json_array();
    if (search->winner == NO_POINT) return choices;
    bool ok = !json_array_append_new(choices, describe_choice(client, search, search->winner));
    for (int k = 0; ok && k < search->space->variant_count; k++) {
        const space_variant *variant = &search->space->variants[k];
        int best = search_best(search, variant);
        if (best == NO_POINT || variant == space_variant_of(search->space, search->winner))
            continue;
        size_t place = 1;
        while (place < json_array_size(choices) &&
               json_number_value(json_object_get(json_array_get(choices, place), "seconds")) <
                   search->points[best].score)
            place++;
        ok = !json_array_insert_new(choices, place, describe_choice(client, search, best));
    }
    if (ok) return choices;
    json_decref(choices);
    return NULL;
}

static json_t *positive(double seconds) {
    return seconds > 0 ? json_real(seconds) : NULL;
}

static void store_verdict(client_state *client, const search_state *search) {
    const tuning_task *task = client->task;
    int untuned = search->space->default_point;
    json_t *by_default = untuned == NO_POINT ? NULL : client_candidate(client, untuned);
    json_t *tuning =
        json_pack("{so sO sI so* ss so* so}", "label", tunedb_text(task->label), "call", task->note,
                  "bytes", (json_int_t)task->bytes, "copy_seconds", positive(search->copy_seconds),
                  "default_algorithm", member_text(by_default, "algorithm"), "default_seconds",
                  positive(by_default ? search->points[untuned].score : 0), "choices",
                  describe_choices(client, search));
    if (!tunedb_set_tuning(client->session->database, &task->device->run, &task->key, tuning))
        session_break(client->session, tunedb_error());
    json_decref(tuning);
}

/* When the budget leaves no room for a final, duels still beat having no sound choice. If every
 * point failed, there is a verdict only in that an old choice has to go. */
static bool has_verdict(client_state *client, search_state *search, json_t *old_choices) {
    int untuned = search->space->default_point;
    if (client->session->interrupted || client->session->broken || client->abandoned) return false;
    if (search->winner == NO_POINT) return old_choices && search->settled;
    if (untuned != NO_POINT && search_is_open(search, untuned)) return false;
    return !search->stopped || search->copy_seconds > 0 ||
           !winner_stands(client, search, old_choices);
}

/* A quarter of the time, or up to half if there is little. */
static double time_for_final(double seconds) {
    return fmax(seconds / 4, fmin(seconds / 2, 0.3));
}

static void run_search(client_state *client, search_state *search, json_t *history, double until) {
    tuning_task *task = client->task;
    json_t *tuning = json_object_get(history, "tuning");
    json_t *choices = json_object_get(tuning, "choices");
    double exploring_until = isinf(until) ? until : until - time_for_final(until - measure_now());
    bool decided = recall(client, search, json_object_get(history, "measurements")) &&
                   is_usable(client, tuning) && winner_stands(client, search, choices) &&
                   has_every_variant(client, search, choices);
    int recalled = search->tried_count;
    search_explore(search, exploring_until, client->session->settings.exhaustive);
    bool idle = search->tried_count == recalled;
    task->finished = search->settled || client->abandoned || (idle && task->visits > 1);
    if (decided && idle) return;

    search_decide(search, until);
    if (!has_verdict(client, search, choices)) return;
    store_verdict(client, search);
    if (search->winner == NO_POINT || client->session->broken) return;
    note_experience(task, search);
    progress_say(&client->session->progress, "%s %s: %.1f GB/s, the best of %d", task->device->id,
                 task->label, (double)task->bytes / search->points[search->winner].score / 1e9,
                 search->tried_count);
}

void task_tune(tuning_session *session, tuning_task *task, double until) {
    owned_call parsed;
    search_space space = {0};
    search_state search = {0};
    client_state client = {session,
                           task,
                           &parsed.call,
                           &search,
                           .candidates = json_object(),
                           .verified = json_object(),
                           .tried = json_object()};
    json_t *history = tunedb_history(session->database, &task->device->run, &task->key);
    int incumbent = NO_POINT;
    task->visits++;
    snprintf(session->progress.subject, sizeof session->progress.subject, "%s %s", task->device->id,
             task->label);
    session->progress.best[0] = '\0';

    if (!history) {
        session_break(session, tunedb_error());
    } else if (!workload_parse(task->note, task->device->handle, &parsed)) {
        give_up(session, task, workload_error());
    } else if (build_space(session, task, &parsed.call, &space, &incumbent)) {
        if (client.candidates && client.verified && client.tried &&
            search_init(&search, &space, client_rig(&client), incumbent,
                        (uint64_t)session->settings.seed))
            run_search(&client, &search, history, until);
        else
            session_break(session, "out of memory");
    }
    search_release(&search);
    space_release(&space);
    json_decref(client.candidates);
    json_decref(client.verified);
    json_decref(client.tried);
    json_decref(history);
}
