/* Ranks the points that differ from a good one in a single setting.
 *
 * A point's outlook is the ratio of time that it is expected to have to the leader's. A change of
 * setting is expected to do again what it did between two measured points, and an unseen change to
 * do nothing, so that a change that hurt is not paid for twice. */
#include "search.h"

#include <math.h>
#include <stdlib.h>

static const double REACH = 1.15;       /* The worst outlook that is worth a measurement. */
static const double PER_STEP = 1.03;    /* Nearer values come first. */
static const double CHEAPNESS = 3;      /* With nothing to compile, the reach is to this power. */
static const double LAST_RESORT = 1.12; /* The outlook of a doubted or failing variant. */
enum { PATIENCE = 32, MOST_FAILURES = 3, MOST_DRAWS = 64 };

typedef struct {
    search_state *search;
    int *points;
    double outlooks[SUGGEST_MOST_POINTS];
    int count;
} shortlist;

static void propose(shortlist *list, int point, double outlook) {
    if (outlook > REACH) return;
    int old = 0, place = 0;
    while (old < list->count && list->points[old] != point) old++;
    while (place < list->count && list->outlooks[place] <= outlook) place++;
    if (place > old || place == SUGGEST_MOST_POINTS || !search_is_open(list->search, point)) return;
    if (old == list->count && list->count < SUGGEST_MOST_POINTS) list->count++;
    for (int k = old < list->count ? old : list->count - 1; k > place; k--) {
        list->points[k] = list->points[k - 1];
        list->outlooks[k] = list->outlooks[k - 1];
    }
    list->points[place] = point;
    list->outlooks[place] = outlook;
}

static bool is_timed(const search_state *search, const space_variant *variant, int point) {
    return point >= variant->first && point < variant->first + variant->count &&
           search->points[point].state == POINT_TIMED;
}

/* What going between two positions did to the fastest point that has tried it; 0 if none has. */
static double seen_effect(const search_state *search, const space_variant *variant,
                          const space_axis *axis, int from, int to) {
    double fastest = INFINITY, effect = 0;
    for (int k = 0; k < search->tried_count; k++) {
        int point = search->tried[k];
        if (!is_timed(search, variant, point) || space_position(variant, axis, point) != from)
            continue;
        const point_standing *before = &search->points[point];
        const point_standing *after = &search->points[space_move(variant, axis, point, to)];
        if (after->state < POINT_FAILED || before->score >= fastest) continue;
        fastest = before->score;
        effect = after->state == POINT_TIMED ? after->score / before->score : PER_STEP;
    }
    return effect;
}

/* Along ordered values, a change is expected to do at least the harm of a smaller one. */
static void propose_along(shortlist *list, const space_variant *variant, const space_axis *axis,
                          int parent, double outlook) {
    int from = space_position(variant, axis, parent);
    double power = axis->recompiles ? 1 : 1 / CHEAPNESS;
    for (int step = -1; step <= 1; step += 2) {
        double expected = 1;
        for (int to = from + step; to >= 0 && to < axis->count; to += step) {
            double seen = seen_effect(list->search, variant, axis, from, to);
            if (seen > 0) expected = seen;
            propose(list, space_move(variant, axis, parent, to), pow(outlook * expected, power));
            expected = axis->ordered ? fmax(expected, 1) * PER_STEP : 1;
        }
    }
}

/* The score that a variant has to beat. Some calls may take only reproducible variants, so those
 * compete among themselves. */
static double bar_for(const search_state *search, const space_variant *variant) {
    double bar = INFINITY;
    for (int k = 0; k < search->space->variant_count; k++) {
        const space_variant *rival = &search->space->variants[k];
        int best = search_best(search, rival);
        if (best != NO_POINT && !rival->left_out && (rival->reproducible || !variant->reproducible))
            bar = fmin(bar, search->points[best].score);
    }
    return bar;
}

/* A variant's lag is mostly forgiven at first, since its settings may be to blame, and less so
 * with each of them that is tried. */
static void propose_neighbours(shortlist *list, const space_variant *variant, int tried) {
    const search_state *search = list->search;
    double best = search->points[search_best(search, variant)].score;
    double handicap = pow(best / bar_for(search, variant), fmin(1, (3 + tried) / 40.0));
    for (int k = 0; k < search->tried_count; k++) {
        int parent = search->tried[k];
        if (!is_timed(search, variant, parent)) continue;
        double outlook = handicap * search->points[parent].score / best;
        for (int axis = 0; outlook <= pow(REACH, CHEAPNESS) && axis < variant->axis_count; axis++)
            propose_along(list, variant, &variant->axes[axis], parent, outlook);
    }
}

/* For a variant with no working point: its default, and failing that a few drawn by lot. */
static void propose_start(shortlist *list, const space_variant *variant, int tried) {
    int point = variant->default_point;
    uint64_t lot = list->search->seed;
    unsigned short state[3] = {(unsigned short)lot, (unsigned short)(lot >> 16), 1};
    for (int draw = 0; draw < MOST_DRAWS && tried < MOST_FAILURES; draw++) {
        if (point != NO_POINT && search_is_open(list->search, point)) {
            propose(list, point, variant->doubted || tried ? LAST_RESORT : 0);
            return;
        }
        point = variant->first + (int)(erand48(state) * variant->count);
    }
}

static void propose_for(shortlist *list, const space_variant *variant) {
    const search_state *search = list->search;
    int tried = 0, since_gain = 0;
    double record = INFINITY;
    for (int k = 0; k < search->tried_count; k++) {
        int point = search->tried[k];
        if (space_variant_of(search->space, point) != variant) continue;
        tried++;
        since_gain++;
        if (!is_timed(search, variant, point)) continue;
        if (search->points[point].score * SEARCH_TIE >= record) continue;
        record = search->points[point].score;
        since_gain = 0;
    }
    if (isinf(record))
        propose_start(list, variant, tried);
    else if (since_gain < PATIENCE)
        propose_neighbours(list, variant, tried);
}

int suggest_points(search_state *search, int points[SUGGEST_MOST_POINTS]) {
    shortlist list = {.search = search, .points = points};
    for (int k = 0; k < search->space->variant_count; k++)
        if (!search->space->variants[k].left_out) propose_for(&list, &search->space->variants[k]);
    return list.count;
}
