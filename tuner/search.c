/* Each new point fights a duel with the leader, for only as long as it might win. Then the best
 * few run a final, because the lowest of many noisy scores is likely to be a lucky one. */
#include "search.h"

#include "guide.h"
#include "race.h"

#include <stdlib.h>

static const double CONTENDER = 1.15; /* Lags up to this may be noise. */
static const double CLEAR_LEAD = 1.12;
static const double SHORTEST_DUEL = 0.02; /* Seconds; one interruption can spoil less. */
static const double LONG_DUEL = 0.1, LONG_FINAL = 0.6;
enum { FINALISTS = 6, LEAST_FINAL_ROUNDS = 5, ENOUGH_FINAL_ROUNDS = 25 };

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
                             .winner = NO_POINT};
    return search->points && search->tried;
}

void search_release(search_state *search) {
    free(search->points);
    free(search->tried);
}

static double now(const search_state *search) {
    return search->rig.now(search->rig.context);
}

static bool is_timed(const search_state *search, int point) {
    return point >= 0 && search->points[point].state == POINT_TIMED;
}

/* The best point whose score is above `floor`. */
static int best_above(const search_state *search, const space_variant *variant, double floor) {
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
    return best_above(search, variant, 0);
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

/* ---- Exploring ---------------------------------------------------------- */

/* Noise only adds time, so a challenger whose fastest sample lags by this much has lost. */
static double hopeless_lag(int rounds) {
    return rounds < 2 ? 3 : rounds < 3 ? 1.5 : rounds < 5 ? CONTENDER : 1.05;
}

static bool duel_is_over(const race_state *race) {
    const race_lane *leader = &race->lanes[0], *challenger = &race->lanes[race->lane_count - 1];
    double spent = race->seconds + challenger->samples[0];
    if (race->rounds == RACE_MOST_ROUNDS) return true;
    if (spent < SHORTEST_DUEL) return false;
    if (challenger == leader) return race->rounds >= 3;
    if (race_fastest(challenger) > hopeless_lag(race->rounds) * race_median(leader)) return true;
    return spent >= LONG_DUEL && race->rounds >= (race_ratio(race, challenger) < 1 ? 9 : 5);
}

/* The best score is a lucky one. If each took over as the yardstick, luck would pile up, and later
 * points would look ever faster than earlier ones. */
static int choose_pacemaker(search_state *search) {
    int best = search_best(search, NULL);
    if (!is_timed(search, search->pacemaker) ||
        search->points[search->pacemaker].score > CLEAR_LEAD * search->points[best].score)
        search->pacemaker = best;
    return search->pacemaker;
}

/* If it is the leader that fails, the point stays open. */
static void duel(search_state *search, int point) {
    int leader = choose_pacemaker(search);
    race_state race = {0};
    race_add(&race, leader);
    race_add(&race, point);
    do {
        if (!race_round(&race, search)) return;
    } while (!duel_is_over(&race));
    const race_lane *lane = &race.lanes[race.lane_count - 1];
    double pace = leader == NO_POINT ? race_median(lane) : search->points[leader].score;
    search_enter(search, point, pace * race_ratio(&race, lane));
    search->rig.report(search->rig.context, point, false, search->points[point].score, lane->count);
}

/* Goes through all points, beginning with the variant that `start` is of, so that a sweep which is
 * cut short has covered what matters most. None of the first `*swept` is open. */
static int sweep(search_state *search, int start, int *swept, int points[GUIDE_MOST_POINTS]) {
    const search_space *space = search->space;
    int count = 0, first = start == NO_POINT ? 0 : space_variant_of(space, start)->first;
    for (int k = *swept; k < space->point_count && count < GUIDE_MOST_POINTS; k++) {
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

void search_explore(search_state *search, double until, bool exhaustive) {
    int swept = 0, start = NO_POINT;
    while (!search->stopped) {
        int points[2 + GUIDE_MOST_POINTS];
        int obligatory = list_obligatory(search, points), count = obligatory;
        if (!swept) count += guide_suggest(search, points + count);
        if (!swept) start = search_best(search, NULL);
        if (!count && exhaustive) count = sweep(search, start, &swept, points);
        search->settled = !count;
        if (!count || (!obligatory && now(search) >= until)) return;
        search->rig.foresee(search->rig.context, points, count);
        duel(search, points[0]);
    }
}

/* ---- Deciding ----------------------------------------------------------- */

static void add_if_within(race_state *race, const search_state *search, int point, double lag) {
    if (is_timed(search, point) &&
        search->points[point].score <= lag * search->points[race->lanes[0].point].score)
        race_add(race, point);
}

static void add_finalists(race_state *race, const search_state *search, int leader) {
    const search_space *space = search->space;
    race_add(race, leader);
    race_add(race, COPY_POINT);
    if (is_timed(search, search->incumbent)) race_add(race, search->incumbent);
    if (is_timed(search, space->default_point)) race_add(race, space->default_point);
    for (int k = 1, point = leader; k < FINALISTS && point != NO_POINT; k++) {
        point = best_above(search, NULL, search->points[point].score);
        add_if_within(race, search, point, CONTENDER);
    }
    for (int k = 0; k < space->variant_count; k++)
        add_if_within(race, search, search_best(search, &space->variants[k]), 1.5);
}

/* Leaves the time to those that can still win. Returns how many those are. */
static int retire_losers(race_state *race) {
    int running = 1;
    for (race_lane *lane = race->lanes + 1; lane < race->lanes + race->lane_count; lane++) {
        if (lane->point == COPY_POINT || lane->retired) continue;
        double lag = race->rounds < 3    ? 10
                     : race->rounds < 9  ? 1.5
                     : race->rounds < 15 ? 1.1
                                         : 1.05;
        lane->retired = race_ratio(race, lane) > lag;
        running += !lane->retired;
    }
    return running;
}

static bool run_final(race_state *race, search_state *search, double until) {
    while (race_round(race, search)) {
        bool contested = retire_losers(race) > 1;
        if (race->rounds == RACE_MOST_ROUNDS) return true;
        if (race->rounds < LEAST_FINAL_ROUNDS) continue;
        if (now(search) >= until || (!contested && race->seconds >= LONG_DUEL) ||
            (race->rounds >= ENOUGH_FINAL_ROUNDS && race->seconds >= LONG_FINAL))
            return true;
    }
    return search->stopped && race->rounds >= LEAST_FINAL_ROUNDS;
}

/* The margin keeps a point that missed the final from passing the leader. */
void search_rescale(search_state *search, int leader, double seconds) {
    if (!is_timed(search, leader)) return;
    double scale = SEARCH_TIE * seconds / search->points[leader].score;
    for (int k = 0; k < search->tried_count; k++) search->points[search->tried[k]].score *= scale;
}

static void enter_final(search_state *search, const race_state *race) {
    double pace = race_median(&race->lanes[0]);
    search_rescale(search, race->lanes[0].point, pace);
    for (const race_lane *lane = race->lanes; lane < race->lanes + race->lane_count; lane++) {
        double score = pace * race_ratio(race, lane);
        if (lane->point == COPY_POINT) {
            search->copy_seconds = score;
        } else {
            search_enter(search, lane->point, score);
            search->rig.report(search->rig.context, lane->point, true, score, lane->count);
        }
    }
}

/* On a tie the incumbent stays, so that results keep their bits from one tuning to the next;
 * but never in place of a default that was faster. */
static int pick_winner(const search_state *search) {
    int best = search_best(search, NULL), untuned = search->space->default_point;
    if (!is_timed(search, search->incumbent)) return best;
    double score = search->points[search->incumbent].score;
    if (score > SEARCH_TIE * search->points[best].score) return best;
    bool behind = is_timed(search, untuned) && search->points[untuned].score < score;
    return behind ? untuned : search->incumbent;
}

void search_decide(search_state *search, double until) {
    /* A finalist that fails is out for good, so this ends. */
    for (int leader; !search->stopped && (leader = search_best(search, NULL)) != NO_POINT;) {
        race_state race = {0};
        add_finalists(&race, search, leader);
        if (!run_final(&race, search, until)) continue;
        enter_final(search, &race);
        break;
    }
    search->winner = pick_winner(search);
}
