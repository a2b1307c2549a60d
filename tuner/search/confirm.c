/* A challenger has to win three visits by more than their noise, and lose none. Wins are a biased
 * sample, so its gain is then measured afresh, and it is dropped if that ever shows none. */
#include "confirm.h"

#include <math.h>

static const double MARGIN = 1.03; /* A smaller gain is not worth the risk. */
static const double DRIFT = 1.25;  /* Of the copy, from its usual time. */
enum { MOST_DOUBTS = 4, MOST_DRIFTS = 16 };

void confirm_add(confirmation *self, const search_state *search, int point) {
    if (point == NO_POINT || point == search->space->default_point) return;
    int place = self->count;
    for (int k = 0; k < self->count; k++) {
        if (self->challengers[k].point == point) return;
        if (self->challengers[k].is_out && self->count == CONFIRM_MOST_CHALLENGERS) place = k;
    }
    if (place == CONFIRM_MOST_CHALLENGERS) return;
    self->count += place == self->count;
    self->challengers[place] = (challenger){.point = point};
    if (!self->copies.count && search->yardsticks.copy > 0)
        self->copies.samples[self->copies.count++] = search->yardsticks.copy;
}

/* Throttling, or another user of a GPU or of the memory, shows in the copy alone. */
static bool has_drifted(confirmation *self, double copy_seconds) {
    if (copy_seconds <= 0) return false;
    double usual = timing_median(&self->copies);
    if (self->copies.count < CONFIRM_MOST_COPIES)
        self->copies.samples[self->copies.count++] = copy_seconds;
    return usual > 0 && fmax(copy_seconds / usual, usual / copy_seconds) > DRIFT;
}

static double extend_mean(double mean, int count, double value) {
    return pow(mean, (double)count / (count + 1)) * pow(value, 1.0 / (count + 1));
}

static void add_fresh_visit(challenger *self, timing_gain gain) {
    if (!self->fresh_visits) self->gain = gain;
    self->gain.low = fmin(self->gain.low, gain.low);
    self->gain.high = fmax(self->gain.high, gain.high);
    self->gain.median = extend_mean(self->gain.median, self->fresh_visits++, gain.median);
}

/* A visit in which the copy drifted cannot speak for a challenger. But the machine may well stay
 * like that, so a loss counts all the same. */
static void judge(challenger *self, timing_gain gain, bool has_drifted) {
    bool has_won = self->wins == CONFIRM_WINS;
    if (gain.median < (has_won || has_drifted ? 1 : SEARCH_TIE)) {
        self->is_out = true;
    } else if (has_drifted) {
        self->is_out = !self->fresh_visits && ++self->drifts == MOST_DRIFTS;
    } else if (!has_won && (gain.median < MARGIN || gain.low <= 1)) {
        self->is_out = ++self->doubts == MOST_DOUBTS;
    } else if (has_won) {
        add_fresh_visit(self, gain);
        self->is_out = self->gain.median < SEARCH_TIE;
    } else {
        self->winning_gain = extend_mean(self->winning_gain, self->wins++, gain.median);
    }
}

visit_outcome confirm_visit(confirmation *self, search_state *search, double seconds) {
    paired_timing timing = {0};
    timing_add(&timing, search->space->default_point);
    timing_add_yardsticks(&timing, search);
    const timing_lane *lane = &timing.lanes[timing.lane_count]; /* The first challenger's. */
    challenger *const end = self->challengers + self->count;
    for (challenger *each = self->challengers; each < end; each++)
        if (!each->is_out) timing_add(&timing, each->point);

    if (!timing_compare(&timing, search, seconds)) {
        bool default_failed = search->points[search->space->default_point].state == POINT_FAILED;
        for (challenger *each = self->challengers; each < end; each++)
            each->is_out |= default_failed || search->points[each->point].state == POINT_FAILED;
        return VISIT_CUT_SHORT;
    }
    if (search_was_busy(search)) return VISIT_BUSY;

    bool drifted = has_drifted(self, timing_median(&timing.lanes[1]));
    for (challenger *each = self->challengers; each < end; each++)
        if (!each->is_out) judge(each, timing_gain_of(&timing, lane++), drifted);
    if (!drifted || !self->visits) {
        self->default_seconds = timing_median(&timing.lanes[0]);
        self->yardsticks = timing_yardsticks(&timing, self->default_seconds);
    }
    self->visits += !drifted;
    return drifted ? VISIT_DRIFTED : VISIT_COUNTED;
}

int confirm_visits_left(const confirmation *self) {
    int most = 0;
    for (const challenger *each = self->challengers; each < self->challengers + self->count; each++)
        if (!each->is_out && !each->fresh_visits && CONFIRM_WINS + 1 - each->wins > most)
            most = CONFIRM_WINS + 1 - each->wins;
    return most;
}

/* On a tie the earlier challenger stays ahead. */
int confirm_rank(const confirmation *self, const challenger *ranked[CONFIRM_MOST_CHALLENGERS]) {
    int count = 0;
    for (const challenger *each = self->challengers; each < self->challengers + self->count;
         each++) {
        if (each->is_out || !each->fresh_visits) continue;
        int place = count++;
        for (; place > 0 && each->winning_gain > SEARCH_TIE * ranked[place - 1]->winning_gain;
             place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = each;
    }
    return count;
}
