/* Each new point fights a duel with the leader, for only as long as it might win. Then the best
 * few run a final, because the lowest of many noisy scores is likely to be a lucky one. The final
 * only nominates: confirm.c decides. */
#include "search.h"

#include "paired_timing.h"

#include <string.h>

static const double CONTENDER = 1.15; /* Lags up to this may be noise. */
static const double CLEAR_LEAD = 1.12;
static const double WORTH_COMPILING = 1.1; /* A borrowed point costs each program a compilation. */
static const double SHORTEST_DUEL = 0.02;  /* Seconds; one interruption can spoil less. */
static const double LONG_LOOK = 0.06, LONG_DUEL = 0.1, LONG_FINAL = 0.6;
enum { FINALISTS = 6, LEAST_FINAL_ROUNDS = 5, ENOUGH_FINAL_ROUNDS = 25 };

/* ---- Exploring ---------------------------------------------------------- */

/* Noise only adds time, so a challenger whose fastest sample lags by this much has lost. */
static double hopeless_lag(int rounds) {
    return rounds < 2 ? 3 : rounds < 3 ? 1.5 : rounds < 5 ? CONTENDER : 1.05;
}

static bool duel_is_over(const paired_timing *timing) {
    const timing_lane *leader = &timing->lanes[0],
                      *challenger = &timing->lanes[timing->lane_count - 1];
    double spent = timing->seconds + challenger->samples[0];
    if (timing->rounds == TIMING_MOST_ROUNDS) return true;
    if (spent < SHORTEST_DUEL) return false;
    if (challenger == leader) return timing->rounds >= 3;
    if (challenger->fastest > hopeless_lag(timing->rounds) * timing_median(leader)) return true;
    return spent >= LONG_DUEL && timing->rounds >= (timing_ratio(timing, challenger) < 1 ? 9 : 5);
}

/* The best score is a lucky one. If each took over as the yardstick, luck would pile up, and later
 * points would look ever faster than earlier ones. */
static int choose_pacemaker(search_state *search) {
    int best = search_best(search, NULL);
    if (!search_is_timed(search, search->pacemaker) ||
        search->points[search->pacemaker].score > CLEAR_LEAD * search->points[best].score)
        search->pacemaker = best;
    return search->pacemaker;
}

/* The point stays open if it is the leader that fails, or if the machine was busy and it can wait.
 */
static void duel(search_state *search, int point, bool can_wait) {
    int leader = choose_pacemaker(search);
    paired_timing timing = {0};
    timing_add(&timing, leader);
    timing_add(&timing, point);
    do {
        if (!timing_round(&timing, search)) return;
    } while (!duel_is_over(&timing));
    if (search_was_busy(search) && can_wait) return;
    const timing_lane *lane = &timing.lanes[timing.lane_count - 1];
    double pace = leader == NO_POINT ? timing_median(lane) : search->points[leader].score;
    search_enter(search, point, pace * timing_ratio(&timing, lane));
    search->rig.report(search->rig.context, point, false, search->points[point].score, lane->count);
}

/* Goes through all points, beginning with the variant that `start` is of, so that a sweep which is
 * cut short has covered what matters most. None of the first `*swept` is open. */
static int sweep(search_state *search, int start, int *swept, int points[SUGGEST_MOST_POINTS]) {
    const search_space *space = search->space;
    int count = 0, first = start == NO_POINT ? 0 : space_variant_of(space, start)->first;
    for (int k = *swept; k < space->point_count && count < SUGGEST_MOST_POINTS; k++) {
        int point = (first + k) % space->point_count;
        if (!space_variant_of(space, point)->left_out && search_is_open(search, point))
            points[count++] = point;
        if (!count) *swept = k + 1;
    }
    return count;
}

/* Without these two, nothing could be said to be an improvement. */
static int list_obligatory(search_state *search, int *points) {
    int count = 0, untuned = search->space->default_point, incumbent = search->incumbent;
    if (incumbent != NO_POINT && search_is_open(search, incumbent)) points[count++] = incumbent;
    if (untuned != NO_POINT && untuned != incumbent && search_is_open(search, untuned))
        points[count++] = untuned;
    return count;
}

int search_look(search_state *search) {
    int points[2];
    while (!search->stopped && list_obligatory(search, points)) duel(search, points[0], false);
    int present = search_is_timed(search, search->incumbent) ? search->incumbent
                                                             : search->space->default_point;
    if (search->stopped || !search_is_timed(search, present)) return NO_POINT;

    paired_timing timing = {0};
    timing_add(&timing, present);
    timing_add_yardsticks(&timing, search);
    while (timing.rounds < LEAST_FINAL_ROUNDS ||
           (timing.rounds < TIMING_MOST_ROUNDS && timing.seconds < LONG_LOOK))
        if (!timing_round(&timing, search)) return NO_POINT;
    search_was_busy(search);
    search->yardsticks = timing_yardsticks(&timing, search->points[present].score);
    return present;
}

void search_explore(search_state *search, double until, bool exhaustive) {
    int swept = 0, start = NO_POINT;
    while (!search->stopped) {
        int points[2 + SUGGEST_MOST_POINTS];
        int obligatory = list_obligatory(search, points), count = obligatory;
        if (!swept) count += suggest_points(search, points + count);
        if (!swept) start = search_best(search, NULL);
        if (!count && exhaustive) count = sweep(search, start, &swept, points);
        search->settled = !count;
        if (!count || (!obligatory && search_now(search) >= until)) return;
        search->rig.foresee(search->rig.context, points, count);
        duel(search, points[0], !obligatory);
    }
}

/* ---- Taking back the settings that make no difference ------------------- */

/* A setting with no effect on the problem at hand ends up with whatever value was lucky, and may do
 * harm on the next problem. So each has to earn its place, against the same point without it. */

static const double COMPARISON_SECONDS = 0.1;
enum { MOST_ATTEMPTS = 3 };

/* Where nothing can be measured, the setting is kept. */
static bool is_as_fast(search_state *search, int plainer, int point) {
    const search_rig *rig = &search->rig;
    const char *run = rig->run_of(rig->context, plainer);
    if (!run || search->points[plainer].state == POINT_FAILED) return false;
    if (!strcmp(run, rig->run_of(rig->context, point))) {
        search_enter(search, plainer, search->points[point].score);
        return true;
    }
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        paired_timing timing = {0};
        timing_add(&timing, plainer);
        timing_add(&timing, point);
        if (!timing_compare(&timing, search, COMPARISON_SECONDS)) return false;
        if (search_was_busy(search)) continue;
        timing_gain gain = timing_gain_of(&timing, &timing.lanes[1]);
        search_enter(search, plainer, search->points[point].score * gain.median);
        rig->report(rig->context, plainer, true, search->points[plainer].score,
                    timing.lanes[0].count);
        return gain.median < SEARCH_TIE || (gain.low < 1 && gain.median < 1.04);
    }
    return false;
}

/* The point, which is timed, with each such setting at its variant's default. */
static int simplify(search_state *search, int point) {
    const space_variant *variant = space_variant_of(search->space, point);
    for (int k = 0; variant->default_point != NO_POINT && k < variant->axis_count; k++) {
        const space_axis *axis = &variant->axes[k];
        int usual = space_position(variant, axis, variant->default_point);
        int plainer = space_move(variant, axis, point, usual);
        if (plainer != point && search_is_timed(search, point) &&
            is_as_fast(search, plainer, point))
            point = plainer;
    }
    return search_is_timed(search, point) ? point : search_best(search, NULL);
}

/* ---- Deciding ----------------------------------------------------------- */

static void add_if_within(paired_timing *timing, const search_state *search, int point,
                          double lag) {
    if (search_is_timed(search, point) &&
        search->points[point].score <= lag * search->points[timing->lanes[0].point].score)
        timing_add(timing, point);
}

static void add_finalists(paired_timing *timing, const search_state *search, int leader) {
    const search_space *space = search->space;
    timing_add(timing, leader);
    timing_add_yardsticks(timing, search);
    if (search_is_timed(search, search->incumbent)) timing_add(timing, search->incumbent);
    if (search_is_timed(search, space->default_point)) timing_add(timing, space->default_point);
    for (int k = 1, point = leader; k < FINALISTS && point != NO_POINT; k++) {
        point = search_best_above(search, NULL, search->points[point].score);
        add_if_within(timing, search, point, CONTENDER);
    }
    for (int k = 0; k < space->variant_count; k++)
        add_if_within(timing, search, search_best(search, &space->variants[k]), 1.5);
}

/* Leaves the time to those that can still win. Returns how many those are. */
static int retire_losers(paired_timing *timing) {
    int running = 1;
    for (timing_lane *lane = timing->lanes + 1; lane < timing->lanes + timing->lane_count; lane++) {
        if (search_is_yardstick(lane->point) || lane->retired) continue;
        double lag = timing->rounds < 3    ? 10
                     : timing->rounds < 9  ? 1.5
                     : timing->rounds < 15 ? 1.1
                                           : 1.05;
        lane->retired = timing_ratio(timing, lane) > lag;
        running += !lane->retired;
    }
    return running;
}

static bool run_final(paired_timing *timing, search_state *search, double until) {
    while (timing_round(timing, search)) {
        bool contested = retire_losers(timing) > 1;
        if (timing->rounds == TIMING_MOST_ROUNDS) return true;
        if (timing->rounds < LEAST_FINAL_ROUNDS) continue;
        if (search_now(search) >= until || (!contested && timing->seconds >= LONG_DUEL) ||
            (timing->rounds >= ENOUGH_FINAL_ROUNDS && timing->seconds >= LONG_FINAL))
            return true;
    }
    return search->stopped && timing->rounds >= LEAST_FINAL_ROUNDS;
}

/* The margin keeps a point that missed the final from passing the leader. */
void search_rescale(search_state *search, int leader, double seconds) {
    if (!search_is_timed(search, leader)) return;
    double scale = SEARCH_TIE * seconds / search->points[leader].score;
    for (int k = 0; k < search->tried_count; k++) search->points[search->tried[k]].score *= scale;
}

static void enter_final(search_state *search, const paired_timing *timing) {
    double pace = timing_median(&timing->lanes[0]);
    search_rescale(search, timing->lanes[0].point, pace);
    search->yardsticks = timing_yardsticks(timing, pace);
    for (const timing_lane *lane = timing->lanes; lane < timing->lanes + timing->lane_count;
         lane++) {
        if (search_is_yardstick(lane->point)) continue;
        double score = pace * timing_ratio(timing, lane);
        search_enter(search, lane->point, score);
        search->rig.report(search->rig.context, lane->point, true, score, lane->count);
    }
}

static int best_reproducible(const search_state *search) {
    int point = search_best(search, NULL);
    while (point != NO_POINT && !space_variant_of(search->space, point)->reproducible)
        point = search_best_above(search, NULL, search->points[point].score);
    return point;
}

static int spare_compiling(const search_state *search, int best) {
    int own = best;
    while (own != NO_POINT && space_variant_of(search->space, own)->is_borrowed)
        own = search_best_above(search, NULL, search->points[own].score);
    bool is_close =
        own != NO_POINT && search->points[own].score < WORTH_COMPILING * search->points[best].score;
    return is_close ? own : best;
}

/* On a tie the default stays, and else the incumbent, so that results keep their bits from one
 * tuning to the next. */
static int nominate(search_state *search, int best) {
    if (best == NO_POINT) return NO_POINT;
    best = spare_compiling(search, best);
    const int holders[] = {search->space->default_point, search->incumbent};
    for (int k = 0; k < 2; k++)
        if (search_is_timed(search, holders[k]) &&
            search->points[holders[k]].score <= SEARCH_TIE * search->points[best].score &&
            space_variant_of(search->space, holders[k])->reproducible >=
                space_variant_of(search->space, best)->reproducible)
            return holders[k];
    return simplify(search, best);
}

void search_decide(search_state *search, double until) {
    search->had_final = false;
    /* A finalist that fails is out for good, so this ends. */
    for (int leader; !search->stopped && (leader = search_best(search, NULL)) != NO_POINT;) {
        paired_timing timing = {0};
        add_finalists(&timing, search, leader);
        if (!run_final(&timing, search, until)) continue;
        search->had_final = !search_was_busy(search);
        if (search->had_final) enter_final(search, &timing);
        if (search->had_final || search_now(search) >= until) break;
    }
    int best = search_best(search, NULL), reproducible = best_reproducible(search);
    search->nominees[0] = nominate(search, best);
    search->nominees[1] = reproducible == best ? NO_POINT : nominate(search, reproducible);
}
