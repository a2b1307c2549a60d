/* The rule by which a point replaces the default, on replayed times with bursts, drift and
 * near-ties. */
#include "replay.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>

enum { SEEDS = 300, SECOND = 1 };

/* The default takes 2 ms, the second point is `gain` times as fast, and the third is slow. */
static void begin(replay *run, double gain, int seed) {
    char times[64];
    (void)snprintf(times, sizeof times, "[0.002, %.9f, 0.004]", 0.002 / gain);
    run->random[0] = run->random[2] = (unsigned short)seed;
    run->unhurt = SECOND;
    replay_begin(run, replay_three_points(times), NULL);
}

/* Of so many runs, those in which the second point is confirmed; each with a gain near the truth.
 */
static int count_replacements(replay model, double gain, double latest_burst) {
    int replaced = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        replay run = model;
        run.burst_start = latest_burst * seed / SEEDS;
        begin(&run, gain, seed);
        replay_nominate(&run, 60);
        const challenger *winner = replay_confirm(&run);
        if (winner && fabs(winner->gain.median / gain - 1) > 0.1)
            fail_msg("seed %d: a gain of %.2f is claimed as %.2f", seed, gain, winner->gain.median);
        replaced += winner != NULL;
        replay_finish(&run);
    }
    return replaced;
}

static void a_near_tie_leaves_the_default(void **state) {
    (void)state;
    const replay noisy = {.noise = 0.3, .drift = 0.1};
    assert_int_equal(count_replacements(noisy, 0.97, 0), 0);
    assert_int_equal(count_replacements(noisy, 1, 0), 0);
    assert_in_range(count_replacements(noisy, 1.01, 0), 0, 3);
}

static void a_real_gain_is_found_through_noise_and_drift(void **state) {
    (void)state;
    assert_in_range(count_replacements((replay){.noise = 0.1, .drift = 0.1}, 1.1, 0),
                    SEEDS * 98 / 100, SEEDS);
    assert_in_range(count_replacements((replay){.noise = 0.3, .drift = 0.1}, 1.5, 0),
                    SEEDS * 98 / 100, SEEDS);
}

/* As a second thread is a loss when another process has its core. */
static void one_burst_cannot_decide_even_if_nobody_notices_it(void **state) {
    (void)state;
    replay run = {.noise = 0.05, .burst_seconds = 6};
    begin(&run, 0.7, 0);
    assert_string_equal(replay_nominate(&run, 60), "v n=2");
    replay_finish(&run);
    assert_int_equal(count_replacements((replay){.noise = 0.05, .burst_seconds = 6}, 0.7, 4), 0);
}

static void bursts_that_are_noticed_neither_mislead_nor_hide_a_gain(void **state) {
    (void)state;
    const replay bursty = {
        .noise = 0.1, .burst_seconds = 12, .burst_period = 17, .notices_bursts = true};
    assert_int_equal(count_replacements(bursty, 0.7, 6), 0);
    assert_in_range(count_replacements(bursty, 1.3, 6), SEEDS * 98 / 100, SEEDS);
}

static void a_second_tenant_of_a_gpu_shows_in_the_copy(void **state) {
    (void)state;
    replay run = {.noise = 0.05, .bursts_slow_the_copy = true};
    begin(&run, 1.2, 0);
    replay_nominate(&run, 60);
    run.burst_start = run.clock + 7; /* Over the visit that would give the gain. */
    run.burst_seconds = 4;
    const challenger *winner = replay_confirm(&run);
    assert_true(run.outcomes[VISIT_DRIFTED] > 0);
    assert_non_null(winner);
    assert_true(fabs(winner->gain.median - 1.2) < 0.03);
    replay_finish(&run);
}

static void the_gain_comes_from_later_samples_than_the_choice(void **state) {
    (void)state;
    replay run = {.noise = 0.1};
    begin(&run, 1.5, 0);
    replay_nominate(&run, 60);
    confirm_add(&run.trial, &run.search, SECOND);
    for (int visit = 0; visit < CONFIRM_WINS; visit++) confirm_visit(&run.trial, &run.search, 0.25);
    json_real_set(replay_recorded(&run, SECOND), 0.002 / 1.2);
    const challenger *winner = replay_confirm(&run);
    assert_true(winner->gain.low < 1.2 && 1.2 < winner->gain.high && winner->gain.high < 1.25);

    json_real_set(replay_recorded(&run, SECOND), 0.002 / 0.9);
    confirm_visit(&run.trial, &run.search, 0.25);
    assert_null(replay_confirm(&run));
    replay_finish(&run);
}

static void a_challenger_that_fails_in_a_visit_is_out(void **state) {
    (void)state;
    replay run = {0};
    begin(&run, 1.5, 0);
    replay_nominate(&run, 60);
    run.fail_at_sample = run.samples + 1; /* A round begins with the last lane. */
    assert_null(replay_confirm(&run));
    assert_int_equal(run.search.points[SECOND].state, POINT_FAILED);
    replay_finish(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_near_tie_leaves_the_default),
        cmocka_unit_test(a_real_gain_is_found_through_noise_and_drift),
        cmocka_unit_test(one_burst_cannot_decide_even_if_nobody_notices_it),
        cmocka_unit_test(bursts_that_are_noticed_neither_mislead_nor_hide_a_gain),
        cmocka_unit_test(a_second_tenant_of_a_gpu_shows_in_the_copy),
        cmocka_unit_test(the_gain_comes_from_later_samples_than_the_choice),
        cmocka_unit_test(a_challenger_that_fails_in_a_visit_is_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
