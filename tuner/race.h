/* Points that are timed in turns, so that whatever else the machine does hits them all alike. */
#ifndef AKTUNE_RACE_H
#define AKTUNE_RACE_H

#include "search.h"

enum { RACE_MOST_LANES = 16, RACE_MOST_ROUNDS = 201 };

typedef struct {
    int point;
    bool retired; /* It takes no further samples. */
    int count;
    double samples[RACE_MOST_ROUNDS];
} race_lane;

/* Zero it and add the points. The first sets the pace, and is never retired. */
typedef struct {
    race_lane lanes[RACE_MOST_LANES];
    int lane_count, rounds;
    double seconds; /* Spent on all rounds but the first, which may have had to compile. */
} race_state;

/* Does nothing for NO_POINT, for a point that is there already, or if the race is full. */
void race_add(race_state *race, int point);

/* One sample of each lane. False if the search has stopped, or a point failed and was entered so.
 * A copy that fails only retires. */
bool race_round(race_state *race, search_state *search);

double race_median(const race_lane *lane);
double race_fastest(const race_lane *lane);

/* The median of a lane's ratios to the pacemaker's sample of the same round. */
double race_ratio(const race_state *race, const race_lane *lane);

#endif
