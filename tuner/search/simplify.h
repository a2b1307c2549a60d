/* Takes back the settings that make no measured difference. */
#ifndef AKTUNE_SIMPLIFY_H
#define AKTUNE_SIMPLIFY_H

#include "state.h"

/* The point, which is timed, with each such setting at its variant's default. */
int simplify(search_state *search, int point);

#endif
