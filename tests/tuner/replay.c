#include "replay.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>

static const double COPY_SECONDS = 1e-3;

json_t *replay_recorded(replay *run, int point) {
    char text[SPACE_TEXT_SIZE];
    return json_object_get(json_object_get(run->recording, "seconds"),
                           space_describe(&run->space, point, text));
}

static double now(void *context) {
    return ((replay *)context)->clock;
}

static bool is_legal(void *context, int point) {
    return replay_recorded(context, point) != NULL;
}

static const char *run_of(void *context, int point) {
    replay *run = context;
    char text[SPACE_TEXT_SIZE];
    void *entry = json_object_iter_at(json_object_get(run->recording, "seconds"),
                                      space_describe(&run->space, point, text));
    return entry ? json_object_iter_key(entry) : NULL;
}

static void foresee(void *context, const int *points, int count) {
    replay *run = context;
    for (int k = 0; k < count; k++) assert_non_null(replay_recorded(run, points[k]));
    run->clock += 0.4; /* To compile and verify. */
}

static bool is_in_burst(const replay *run) {
    double since = run->clock - run->burst_start;
    return since >= 0 &&
           (run->burst_period > 0 ? fmod(since, run->burst_period) : since) < run->burst_seconds;
}

static sample_outcome sample(void *context, int point, double *seconds) {
    replay *run = context;
    bool is_copy = search_is_yardstick(point);
    if (!is_copy &&
        (json_is_null(replay_recorded(run, point)) || ++run->samples == run->fail_at_sample))
        return SAMPLE_FAILED;
    *seconds = is_copy ? COPY_SECONDS : json_number_value(replay_recorded(run, point));
    *seconds *= (1 + run->noise * erand48(run->random)) * (1 + run->drift * sin(run->clock));
    if (erand48(run->random) < run->noise / 5) *seconds *= 2;
    if (is_in_burst(run) && (is_copy ? run->bursts_slow_the_copy : point != run->unhurt))
        *seconds *= 2;
    run->was_in_burst |= is_in_burst(run);
    run->clock += fmax(*seconds, 1e-3);
    return SAMPLE_TAKEN;
}

static bool was_busy(void *context) {
    replay *run = context;
    bool noticed = run->was_in_burst && run->notices_bursts;
    run->was_in_burst = false;
    return noticed;
}

static void report(void *context, int point, bool final, double seconds, int samples) {
    (void)point, (void)seconds, (void)samples;
    ((replay *)context)->reports += !final;
}

void replay_begin(replay *run, json_t *recording, const char *incumbent) {
    assert_non_null(run->recording = recording);
    assert_null(space_init(&run->space, json_object_get(recording, "variants"), incumbent));
    assert_true(
        search_init(&run->search, &run->space,
                    (search_rig){run, now, is_legal, run_of, foresee, sample, was_busy, report},
                    incumbent ? space_find(&run->space, incumbent) : NO_POINT, 1));
}

void replay_finish(replay *run) {
    search_release(&run->search);
    space_release(&run->space);
    json_decref(run->recording);
}

const char *replay_nominate(replay *run, double budget) {
    static char text[SPACE_TEXT_SIZE];
    search_explore(&run->search, 0.75 * budget, false);
    search_decide(&run->search, budget);
    assert_int_not_equal(run->search.nominees[0], NO_POINT);
    return space_describe(&run->space, run->search.nominees[0], text);
}

const challenger *replay_confirm(replay *run) {
    const challenger *ranked[CONFIRM_MOST_CHALLENGERS];
    confirm_add(&run->trial, &run->search, run->search.nominees[0]);
    while (confirm_visits_left(&run->trial)) {
        run->clock += 2;
        run->outcomes[confirm_visit(&run->trial, &run->search, 0.25)]++;
        assert_true(run->clock < 1000);
    }
    return confirm_rank(&run->trial, ranked) ? ranked[0] : NULL;
}

json_t *replay_three_points(const char *times) {
    json_t *list = json_loads(times, 0, NULL);
    json_t *recording =
        json_pack("{s[{ss ss ss sb sb s[{ss s[iii]}]}] s{sO* sO* sO*}}", "variants", "name", "v",
                  "hash", "", "default", "v n=1", "fallback", true, "reproducible", true, "params",
                  "name", "n", "try", 1, 2, 3, "seconds", "v n=1", json_array_get(list, 0), "v n=2",
                  json_array_get(list, 1), "v n=3", json_array_get(list, 2));
    json_decref(list);
    return recording;
}
