/* Points that are timed in turns, so that whatever else the machine does hits them all alike. */
#ifndef AKTUNE_PAIRED_TIMING_H
#define AKTUNE_PAIRED_TIMING_H

#include "search.h"

enum { TIMING_MOST_LANES = 16, TIMING_FEWEST_ROUNDS = 9, TIMING_MOST_ROUNDS = 201 };

typedef struct {
    int point;
    bool retired; /* It takes no further samples. */
    int count;
    double samples[TIMING_MOST_ROUNDS], fastest;
} timing_lane;

/* Zero it and add the points. The first sets the pace, and is never retired. */
typedef struct {
    timing_lane lanes[TIMING_MOST_LANES];
    int lane_count, rounds;
    double seconds; /* Spent on all rounds but the first, which may have had to compile. */
} paired_timing;

/* Does nothing for NO_POINT, for a point that is there already, or if the paired timing is full. */
void timing_add(paired_timing *timing, int point);

/* The copy, and after it the read if the search has a use for one. */
void timing_add_yardsticks(paired_timing *timing, const search_state *search);

/* Their times, if the pacemaker's is `pace`. */
yardstick_times timing_yardsticks(const paired_timing *timing, double pace);

/* One sample of each lane. False if the search has stopped, or a point failed and was entered so.
 * A yardstick that fails only retires. */
bool timing_round(paired_timing *timing, search_state *search);

double timing_median(const timing_lane *lane);

/* A round that only warms up, then at least nine, and more until `seconds` have passed. */
bool timing_compare(paired_timing *timing, search_state *search, double seconds);

/* How many times faster than the pacemaker a lane is: the median over the rounds, and bounds that
 * hold the true one 19 times in 20. */
typedef struct {
    double low, median, high;
} timing_gain;
timing_gain timing_gain_of(const paired_timing *timing, const timing_lane *lane);

/* The median of a lane's ratios to the pacemaker's sample of the same round. */
double timing_ratio(const paired_timing *timing, const timing_lane *lane);

#endif
