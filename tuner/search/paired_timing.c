/* Takes samples in turns, and compares them round by round. */
#include "paired_timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void timing_add(paired_timing *timing, int point) {
    for (int k = 0; k < timing->lane_count; k++)
        if (timing->lanes[k].point == point) return;
    if (point != NO_POINT && timing->lane_count < TIMING_MOST_LANES)
        timing->lanes[timing->lane_count++].point = point;
}

void timing_add_yardsticks(paired_timing *timing, const search_state *search) {
    timing_add(timing, COPY_POINT);
    if (search->times_read) timing_add(timing, READ_POINT);
}

yardstick_times timing_yardsticks(const paired_timing *timing, double pace) {
    yardstick_times times = {0};
    for (const timing_lane *lane = timing->lanes; lane < timing->lanes + timing->lane_count;
         lane++) {
        if (lane->point == COPY_POINT) times.copy = pace * timing_ratio(timing, lane);
        if (lane->point == READ_POINT) times.read = pace * timing_ratio(timing, lane);
    }
    return times;
}

static bool take_sample(timing_lane *lane, search_state *search) {
    const search_rig *rig = &search->rig;
    double seconds = 0;
    sample_outcome outcome = rig->sample(rig->context, lane->point, &seconds);
    search->stopped |= outcome == SAMPLE_STOPPED;
    if (search->stopped) return false;
    if (outcome == SAMPLE_TAKEN && seconds > 0 && isfinite(seconds)) {
        if (!lane->count || seconds < lane->fastest) lane->fastest = seconds;
        lane->samples[lane->count++] = seconds;
        return true;
    }
    lane->retired = true;
    if (search_is_yardstick(lane->point)) return true;
    if (outcome == SAMPLE_TAKEN) rig->report(rig->context, lane->point, false, 0, 0);
    search_enter(search, lane->point, 0);
    return false;
}

/* The order turns back each round, so that no lane always runs in the wake of the same one. The
 * first round begins with the last lane: in a duel, that is the one likely to fail. */
bool timing_round(paired_timing *timing, search_state *search) {
    double start = search_now(search);
    for (int k = 0; k < timing->lane_count; k++) {
        timing_lane *lane = &timing->lanes[timing->rounds % 2 ? k : timing->lane_count - 1 - k];
        if (!lane->retired && !take_sample(lane, search)) return false;
    }
    if (timing->rounds++) timing->seconds += search_now(search) - start;
    return true;
}

bool timing_compare(paired_timing *timing, search_state *search, double seconds) {
    if (!timing_round(timing, search)) return false;
    for (int k = 0; k < timing->lane_count; k++) timing->lanes[k].count = 0;
    while (timing->rounds <= TIMING_FEWEST_ROUNDS ||
           (timing->rounds < TIMING_MOST_ROUNDS && timing->seconds < seconds))
        if (!timing_round(timing, search)) return false;
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double sorted_median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_numbers);
    return count ? sqrt(values[(count - 1) / 2] * values[count / 2]) : 0;
}

double timing_median(const timing_lane *lane) {
    double samples[TIMING_MOST_ROUNDS];
    memcpy(samples, lane->samples, sizeof samples);
    return sorted_median(samples, lane->count);
}

/* The bounds are order statistics, which assume nothing of the shape of the noise. */
timing_gain timing_gain_of(const paired_timing *timing, const timing_lane *lane) {
    double gains[TIMING_MOST_ROUNDS];
    int count = lane->count < timing->lanes[0].count ? lane->count : timing->lanes[0].count;
    if (!count) return (timing_gain){0};
    for (int k = 0; k < count; k++) gains[k] = timing->lanes[0].samples[k] / lane->samples[k];
    double median = sorted_median(gains, count);
    int outside = (int)fmax(0, count / 2.0 - 0.98 * sqrt(count));
    return (timing_gain){gains[outside], median, gains[count - 1 - outside]};
}

double timing_ratio(const paired_timing *timing, const timing_lane *lane) {
    double gain = timing_gain_of(timing, lane).median;
    return gain > 0 ? 1 / gain : 0;
}
