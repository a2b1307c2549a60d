/* The search with no device: on measurements recorded from one, and on made-up cases. */
#include "search/search.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A recording is {"variants": as workbench_variants, "seconds": {algorithm: time}}. An algorithm
 * that it lacks is illegal, and one whose time is null fails. */
typedef struct {
    json_t *recording;
    search_space space;
    search_state search;
    double clock, noise, drift;
    unsigned short random[3];
    int samples, reports, fail_at_sample;
} replay;

static json_t *recorded(replay *run, int point) {
    char text[SPACE_TEXT_SIZE];
    return json_object_get(json_object_get(run->recording, "seconds"),
                           space_describe(&run->space, point, text));
}

static double now(void *context) {
    return ((replay *)context)->clock;
}

static bool is_legal(void *context, int point) {
    return recorded(context, point) != NULL;
}

static void foresee(void *context, const int *points, int count) {
    replay *run = context;
    for (int k = 0; k < count; k++) assert_non_null(recorded(run, points[k]));
    run->clock += 0.4; /* To compile and verify. */
}

/* As on a shared machine: jitter, a rare long stall, and a load that comes and goes. */
static sample_outcome sample(void *context, int point, double *seconds) {
    replay *run = context;
    if (point == COPY_POINT) return SAMPLE_FAILED;
    if (json_is_null(recorded(run, point)) || ++run->samples == run->fail_at_sample)
        return SAMPLE_FAILED;
    *seconds = json_number_value(recorded(run, point)) * (1 + run->noise * erand48(run->random)) *
               (1 + run->drift * sin(run->clock));
    if (erand48(run->random) < run->noise / 5) *seconds *= 2;
    run->clock += fmax(*seconds, 1e-3);
    return SAMPLE_TAKEN;
}

static void report(void *context, int point, bool final, double seconds, int samples) {
    (void)point, (void)seconds, (void)samples;
    ((replay *)context)->reports += !final;
}

static void begin(replay *run, json_t *recording, const char *incumbent) {
    assert_non_null(run->recording = recording);
    assert_null(space_init(&run->space, json_object_get(recording, "variants"), incumbent));
    assert_true(search_init(&run->search, &run->space,
                            (search_rig){run, now, is_legal, foresee, sample, report},
                            incumbent ? space_find(&run->space, incumbent) : NO_POINT, 1));
}

static void finish(replay *run) {
    search_release(&run->search);
    space_release(&run->space);
    json_decref(run->recording);
}

static const char *winner_within(replay *run, double budget) {
    static char text[SPACE_TEXT_SIZE];
    search_explore(&run->search, 0.75 * budget, false);
    search_decide(&run->search, budget);
    assert_int_not_equal(run->search.winner, NO_POINT);
    return space_describe(&run->space, run->search.winner, text);
}

/* ---- Recorded measurements ---------------------------------------------- */

static double fastest_recorded(replay *run) {
    double fastest = INFINITY;
    for (int point = 0; point < run->space.point_count; point++)
        if (recorded(run, point)) fastest = fmin(fastest, json_number_value(recorded(run, point)));
    return fastest;
}

static void a_short_noisy_search_comes_within_five_percent_of_the_best(void **state) {
    const double budget = 20;
    for (unsigned short seed = 0; seed < 40; seed++) {
        replay run = {.noise = 0.1, .drift = 0.2, .random = {seed, 1, seed}};
        begin(&run, json_load_file(*state, 0, NULL), NULL);
        size_t legal = json_object_size(json_object_get(run.recording, "seconds"));
        const char *winner = winner_within(&run, budget);
        double lag = json_number_value(recorded(&run, run.search.winner)) / fastest_recorded(&run);
        if (lag > 1.05) fail_msg("seed %d: %s is %.3f times slower", seed, winner, lag);
        assert_true(run.clock <= 1.1 * budget);
        assert_true((size_t)run.reports < legal / 2);
        finish(&run);
    }
}

static void an_exhaustive_search_measures_each_legal_point_once(void **state) {
    replay run = {0};
    begin(&run, json_load_file(*state, 0, NULL), NULL);
    search_explore(&run.search, INFINITY, true);
    search_decide(&run.search, INFINITY);
    assert_int_equal(run.reports, json_object_size(json_object_get(run.recording, "seconds")));
    assert_true(json_number_value(recorded(&run, run.search.winner)) == fastest_recorded(&run));
    finish(&run);
}

static void luck_does_not_pile_up_among_equals(void **state) {
    replay run = {.noise = 0.2};
    begin(&run, json_load_file(*state, 0, NULL), NULL);
    for (int point = 0; point < run.space.point_count; point++)
        json_real_set(recorded(&run, point), 0.01);
    search_explore(&run.search, INFINITY, true);
    const point_standing *points = run.search.points;
    double first = points[run.search.tried[0]].score;
    assert_true(points[search_best(&run.search, NULL)].score > 0.85 * first);
    finish(&run);
}

/* ---- Made-up cases ------------------------------------------------------ */

/* One variant, "v", whose default is n=1, with these times for n = 1, 2, 3. */
static json_t *three_points(const char *times) {
    json_t *list = json_loads(times, 0, NULL);
    json_t *recording =
        json_pack("{s[{ss ss ss sb sb s[{ss s[iii]}]}] s{sO* sO* sO*}}", "variants", "name", "v",
                  "hash", "", "default", "v n=1", "fallback", true, "reproducible", true, "params",
                  "name", "n", "try", 1, 2, 3, "seconds", "v n=1", json_array_get(list, 0), "v n=2",
                  json_array_get(list, 1), "v n=3", json_array_get(list, 2));
    json_decref(list);
    return recording;
}

static void expect_winner(const char *times, const char *incumbent, const char *expected) {
    replay run = {0};
    begin(&run, three_points(times), incumbent);
    assert_string_equal(winner_within(&run, 100), expected);
    finish(&run);
}

static void a_time_of_zero_never_wins(void **state) {
    (void)state;
    expect_winner("[0, 0.002, 0.003]", NULL, "v n=2");
    expect_winner("[0.003, 0, 0.002]", NULL, "v n=3");
    expect_winner("[0.002, 0.003, -1]", "v n=3", "v n=1");
}

static void a_failing_default_does_not_end_the_search(void **state) {
    (void)state;
    expect_winner("[null, null, 0.003]", NULL, "v n=3");
}

static void the_incumbent_stays_on_a_tie_but_not_behind_the_default(void **state) {
    (void)state;
    expect_winner("[0.0030, 0.00200, 0.00202]", "v n=3", "v n=3");
    expect_winner("[0.0030, 0.00200, 0.00220]", "v n=3", "v n=2");
    expect_winner("[0.0020, 0.00300, 0.00202]", "v n=3", "v n=1");
}

static void a_point_that_fails_at_any_moment_never_wins(void **state) {
    (void)state;
    for (int moment = 1, last = 2; moment <= last; moment++) {
        replay run = {.fail_at_sample = moment};
        begin(&run, three_points("[0.0100, 0.0090, 0.0095]"), NULL);
        winner_within(&run, 100);
        assert_int_equal(run.search.points[run.search.winner].state, POINT_TIMED);
        bool best_failed = run.search.points[1].state == POINT_FAILED;
        assert_int_equal(run.search.winner, best_failed ? 2 : 1);
        last = run.samples;
        finish(&run);
    }
}

static void with_no_time_the_default_is_still_measured(void **state) {
    (void)state;
    replay run = {0};
    begin(&run, three_points("[0.001, 0.002, 0.003]"), "v n=3");
    assert_string_equal(winner_within(&run, 0), "v n=1");
    assert_false(run.search.settled);
    finish(&run);
}

static void too_large_a_space_is_refused(void **state) {
    (void)state;
    json_t *recording = three_points("[]"), *variants = json_object_get(recording, "variants");
    json_t *params = json_object_get(json_array_get(variants, 0), "params");
    while (json_array_size(params) < 13) json_array_append(params, json_array_get(params, 0));
    search_space space;
    assert_non_null(strstr(space_init(&space, variants, NULL), "2^20"));
    space_release(&space);
    json_decref(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_short_noisy_search_comes_within_five_percent_of_the_best,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test_prestate(an_exhaustive_search_measures_each_legal_point_once,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test_prestate(luck_does_not_pile_up_among_equals,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test(a_time_of_zero_never_wins),
        cmocka_unit_test(a_failing_default_does_not_end_the_search),
        cmocka_unit_test(the_incumbent_stays_on_a_tie_but_not_behind_the_default),
        cmocka_unit_test(a_point_that_fails_at_any_moment_never_wins),
        cmocka_unit_test(with_no_time_the_default_is_still_measured),
        cmocka_unit_test(too_large_a_space_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
