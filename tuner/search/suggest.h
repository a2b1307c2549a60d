/* Judges which untried points are the most promising. */
#ifndef AKTUNE_SUGGEST_H
#define AKTUNE_SUGGEST_H

#include "state.h"

enum { SUGGEST_MOST_POINTS = 24 };

/* Gives legal points that may beat the leader, best first, and returns how many. */
int suggest_points(search_state *search, int points[SUGGEST_MOST_POINTS]);

#endif
