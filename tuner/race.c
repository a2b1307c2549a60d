/* Takes samples in turns, and compares them round by round. */
#include "race.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void race_add(race_state *race, int point) {
    for (int k = 0; k < race->lane_count; k++)
        if (race->lanes[k].point == point) return;
    if (point != NO_POINT && race->lane_count < RACE_MOST_LANES)
        race->lanes[race->lane_count++].point = point;
}

static bool take_sample(race_lane *lane, search_state *search) {
    const search_rig *rig = &search->rig;
    double seconds = 0;
    sample_outcome outcome = rig->sample(rig->context, lane->point, &seconds);
    search->stopped |= outcome == SAMPLE_STOPPED;
    if (search->stopped) return false;
    if (outcome == SAMPLE_TAKEN && seconds > 0 && isfinite(seconds)) {
        lane->samples[lane->count++] = seconds;
        return true;
    }
    lane->retired = true;
    if (lane->point == COPY_POINT) return true;
    if (outcome == SAMPLE_TAKEN) rig->report(rig->context, lane->point, false, 0, 0);
    search_enter(search, lane->point, 0);
    return false;
}

/* The order turns back each round, so that no lane always runs in the wake of the same one. The
 * first round begins with the last lane: in a duel, that is the one likely to fail. */
bool race_round(race_state *race, search_state *search) {
    double start = search->rig.now(search->rig.context);
    for (int k = 0; k < race->lane_count; k++) {
        race_lane *lane = &race->lanes[race->rounds % 2 ? k : race->lane_count - 1 - k];
        if (!lane->retired && !take_sample(lane, search)) return false;
    }
    if (race->rounds++) race->seconds += search->rig.now(search->rig.context) - start;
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

double race_median(const race_lane *lane) {
    double samples[RACE_MOST_ROUNDS];
    memcpy(samples, lane->samples, sizeof samples);
    return sorted_median(samples, lane->count);
}

double race_fastest(const race_lane *lane) {
    double fastest = INFINITY;
    for (int k = 0; k < lane->count; k++) fastest = fmin(fastest, lane->samples[k]);
    return fastest;
}

double race_ratio(const race_state *race, const race_lane *lane) {
    double ratios[RACE_MOST_ROUNDS];
    int count = lane->count < race->lanes[0].count ? lane->count : race->lanes[0].count;
    for (int k = 0; k < count; k++) ratios[k] = lane->samples[k] / race->lanes[0].samples[k];
    return sorted_median(ratios, count);
}
