/* Decides whether a point replaces the default. The caller makes the visits, with time between
 * them, so that no one state of the machine decides. */
#ifndef AKTUNE_CONFIRM_H
#define AKTUNE_CONFIRM_H

#include "paired_timing.h"

enum { CONFIRM_WINS = 3, CONFIRM_MOST_CHALLENGERS = 4, CONFIRM_MOST_COPIES = 15 };

typedef struct {
    int point;
    int wins, doubts, drifts;
    bool is_out;
    double winning_gain; /* The geometric mean over its wins; it ranks the challengers. */
    int fresh_visits;    /* Those after its wins. They alone give the gain that is reported. */
    timing_gain gain;
} challenger;

/* Zero it. */
typedef struct {
    challenger challengers[CONFIRM_MOST_CHALLENGERS];
    int count;
    int visits;                 /* Those that were not discarded. */
    double default_seconds;     /* In the latest of them, */
    yardstick_times yardsticks; /* like these. */
    timing_lane copies;         /* The copy's time in each visit. */
} confirmation;

/* Does nothing for NO_POINT, the default, or a point that has been a challenger. */
void confirm_add(confirmation *self, const search_state *search, int point);

typedef enum { VISIT_COUNTED, VISIT_BUSY, VISIT_DRIFTED, VISIT_CUT_SHORT } visit_outcome;

/* Times the default, the yardsticks and the challengers in turns, for about `seconds`. */
visit_outcome confirm_visit(confirmation *self, search_state *search, double seconds);

/* The fewest further visits after which every challenger is confirmed or out. */
int confirm_visits_left(const confirmation *self);

/* Lists the confirmed challengers, the best first, and returns how many there are. */
int confirm_rank(const confirmation *self, const challenger *ranked[CONFIRM_MOST_CHALLENGERS]);

#endif
