/* The search with no device: on measurements recorded from one, and on made-up cases. */
#include "replay.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* ---- Recorded measurements ---------------------------------------------- */

static double fastest_recorded(replay *run) {
    double fastest = INFINITY;
    for (int point = 0; point < run->space.point_count; point++)
        if (replay_recorded(run, point))
            fastest = fmin(fastest, json_number_value(replay_recorded(run, point)));
    return fastest;
}

static void a_short_noisy_search_comes_close_to_the_best(void **state) {
    const double budget = 20;
    for (unsigned short seed = 0; seed < 40; seed++) {
        replay run = {.noise = 0.1, .drift = 0.2, .random = {seed, 1, seed}};
        replay_begin(&run, json_load_file(*state, 0, NULL), NULL);
        size_t legal = json_object_size(json_object_get(run.recording, "seconds"));
        const char *winner = replay_nominate(&run, budget);
        double lag = json_number_value(replay_recorded(&run, run.search.nominees[0])) /
                     fastest_recorded(&run);
        /* Each of the three settings may give up a tie to keep its default. */
        if (lag > 1.07) fail_msg("seed %d: %s is %.3f times slower", seed, winner, lag);
        assert_true(run.clock <= 1.1 * budget);
        assert_true((size_t)run.reports < legal / 2);
        replay_finish(&run);
    }
}

static void an_exhaustive_search_measures_each_legal_point_once(void **state) {
    replay run = {0};
    replay_begin(&run, json_load_file(*state, 0, NULL), NULL);
    search_explore(&run.search, INFINITY, true);
    search_decide(&run.search, INFINITY);
    assert_int_equal(run.reports, json_object_size(json_object_get(run.recording, "seconds")));
    int best = search_best(&run.search, NULL);
    assert_true(json_number_value(replay_recorded(&run, best)) == fastest_recorded(&run));
    replay_finish(&run);
}

static void luck_does_not_pile_up_among_equals(void **state) {
    replay run = {.noise = 0.2};
    replay_begin(&run, json_load_file(*state, 0, NULL), NULL);
    for (int point = 0; point < run.space.point_count; point++)
        json_real_set(replay_recorded(&run, point), 0.01);
    search_explore(&run.search, INFINITY, true);
    const point_standing *points = run.search.points;
    double first = points[run.search.tried[0]].score;
    assert_true(points[search_best(&run.search, NULL)].score > 0.85 * first);
    replay_finish(&run);
}

/* ---- Made-up cases ------------------------------------------------------ */

static void expect_winner(const char *times, const char *incumbent, const char *expected) {
    replay run = {0};
    replay_begin(&run, replay_three_points(times), incumbent);
    assert_string_equal(replay_nominate(&run, 100), expected);
    replay_finish(&run);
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

static void expect_beside_borrowed(double seconds, const char *winner) {
    json_t *recording = replay_three_points("[0.0030, 0.0020, 0.0030]");
    json_array_append_new(json_object_get(recording, "variants"),
                          json_pack("{ss ss ss sb sb}", "name", "kernel", "hash", "", "default",
                                    "kernel", "borrowed", true, "reproducible", true));
    json_object_set_new(json_object_get(recording, "seconds"), "kernel", json_real(seconds));
    replay run = {0};
    replay_begin(&run, recording, NULL);
    assert_string_equal(replay_nominate(&run, 100), winner);
    replay_finish(&run);
}

static void a_kernel_that_the_host_must_compile_has_to_lead_by_a_tenth(void **state) {
    (void)state;
    expect_beside_borrowed(0.0019, "v n=2");
    expect_beside_borrowed(0.0017, "kernel");
}

static void a_look_times_only_what_auto_runs_and_sets_the_yardsticks(void **state) {
    (void)state;
    replay run = {0};
    replay_begin(&run, replay_three_points("[0.0040, 0.0020, 0.0030]"), "v n=3");
    run.search.times_read = true;
    assert_int_equal(search_look(&run.search), 2);
    assert_int_equal(run.search.points[1].state, POINT_OPEN);
    assert_float_equal(run.search.points[2].score / run.search.yardsticks.copy, 3, 1e-6);
    assert_float_equal(run.search.points[0].score / run.search.yardsticks.read, 4, 1e-6);
    replay_finish(&run);
}

static void a_point_that_fails_at_any_moment_never_wins(void **state) {
    (void)state;
    for (int moment = 1, last = 2; moment <= last; moment++) {
        replay run = {.fail_at_sample = moment};
        replay_begin(&run, replay_three_points("[0.0100, 0.0090, 0.0095]"), NULL);
        replay_nominate(&run, 100);
        assert_int_equal(run.search.points[run.search.nominees[0]].state, POINT_TIMED);
        bool best_failed = run.search.points[1].state == POINT_FAILED;
        assert_int_equal(run.search.nominees[0], best_failed ? 2 : 1);
        last = run.samples;
        replay_finish(&run);
    }
}

static void with_no_time_the_default_is_still_measured(void **state) {
    (void)state;
    replay run = {0};
    replay_begin(&run, replay_three_points("[0.001, 0.002, 0.003]"), "v n=3");
    assert_string_equal(replay_nominate(&run, 0), "v n=1");
    assert_false(run.search.settled);
    replay_finish(&run);
}

static void a_setting_that_makes_no_difference_keeps_its_default(void **state) {
    (void)state;
    int kept = 0;
    for (unsigned short seed = 0; seed < 100; seed++) {
        json_t *recording = replay_three_points("[]"),
               *times = json_object_get(recording, "seconds");
        json_t *variant = json_array_get(json_object_get(recording, "variants"), 0);
        json_object_set_new(variant, "default", json_string("v n=1 idle=4"));
        json_array_append_new(json_object_get(variant, "params"),
                              json_pack("{ss s[iiiii]}", "name", "idle", "try", 1, 2, 4, 8, 16));
        for (int point = 0; point < 15; point++) {
            char name[32];
            (void)snprintf(name, sizeof name, "v n=%d idle=%d", 1 + point % 3, 1 << point / 3);
            json_object_set_new(times, name, json_real(point % 3 == 1 ? 0.001 : 0.0015));
        }
        replay run = {.noise = 0.1, .random = {seed, 2, seed}};
        replay_begin(&run, recording, NULL);
        kept += !strcmp(replay_nominate(&run, 100), "v n=2 idle=4");
        replay_finish(&run);
    }
    assert_in_range(kept, 95, 100);
}

static void too_large_a_space_is_refused(void **state) {
    (void)state;
    json_t *recording = replay_three_points("[]"),
           *variants = json_object_get(recording, "variants");
    json_t *params = json_object_get(json_array_get(variants, 0), "params");
    while (json_array_size(params) < 13) json_array_append(params, json_array_get(params, 0));
    search_space space;
    assert_non_null(strstr(space_init(&space, variants, NULL), "2^20"));
    space_release(&space);
    json_decref(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_short_noisy_search_comes_close_to_the_best,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test_prestate(an_exhaustive_search_measures_each_legal_point_once,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test_prestate(luck_does_not_pile_up_among_equals,
                                  FIXTURES "/host_recording.json"),
        cmocka_unit_test(a_time_of_zero_never_wins),
        cmocka_unit_test(a_failing_default_does_not_end_the_search),
        cmocka_unit_test(the_incumbent_stays_on_a_tie_but_not_behind_the_default),
        cmocka_unit_test(a_kernel_that_the_host_must_compile_has_to_lead_by_a_tenth),
        cmocka_unit_test(a_look_times_only_what_auto_runs_and_sets_the_yardsticks),
        cmocka_unit_test(a_point_that_fails_at_any_moment_never_wins),
        cmocka_unit_test(with_no_time_the_default_is_still_measured),
        cmocka_unit_test(a_setting_that_makes_no_difference_keeps_its_default),
        cmocka_unit_test(too_large_a_space_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
