/* Judges which untried points are the most promising. */
#ifndef AKTUNE_GUIDE_H
#define AKTUNE_GUIDE_H

#include "search.h"

enum { GUIDE_MOST_POINTS = 24 };

/* Gives legal points that may beat the leader, best first, and returns how many. */
int guide_suggest(search_state *search, int points[GUIDE_MOST_POINTS]);

#endif
