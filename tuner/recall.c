/* A stored row counts only if it is about the very kernels that its algorithm stands for today. */
#include "recall.h"

#include "member.h"
#include "verdict.h"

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
        bool final = !strcmp(member_text(row, "stage"), "final");
        if (final && !final_run && seconds > 0) search_rescale(search, point, seconds);
        search_enter(search, point, seconds);
        client_mark_tried(client, point);
        final_run = final ? member_text(row, "run") : NULL;
    }
    return final_run;
}

bool recall_history(client_state *client, search_state *search, json_t *history) {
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
