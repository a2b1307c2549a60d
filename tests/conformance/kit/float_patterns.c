/* Floats on which a careless grouping gives what a loop never would. */
#include "float_patterns.h"

#include <math.h>

static long double uniform(place *p) {
    return (long double)(dice_bits(p->dice) >> 11) * 0x1p-53L;
}

/* Near enough: the sum of three uniform numbers, with a variance of 1. */
static long double normal(place *p) {
    long double sum = 0;
    for (int k = 0; k < 3; k++) sum += uniform(p);
    return 2 * sum - 3;
}

static bool is_special(place *p) {
    return dice_one_in(p->dice, p->rarity);
}

static long double any_sign(place *p) {
    return dice_one_in(p->dice, 2) ? 1 : -1;
}

static term just(long double x) {
    return (term){.x = x};
}

/* ---- Sums --------------------------------------------------------------- */

static term three_tenths(place *p) {
    int64_t at = p->since % 32;
    return just(at == 15 ? 0.1L : at == 16 ? 0.2L : at == 24 ? 0.3L : 0);
}

static term masked_weights(place *p) {
    long double weight = uniform(p);
    return just(dice_one_in(p->dice, 2) ? 0 : weight * weight * weight * weight);
}

/* Whole vectors and tiles of zeros, and terms too small to count, between terms of both signs. */
static term sparse_terms(place *p) {
    long double size = is_special(p)             ? 1
                       : dice_one_in(p->dice, 8) ? (p->is_double ? 0x1p-52L : 0x1p-23L)
                                                 : 0;
    return just(size * normal(p));
}

static term terms_of_any_size(place *p) {
    if (dice_one_in(p->dice, 3)) return just(0);
    int exponent = (int)dice_between(p->dice, p->is_double ? -60 : -30, 4);
    return just(ldexpl(normal(p), exponent));
}

static term infinite_terms(place *p) {
    return just(p->since == 2 ? INFINITY : p->since == 3 + 5 * p->rarity ? -INFINITY : uniform(p));
}

const pattern sum_patterns[] = {
    {"three tenths", three_tenths, 0.7L, STAYS_FINITE},
    {"masked weights", masked_weights, 1000.1L, STAYS_FINITE | CONTINUES},
    {"sparse terms", sparse_terms, -0.3L, STAYS_FINITE | CONTINUES},
    {"terms of any size", terms_of_any_size, 33.3L, STAYS_FINITE},
    {"infinite terms", infinite_terms, 0.1L, 0},
    {0},
};

/* ---- Products ----------------------------------------------------------- */

static term at_most_one(place *p) {
    return just(dice_one_in(p->dice, 2) ? 1 : 1 - 1e-3L * uniform(p));
}

static term either_side_of_one(place *p) {
    if (is_special(p) && dice_one_in(p->dice, 2)) return just(1 + 0.01L * normal(p));
    long double unit = p->is_double ? 0x1p-52L : 0x1p-23L;
    return just(dice_one_in(p->dice, 4) ? 1 + any_sign(p) * unit : 1);
}

static term near_one(place *p) {
    return just(1 + 1e-4L * normal(p));
}

static term probabilities(place *p) {
    return just(p->since < 0 || dice_one_in(p->dice, 4) ? 1 : uniform(p));
}

static term above_one(place *p) {
    return just(p->since < 0 || dice_one_in(p->dice, 4) ? 1 : 1 + uniform(p));
}

static term counting_from_zero(place *p) {
    return just(p->since < 0 ? 1 : p->since % 1000 + (p->since >= 1000));
}

static term up_and_far_down(place *p) {
    if (p->since == 31) return just(p->is_double ? 1e300L : 1e30L);
    return just(p->since < 31 || p->since > 63 ? 1 : p->is_double ? 3e-16L : 0.03L);
}

static term infinity_and_halves(place *p) {
    return just(p->since < 0 ? 1 : p->since == 0 ? INFINITY : 0.5);
}

/* The running value goes to and fro between the ends of the range. Two steps in the same direction
 * are more than the type holds. */
static long double step_to_a_far_level(place *p) {
    if (!is_special(p)) return 1;
    int most = p->is_double ? 900 : 100, from = p->level;
    int step = (int)dice_between(p->dice, most / 2, most);
    if (dice_one_in(p->dice, 2)) step = -step;
    p->level += from + step > most || from + step < -most ? -step : step;
    return ldexpl(1 + 1e-3L * normal(p), p->level - from);
}

static term far_levels(place *p) {
    return just(step_to_a_far_level(p));
}

static term far_levels_of_both_signs(place *p) {
    long double sign = any_sign(p);
    return just(sign * step_to_a_far_level(p));
}

/* Here a loop leaves the range too, at either end, and never comes back as the exact result does.
 */
static term out_and_back(place *p) {
    if (p->since < 0 || p->since % p->rarity || p->since / p->rarity > 3) return just(1);
    bool goes_up = (p->since / p->rarity < 2) == (p->step - p->since) % 2;
    return just(ldexpl(1, (goes_up ? 1 : -1) * (p->is_double ? 900 : 100)));
}

static term zero_then_infinity(place *p) {
    return just(p->since == 1                   ? 0
                : p->since == 2 + 5 * p->rarity ? INFINITY
                : p->since > 0                  ? 3
                                                : 1);
}

const pattern product_patterns[] = {
    {"at most one", at_most_one, 0.7L, STAYS_FINITE | CONTINUES},
    {"either side of one", either_side_of_one, 1.3L, STAYS_FINITE | CONTINUES},
    {"near one", near_one, 1.1L, STAYS_FINITE | DRIFTS},
    {"probabilities", probabilities, 0.9L, STAYS_FINITE},
    {"above one", above_one, 1e-30L, 0},
    {"counting from zero", counting_from_zero, 3, STAYS_FINITE},
    {"up and far down", up_and_far_down, 1.7L, STAYS_FINITE},
    {"infinity and halves", infinity_and_halves, 0.3L, 0},
    {"far levels", far_levels, 1.1L, STAYS_FINITE},
    {"far levels of both signs", far_levels_of_both_signs, -1.1L, STAYS_FINITE},
    {"out and back", out_and_back, 1, 0},
    {"zero then infinity", zero_then_infinity, 0.1L, 0},
    {0},
};

/* ---- Recurrences -------------------------------------------------------- */

static term gates(place *p) {
    long double factor = dice_one_in(p->dice, 50 * p->rarity) ? 0 : 1 - uniform(p) / p->rarity;
    return (term){normal(p), factor};
}

static term factors_near_one(place *p) {
    return (term){p->is_first, near_one(p).x};
}

static term infinite_state(place *p) {
    return (term){p->since == 1 ? INFINITY : 1, 0.9L};
}

/* It changes sign with each negative factor, until a zero makes it NaN. */
static term infinite_state_and_any_factor(place *p) {
    long double factor = p->since == 70 + 9 * p->rarity ? 0 : any_sign(p) * 0.01L;
    return (term){p->since == 1 ? -INFINITY : 1, factor};
}

static term nan_factor_on_zero(place *p) {
    return (term){p->since > 1, p->since == 1 ? NAN : 0.5};
}

static term infinite_factor_on_zero(place *p) {
    return (term){p->since > 1, p->since == 1 ? INFINITY : 0.5};
}

/* The terms just before that factor come to zero, or have the other sign than the state. */
static term infinite_factor(place *p) {
    return (term){p->is_first ? 1000 : is_special(p) ? -1e-3L : 0, p->since == 1 ? INFINITY : 1};
}

static term zero_state(place *p) {
    return (term){p->since == 0, p->since < 0 ? 1e10L : 1};
}

static term state_at_far_levels(place *p) {
    return (term){p->is_first, p->is_first ? 1 : step_to_a_far_level(p)};
}

/* A loan whose payment is just its interest. */
static term growing(place *p) {
    return (term){p->is_first ? 16000 : -1000, 1.0625};
}

const pattern recurrence_patterns[] = {
    {"gates", gates, 0.7L, STAYS_FINITE | CONTINUES},
    {"factors near one", factors_near_one, 1.1L, STAYS_FINITE | DRIFTS},
    {"infinite state", infinite_state, 1, 0},
    {"infinite state and any factor", infinite_state_and_any_factor, 1, 0},
    {"NaN factor on zero", nan_factor_on_zero, 0, 0},
    {"infinite factor on zero", infinite_factor_on_zero, 0, 0},
    {"infinite factor", infinite_factor, 1000, FOLLOWS_SIGN},
    {"zero state", zero_state, 0, STAYS_FINITE},
    {"state at far levels", state_at_far_levels, 1.1L, STAYS_FINITE},
    {"growing", growing, 16000, IS_UNSTABLE},
    {0},
};
