/* Keeps the standing of each point. */
#include "search.h"

#include <stdlib.h>

bool search_init(search_state *search, const search_space *space, search_rig rig, int incumbent,
                 uint64_t seed) {
    size_t count = (size_t)space->point_count + 1;
    *search = (search_state){.space = space,
                             .rig = rig,
                             .points = calloc(count, sizeof *search->points),
                             .tried = calloc(count, sizeof *search->tried),
                             .incumbent = incumbent,
                             .pacemaker = NO_POINT,
                             .seed = seed,
                             .nominees = {NO_POINT, NO_POINT}};
    return search->points && search->tried;
}

void search_release(search_state *search) {
    free(search->points);
    free(search->tried);
}

int search_best_above(const search_state *search, const space_variant *variant, double floor) {
    int best = NO_POINT;
    for (int k = 0; k < search->tried_count; k++) {
        int point = search->tried[k];
        double score = search->points[point].score;
        if (score > floor && (best == NO_POINT || score < search->points[best].score) &&
            (!variant || space_variant_of(search->space, point) == variant))
            best = point;
    }
    return best;
}

int search_best(const search_state *search, const space_variant *variant) {
    return search_best_above(search, variant, 0);
}

bool search_was_busy(search_state *search) {
    bool was_busy = search->rig.was_busy(search->rig.context);
    search->was_disturbed |= was_busy;
    return was_busy;
}

bool search_is_open(search_state *search, int point) {
    point_state *state = &search->points[point].state;
    if (*state == POINT_OPEN && !search->rig.is_legal(search->rig.context, point))
        *state = POINT_ILLEGAL;
    return *state == POINT_OPEN;
}

void search_enter(search_state *search, int point, double score) {
    if (search->points[point].state < POINT_FAILED) search->tried[search->tried_count++] = point;
    search->points[point] = (point_standing){score > 0 ? POINT_TIMED : POINT_FAILED, score};
}
