/* The search for the fastest point of a space. */
#ifndef AKTUNE_SEARCH_H
#define AKTUNE_SEARCH_H

#include "state.h"

/* Puts all scores on the scale of a final in which the leader took this long. */
void search_rescale(search_state *search, int leader, double seconds);

/* Measures the incumbent and the default, and sets the yardsticks beside the one that Auto would
 * run, which it returns; NO_POINT if neither works. */
int search_look(search_state *search);

/* Measures the incumbent and the default, then promising points until the rig's clock says
 * `until` or none is left. An exhaustive search finds every point promising. */
void search_explore(search_state *search, double until, bool exhaustive);

enum { SUGGEST_MOST_POINTS = 24 };

/* Gives legal points that may beat the leader, best first, and returns how many. */
int suggest_points(search_state *search, int points[SUGGEST_MOST_POINTS]);

/* Times the finalists and the yardsticks in turns, and sets the nominees. */
void search_decide(search_state *search, double until);

#endif
