/* Sums and products are special cases of h = a * h + b, so one loop follows all three. */
#include "float_rules.h"

#include <complex.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef long double complex number;

/* What is known of a running value. */
typedef struct {
    bool has_begun;
    number exact, loop;
    long double magnitude; /* The same steps, taken on magnitudes. */
    long double roundings; /* A loop's worst error, over the unit roundoff. */
    bool has_negative_factor;
    element result; /* The call's, if it shows one. */
} running;

typedef struct {
    const call *call;
    const arrangement *arrangement;
    int64_t length;
    bool is_complex;
    long double within, roundoff, least_normal;
} judge;

static number number_of(const judge *j, element x) {
    return j->is_complex ? __builtin_complex(element_real(x), element_imaginary(x))
                         : element_real(x);
}

static long double size_of(const judge *j, number x) {
    return j->is_complex ? cabsl(x) : fabsl(creall(x));
}

/* Real infinities must not meet an imaginary part of zero. */
static number times(const judge *j, number a, number b) {
    return j->is_complex ? a * b : creall(a) * creall(b);
}

static number rounded(const judge *j, number x) {
    return j->roundoff < FLT_EPSILON / 2 ? (double complex)x : (float complex)x;
}

/* Long doubles take hundreds of cycles over an infinity or a NaN, and doubles give the same there.
 */
static number stepped(const judge *j, number a, number h, number b, bool rounds) {
    if (!j->is_complex && !isfinite(creall(h))) {
        double lost = isnan(creall(h)) ? NAN : signbit(creall(h)) ? -INFINITY : INFINITY;
        return (double)creall(a) * lost + (double)creall(b);
    }
    return rounds ? rounded(j, rounded(j, times(j, a, h)) + b) : times(j, a, h) + b;
}

/* A real value that is not finite never is again, and must be met exactly. */
static bool has_slack(const judge *j, const running *h) {
    return j->is_complex || isfinite(creall(h->exact));
}

static running starting_from(const judge *j, const ak_array *start, int64_t slice) {
    if (!start->type) return (running){0};
    element value = array_get(start, slice);
    number h = number_of(j, value);
    return (running){.has_begun = true,
                     .exact = h,
                     .loop = h,
                     .magnitude = size_of(j, h),
                     .has_negative_factor = creall(h) < 0,
                     .result = element_convert(value, j->call->dst->type)};
}

static void advance(const judge *j, running *h, number x, int64_t index) {
    const call *c = j->call;
    number a = c->op == AK_MUL ? x : 1, b = c->op == AK_MUL ? 0 : x;
    if (c->operation == AK_RECURRENCE) a = number_of(j, array_get(c->options.extra, index));
    if (h->has_begun) {
        h->exact = stepped(j, a, h->exact, b, false);
        h->loop = stepped(j, a, h->loop, b, true);
        if (has_slack(j, h)) {
            h->magnitude = size_of(j, a) * h->magnitude + size_of(j, b);
            h->roundings = size_of(j, a) * h->roundings + h->magnitude;
        }
    } else {
        *h = (running){.has_begun = true, .exact = x, .loop = x, .magnitude = size_of(j, x)};
    }
    h->has_negative_factor |= creall(a) < 0;
}

/* ---- The rules ---------------------------------------------------------- */

static bool goes_against(long double direction, long double before, long double after) {
    return (direction >= 0 && after < before) || (direction <= 0 && after > before);
}

static bool moves_against_its_term(const judge *j, element before, const running *after, number x) {
    if (j->call->operation != AK_SCAN || !before.type) return false;
    number from = number_of(j, before), to = number_of(j, after->result);
    if (j->call->op == AK_MUL)
        return !j->is_complex && !after->has_negative_factor &&
               goes_against(creall(x) - 1, creall(from), creall(to));
    return goes_against(creall(x), creall(from), creall(to)) ||
           goes_against(cimagl(x), cimagl(from), cimagl(to));
}

static bool is_near(ak_type stored, long double got, long double right, long double slack) {
    if (!isfinite(right)) return got == right || (isnan(got) && isnan(right));
    return fabsl(got - right) <= slack || (got >= element_real(element_of(stored, right - slack)) &&
                                           got <= element_real(element_of(stored, right + slack)));
}

static bool is_right(const judge *j, const running *h) {
    ak_type stored = h->result.type;
    number got = number_of(j, h->result);
    long double slack = j->roundoff * (4 * h->roundings + 16 * h->magnitude);
    slack = j->within > 0 ? fminl(slack, j->within * h->magnitude) : 0;
    if (h->magnitude > 0 && h->magnitude < 2 * j->least_normal) slack += 2 * j->least_normal;
    if (is_near(stored, creall(got), creall(h->exact), slack) &&
        is_near(stored, cimagl(got), cimagl(h->exact), slack))
        return true;
    bool loop_left_range = h->loop == 0 || !isfinite(creall(h->loop));
    return loop_left_range && is_near(stored, creall(got), creall(h->loop), 0) && cimagl(got) == 0;
}

/* ---- Slices ------------------------------------------------------------- */

/* The running value after a step, if the call shows it. `ends` counts the segments that are over.
 */
static element shown(const judge *j, int64_t slice, int64_t step, int64_t *ends) {
    const call *c = j->call;
    bool is_last = step == j->length - 1;
    bool is_end = is_last || arrangement_restarts(j->arrangement, j->length, slice, step + 1);
    if (c->operation == AK_REDUCE || c->operation == AK_REDUCE_BY_KEY)
        return is_end ? array_get(c->dst, (*ends)++) : (element){0};
    bool is_exclusive = c->options.flags & AK_EXCLUSIVE;
    if (is_exclusive && is_last && c->options.carry_out.type)
        return element_convert(array_get(&c->options.carry_out, slice), c->dst->type);
    if (is_exclusive && is_end) return (element){0};
    return array_get(c->dst,
                     arrangement_visit(j->arrangement, j->length, slice, step + is_exclusive));
}

static const char *described(const char *breach, int64_t slice, int64_t step, number x,
                             element before, const running *after) {
    static char text[512];
    (void)snprintf(text, sizeof text,
                   "at step %" PRId64 " of slice %" PRId64 ", %s: the element %.9Lg leads from %s "
                   "to %s. The exact result is %.17Lg, and a loop's %.17Lg",
                   step, slice, breach, creall(x),
                   before.type ? element_show(before).text : "an unseen value",
                   element_show(after->result).text, creall(after->exact), creall(after->loop));
    return text;
}

static const char *breach_in_slice(const judge *j, int64_t slice, int64_t *ends) {
    const call *c = j->call;
    const ak_options *o = &c->options;
    running h = starting_from(j, o->carry_in.type ? &o->carry_in : &o->init, slice);
    for (int64_t step = 0; step < j->length; step++) {
        int64_t index = arrangement_visit(j->arrangement, j->length, slice, step);
        if (arrangement_restarts(j->arrangement, j->length, slice, step))
            h = starting_from(j, &o->init, slice);
        number x = number_of(j, array_get(c->src, index));
        if (o->map) x = -x;
        element before = h.result;
        advance(j, &h, x, index);
        h.result = shown(j, slice, step, ends);
        if (!h.result.type) continue;
        if (!is_right(j, &h)) return described("the result is wrong", slice, step, x, before, &h);
        if (moves_against_its_term(j, before, &h, x))
            return described("the result moves against its term", slice, step, x, before, &h);
    }
    if (!o->carry_out.type || c->operation == AK_REDUCE_BY_KEY) return NULL;
    running carried = h;
    carried.result = element_convert(array_get(&o->carry_out, slice), c->dst->type);
    if (elements_agree(carried.result, h.result, 0)) return NULL;
    return described("carry_out is not the last result", slice, j->length, 0, h.result, &carried);
}

const char *float_rules_breach(const call *c, const arrangement *a, long double within) {
    ak_type type = oracle_running_type(c);
    bool is_double = type == AK_F64 || type == AK_C128;
    judge j = {.call = c,
               .arrangement = a,
               .length = shape_size(shape_of(c->src)) / a->slices,
               .is_complex = type_kind_of(type) == KIND_COMPLEX,
               .within = within,
               .roundoff = (is_double ? DBL_EPSILON : FLT_EPSILON) / 2,
               .least_normal = is_double ? DBL_MIN : FLT_MIN};
    const char *breach = NULL;
    for (int64_t slice = 0, ends = 0; slice < a->slices && !breach; slice++)
        breach = breach_in_slice(&j, slice, &ends);
    return breach;
}
