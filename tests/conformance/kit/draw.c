/* Draws a legal call at random, with its arrays and data. */
#include "draw.h"

#include <math.h>

#include "bodies.h"
#include "customs.h"
#include "samples.h"

#define ONE_IN(n) dice_one_in(&d->kinds, n)
#define ONE_OF(...) DICE_PICK(&d->kinds, ((const int32_t[]){__VA_ARGS__}))

static ak_type any_type(drawing *d) {
    return (ak_type)dice_between(&d->kinds, AK_BOOL, AK_C128);
}

static ak_type real_type(drawing *d) {
    return (ak_type)dice_between(&d->kinds, AK_BOOL, AK_BF16);
}

/* ---- Shapes and layouts ------------------------------------------------- */

/* Shares a random number of elements among the axes, often very unevenly. */
static void draw_shape(drawing *d, int64_t most) {
    shape *s = &d->shape;
    s->rank = ONE_OF(0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 8);
    bool takes_axes = d->call.operation != AK_FINDALL && d->call.operation != AK_REDUCE_BY_KEY;
    if (d->call.operation == AK_REDUCE_BY_KEY) s->rank = 1;
    double bits = log2((double)most) *
                  (double)dice_between(&d->sizes, d->round < DRAW_REFILLS ? 80 : 0, 100) / 100;
    int first = (int)dice_between(&d->sizes, 0, AK_MAX_RANK);
    for (int k = 0; k < s->rank; k++) {
        double share =
            k + 1 < s->rank ? (double)dice_between(&d->sizes, 0, 200) / 100 / (s->rank - k) : 1;
        int64_t extent = llround(exp2(bits * share));
        if (dice_one_in(&d->sizes, 4)) extent = INT64_C(1) << (int)(bits * share);
        s->extents[(first + k) % s->rank] = extent;
        bits = fmax(0, bits - log2((double)extent));
    }
    if (s->rank && dice_one_in(&d->sizes, 25)) s->extents[first % s->rank] = 0;
    d->sizes.state += (uint64_t)d->round; /* The refills part ways here. */
    if (takes_axes && ONE_IN(2) && (s->rank > 1 || ONE_IN(4)))
        d->call.options.axis_mask =
            ONE_IN(2) ? AK_AXIS(dice_between(&d->kinds, 0, s->rank ? s->rank - 1 : 0))
                      : (uint32_t)dice_between(&d->kinds, 1, (2 << s->rank) - 1);
}

static ak_array *draw_array(drawing *d, ak_type type, shape s, bool input) {
    layout how = {.shift = dice_one_in(&d->sizes, 2) ? (int)dice_between(&d->sizes, 1, 9) : 0};
    if (ONE_IN(3)) {
        how.rotation = ONE_OF(0, 0, 1, 2);
        how.column_major = ONE_IN(2);
        how.flipped = ONE_IN(2) ? (uint32_t)dice_bits(&d->kinds) : 0;
        how.broadcast = input && ONE_IN(4) ? (uint32_t)dice_bits(&d->kinds) : 0;
        how.gap = ONE_OF(0, 0, 1, 2);
        how.row_gap = ONE_OF(0, 1, 5);
    }
    how.on_host = ONE_IN(2) && s.rank == 0 && d->call.src; /* Once src has settled the device. */
    return array_laid_out(type, s, how);
}

static ak_array *draw_scalar(ak_type type) {
    return array_laid_out(type, (shape){0}, (layout){.on_host = true});
}

static ak_array *draw_per_slice(drawing *d, ak_type type, bool input) {
    return draw_array(d, type, shape_of_slices(d->shape, d->call.options.axis_mask), input);
}

/* Draws src, and dst of the same shape unless `dst` is AK_NONE. */
static ak_array *draw_src_and_dst(drawing *d, ak_type src, ak_type dst) {
    bool in_place = ONE_IN(3) && src == dst;
    ak_array *x = draw_array(d, src, d->shape, !in_place);
    d->call.src = x;
    if (dst) d->call.dst = in_place ? x : draw_array(d, dst, d->shape, false);
    return x;
}

static void draw_extras(drawing *d, const body *first, const body *second) {
    ak_options *o = &d->call.options;
    o->extra_count = first ? first->extra_count : 0;
    if (second && second->extra_count > o->extra_count) o->extra_count = second->extra_count;
    if (o->extra_count) o->extra = d->extra;
    for (size_t k = 0; k < o->extra_count; k++) {
        ak_type type = real_type(d);
        ak_array *extra = ONE_IN(3) ? draw_scalar(type) : draw_array(d, type, d->shape, true);
        d->extra[k] = *samples_fill(extra, SAMPLES_SMALL, &d->sizes);
    }
}

/* ---- Scans and reductions ----------------------------------------------- */

typedef struct {
    ak_type src, dst, init, scale, acctype, running;
    const body *map, *store;
} typing;

static ak_type running_type(const drawing *d, const typing *t) {
    call c = {d->call.operation,
              &(ak_array){.type = t->dst},
              &(ak_array){.type = t->src},
              d->call.op,
              {.acctype = t->acctype,
               .init.type = t->init,
               .scale.type = t->scale,
               .map = t->map ? "" : NULL,
               .store = t->store ? "" : NULL}};
    return oracle_running_type(&c);
}

static bool holds(ak_type running, ak_type type) {
    return !type || type_kind_of(type) <= type_kind_of(running);
}

/* Whether the call is legal, and the samples give it one right result. */
static bool is_sound(ak_op op, const typing *t) {
    if (!t->running || !holds(t->running, t->init) || !holds(t->running, t->scale)) return false;
    if (t->acctype && !t->map && !holds(t->running, t->src)) return false;
    type_kind kind = type_kind_of(t->running);
    bool has_body = t->map || t->store;
    if (type_kind_of(t->src) == KIND_COMPLEX && (has_body || kind != KIND_COMPLEX)) return false;
    if (type_kind_of(t->dst) == KIND_COMPLEX && has_body) return false;
    if (t->src == AK_INDEX && kind > KIND_INTEGER) return false;
    if (kind == KIND_COMPLEX)
        return (op <= AK_MUL || op == AK_LAST) && type_kind_of(t->dst) == KIND_COMPLEX;
    if (op == AK_LOGADDEXP)
        return kind == KIND_FLOAT && type_kind_of(t->dst) == KIND_FLOAT && !t->store;
    if (op == AK_MUL && kind == KIND_FLOAT) return !t->map || t->map == &bodies[MAP_SIGN];
    return op < AK_AND || op == AK_LAST || kind <= KIND_INTEGER;
}

static typing draw_built_in_typing(drawing *d) {
    bool scan = d->call.operation == AK_SCAN;
    d->call.op = ONE_IN(3) ? AK_ADD : (ak_op)dice_between(&d->kinds, AK_ADD, AK_LAST);
    if (ONE_IN(5)) d->call.op = ONE_OF(AK_MIN, AK_MAX, AK_LAST);
    typing t;
    do {
        t = (typing){.src = ONE_IN(20) ? AK_INDEX : any_type(d)};
        t.dst = ONE_IN(2) || t.src == AK_INDEX ? any_type(d) : t.src;
        if (ONE_IN(3)) t.init = ONE_IN(2) ? t.dst : any_type(d);
        if (ONE_IN(6)) t.scale = ONE_IN(2) ? t.dst : any_type(d);
        if (ONE_IN(6))
            t.acctype =
                ONE_OF(AK_BOOL, AK_I8, AK_U16, AK_I32, AK_U32, AK_I64, AK_F32, AK_F64, AK_C64);
        if (!rig.no_source && ONE_IN(6))
            t.map = &bodies[dice_between(&d->kinds, MAP_SIGN, MAP_STATEMENTS)];
        if (!rig.no_source && ONE_IN(6))
            t.store = &bodies[dice_between(&d->kinds, STORE_NONZERO,
                                           scan ? STORE_EVERYTHING : STORE_NONZERO)];
        t.running = running_type(d, &t);
    } while (!is_sound(d->call.op, &t));
    return t;
}

static typing draw_custom_typing(drawing *d) {
    custom_id id = (custom_id)dice_between(&d->kinds, 0, CUSTOM_COUNT - 1);
    const custom *c = custom_get(id);
    typing t = {c->type, c->type, ONE_IN(3) ? c->type : AK_NONE, .running = c->type};
    if (id == CUSTOM_AFFINE && !rig.no_source) {
        if (ONE_IN(2)) t.map = &bodies[MAP_TO_AFFINE], t.src = real_type(d), t.acctype = c->type;
        if (ONE_IN(2)) t.store = &bodies[STORE_FROM_AFFINE], t.dst = ONE_OF(AK_U32, AK_I64, AK_F64);
    }
    d->call.op = t.map || t.store || (!rig.no_source && ONE_IN(3)) ? c->text : c->op;
    return t;
}

static ak_array draw_offsets(drawing *d) {
    int64_t slices = shape_size(shape_of_slices(d->shape, d->call.options.axis_mask));
    int64_t length = slices ? shape_size(d->shape) / slices : 0;
    int64_t count = dice_between(&d->sizes, 0, dice_one_in(&d->sizes, 2) ? 6 : length) +
                    (d->call.operation == AK_REDUCE);
    ak_array *offsets = draw_array(d, ONE_OF(AK_I32, AK_U32, AK_I64, AK_U64), SHAPE(count), false);
    for (int64_t k = 0, at = 0; k < count; k++) {
        if (!dice_one_in(&d->sizes, 4)) at += dice_between(&d->sizes, 0, 3 * length / count);
        array_set(offsets, k, element_of(offsets->type, at < length ? at : length));
    }
    array_upload(offsets);
    return *offsets;
}

static void draw_segments(drawing *d) {
    ak_options *o = &d->call.options;
    ak_type type = ONE_OF(AK_U8, AK_I8, AK_U16, AK_I32, AK_I64, AK_INDEX);
    switch (dice_between(&d->kinds, 0, d->call.operation == AK_REDUCE_BY_KEY ? 2 : 7)) {
    case 0: type = AK_BOOL; /* Falls through. */
    case 1:
        o->heads = *samples_fill(draw_array(d, type, d->shape, true), SAMPLES_SPARSE, &d->sizes);
        break;
    case 2:
        if (ONE_IN(3)) type = ONE_OF(AK_F16, AK_BF16, AK_F32, AK_F64);
        o->keys = *samples_fill(draw_array(d, type, d->shape, true), SAMPLES_RUNS, &d->sizes);
        break;
    case 3: o->offsets = draw_offsets(d); break;
    default: break;
    }
}

static void draw_carry_out(drawing *d, ak_type type) {
    ak_options *o = &d->call.options;
    o->carry_out = *draw_per_slice(d, type, false);
    if (ONE_IN(2) && o->carry_in.type) o->carry_out = o->carry_in;
}

static void draw_beginnings(drawing *d, const typing *t) {
    ak_options *o = &d->call.options;
    ak_op op = d->call.op;
    if (t->init) o->init = *samples_fill_for(draw_scalar(t->init), op, t->running, &d->sizes);
    if (t->scale)
        o->scale = *samples_fill(draw_scalar(t->scale),
                                 op == AK_MUL ? SAMPLES_UNITS : SAMPLES_SMALL, &d->sizes);
    if (d->call.operation == AK_REDUCE_BY_KEY) return;
    if (ONE_IN(4) && !o->keys.type && !o->offsets.type)
        o->carry_in =
            *samples_fill_for(draw_per_slice(d, t->running, false), op, t->running, &d->sizes);
    if (d->call.operation == AK_SCAN && ONE_IN(3)) draw_carry_out(d, t->running);

    const custom *c = custom_with_op(op);
    bool needed =
        c && !t->init && (o->flags & AK_EXCLUSIVE || !shape_size(d->shape) || o->offsets.type);
    if ((ONE_IN(c ? 3 : 12) && !(o->flags & AK_SKIP_NAN)) || needed)
        o->neutral = *array_holding(c ? c->neutral : element_neutral(op, t->running));
}

/* For as many results as there are elements, or fewer. */
static ak_array *draw_list(drawing *d, ak_type type) {
    int64_t room = shape_size(d->shape);
    if (dice_one_in(&d->sizes, 4)) room = dice_between(&d->sizes, 0, room);
    return draw_array(d, type, SHAPE(room), false);
}

static ak_type stored_type(const ak_array *array) {
    return array->type == AK_INDEX ? AK_I64 : array->type;
}

/* An array of the shape that the operation's dst has. */
static ak_array *draw_results(drawing *d, ak_type type) {
    const ak_options *o = &d->call.options;
    if (d->call.operation == AK_SCAN) return draw_array(d, type, d->shape, false);
    if (d->call.operation == AK_REDUCE_BY_KEY) return draw_list(d, type);
    shape kept = d->shape;
    for (int axis = 0; axis < kept.rank; axis++)
        if (!o->axis_mask || o->axis_mask >> axis & 1)
            kept.extents[axis] = o->offsets.type ? o->offsets.shape[0] - 1 : 1;
    return ONE_IN(4) || o->offsets.type ? draw_array(d, type, kept, false)
                                        : draw_per_slice(d, type, false);
}

static void draw_reduction(drawing *d, ak_type type) {
    ak_options *o = &d->call.options;
    uint32_t mask = o->axis_mask;
    bool has_one_axis =
        mask ? !(mask & (mask - 1)) && mask < AK_AXIS(d->shape.rank) : d->shape.rank == 1;
    if (d->call.operation == AK_REDUCE_BY_KEY) {
        draw_segments(d);
        o->carry_out = *draw_per_slice(d, AK_I64, false);
        if (ONE_IN(2) && o->keys.type) o->keys_out = *draw_list(d, stored_type(&o->keys));
    } else if (ONE_IN(2) && has_one_axis) {
        o->offsets = draw_offsets(d);
    }
    d->call.dst = draw_results(d, type);
}

/* Gaps of every length, in floats. */
static void punch_gaps(drawing *d, const ak_array *array) {
    int64_t spacing = INT64_C(1) << dice_between(&d->sizes, 1, 10);
    bool is_gap = dice_one_in(&d->sizes, 2), has_nan = element_is_nan(element_of(array->type, NAN));
    for (int64_t at = 0; has_nan && at < shape_size(d->shape); at++)
        if ((is_gap ^= dice_one_in(&d->sizes, spacing)))
            array_set(array, at, element_of(array->type, NAN));
    if (has_nan) array_upload(array);
}

static void draw_indices(drawing *d, const typing *t) {
    call *c = &d->call;
    c->options.indices = *draw_results(d, ONE_OF(AK_I32, AK_I64));
    const ak_array *dst = c->dst;
    c->dst = NULL;
    if (!ONE_IN(3) || t->store || (t->map && !t->acctype) || oracle_running_type(c) != t->running)
        c->dst = dst;
}

static void draw_scan_or_reduction(drawing *d, int64_t most) {
    call *c = &d->call;
    ak_options *o = &c->options;
    bool scan = c->operation == AK_SCAN;
    typing t = ONE_IN(3) ? draw_custom_typing(d) : draw_built_in_typing(d);
    draw_shape(d, c->op == AK_LOGADDEXP ? 600 : most);
    if (ONE_IN(3) && c->operation != AK_REDUCE_BY_KEY) o->flags |= AK_REVERSE;
    if (ONE_IN(4) && c->op <= AK_LAST) o->flags |= AK_SKIP_NAN;
    if (scan && ONE_IN(3)) o->flags |= AK_EXCLUSIVE;
    if (ONE_IN(8)) o->flags |= AK_MAY_VARY;
    o->acctype = t.acctype;
    o->map = t.map ? t.map->text : NULL;
    o->store = t.store ? t.store->text : NULL;

    ak_array *src = draw_src_and_dst(d, t.src, scan ? t.dst : AK_NONE);
    if (!scan) draw_reduction(d, t.dst);
    if (t.map || t.store == &bodies[STORE_EVERYTHING])
        samples_fill(src, c->op == AK_MUL && !t.map ? SAMPLES_UNITS : SAMPLES_SMALL, &d->sizes);
    else
        samples_fill_for(src, c->op, t.running, &d->sizes);
    if (o->flags & AK_SKIP_NAN && !t.map && !t.store && t.src != AK_INDEX) punch_gaps(d, src);
    draw_extras(d, t.map, t.store);
    if (scan) draw_segments(d);
    draw_beginnings(d, &t);
    if (ONE_IN(2) && (c->op == AK_MIN || c->op == AK_MAX)) draw_indices(d, &t);
}

/* ---- The other operations ----------------------------------------------- */

static void draw_columns(drawing *d) {
    ak_options *o = &d->call.options;
    o->columns = d->columns;
    o->columns_out = d->columns_out;
    o->column_count = (size_t)ONE_OF(1, 1, 2, 3, 8);
    for (size_t k = 0; k < o->column_count; k++) {
        ak_type type = ONE_IN(8) ? AK_INDEX : any_type(d);
        if (ONE_IN(6))
            type = custom_get((custom_id)dice_between(&d->kinds, 0, CUSTOM_COUNT - 1))->type;
        d->columns[k] = *samples_fill(draw_array(d, type, d->shape, true), SAMPLES_BITS, &d->sizes);
        d->columns_out[k] = *draw_list(d, stored_type(&d->columns[k]));
    }
}

/* Factors are units, or seldom 0, so that every grouping is exact and nothing is forgotten soon. */
static void draw_recurrence(drawing *d) {
    ak_options *o = &d->call.options;
    ak_type dst = ONE_OF(AK_F32, AK_F32, AK_F32, AK_F64, AK_F64, AK_F16, AK_BF16, AK_C64, AK_C128);
    ak_type b = ONE_IN(4) ? real_type(d) : dst, a = ONE_IN(4) ? ONE_OF(AK_I8, AK_F32, AK_F16) : dst;
    if (ONE_IN(3)) o->flags = AK_REVERSE;
    samples_fill(draw_src_and_dst(d, b, dst), SAMPLES_SMALL, &d->sizes);
    *d->extra = *(ONE_IN(4) ? draw_scalar(a) : draw_array(d, a, d->shape, true));
    for (int64_t at = 0; at < shape_size(shape_of(d->extra)); at++) {
        int unit = dice_one_in(&d->sizes, 3000) ? 0 : dice_one_in(&d->sizes, 2) ? 1 : -1;
        bool turns = type_kind_of(a) == KIND_COMPLEX && dice_one_in(&d->sizes, 2);
        array_set(d->extra, at, element_of_complex(a, turns ? 0 : unit, turns ? unit : 0));
    }
    array_upload(d->extra);
    o->extra = d->extra;
    o->extra_count = 1;
    draw_segments(d);
    if (ONE_IN(3)) o->init = *samples_fill(draw_scalar(dst), SAMPLES_SMALL, &d->sizes);
    ak_type running = oracle_running_type(&d->call);
    if (ONE_IN(3) && !o->keys.type && !o->offsets.type)
        o->carry_in = *samples_fill(draw_per_slice(d, running, false), SAMPLES_SMALL, &d->sizes);
    if (ONE_IN(3)) draw_carry_out(d, running);
}

static void draw_findall(drawing *d) {
    ak_options *o = &d->call.options;
    const body *map = NULL, *store = NULL;
    if (!rig.no_source && ONE_IN(2)) map = &bodies[ONE_OF(MAP_POSITION, MAP_PRODUCT, MAP_FRACTION)];
    if (!rig.no_source && ONE_IN(2)) store = &bodies[ONE_OF(STORE_VALUE, STORE_RANK)];
    o->map = map ? map->text : NULL;
    o->store = store ? store->text : NULL;

    ak_array *src = draw_src_and_dst(d, map ? real_type(d) : any_type(d), AK_NONE);
    samples_fill(src,
                 map                         ? SAMPLES_SMALL
                 : dice_one_in(&d->sizes, 2) ? SAMPLES_SPARSE
                                             : SAMPLES_DENSE,
                 &d->sizes);
    ak_type type = !store                          ? ONE_OF(AK_I32, AK_U32, AK_I64, AK_U64)
                   : store == &bodies[STORE_VALUE] ? src->type
                                                   : real_type(d);
    if (ONE_IN(2)) draw_columns(d);
    if (ONE_IN(2) || store || !o->column_count) d->call.dst = draw_list(d, type);
    o->carry_out = *draw_per_slice(d, AK_I64, false);
    draw_extras(d, map, store);
}

static void draw_loop(drawing *d) {
    ak_options *o = &d->call.options;
    body_id step = (body_id)dice_between(&d->kinds, STEP_SUM, STEP_AFFINE);
    ak_type carry = step == STEP_SUM    ? AK_I64
                    : step == STEP_HASH ? AK_U32
                                        : custom_get(CUSTOM_AFFINE)->type;
    ak_type dst = step == STEP_AFFINE ? carry
                  : step == STEP_HASH ? real_type(d)
                                      : ONE_OF(AK_I32, AK_I64, AK_F64);
    ak_type src = ONE_IN(6) ? AK_INDEX : step != STEP_AFFINE && ONE_IN(2) ? dst : real_type(d);
    d->call.op = body_step(step);
    if (ONE_IN(3)) o->flags = AK_REVERSE;
    samples_fill(draw_src_and_dst(d, src, ONE_IN(5) ? AK_NONE : dst), SAMPLES_SMALL, &d->sizes);
    draw_extras(d, &bodies[step], NULL);

    bool shared = ONE_IN(2);
    ak_array *first = shared ? draw_scalar(carry) : draw_per_slice(d, carry, false);
    samples_fill(first, step == STEP_SUM ? SAMPLES_SMALL : SAMPLES_BITS, &d->sizes);
    *(shared ? &o->init : &o->carry_in) = *first;
    if (ONE_IN(2) || !d->call.dst) draw_carry_out(d, carry);
}

void draw_call(drawing *d, uint64_t seed, int round) {
    *d = (drawing){.call.options.size = sizeof(ak_options), .kinds = {seed}, .round = round};
    d->sizes.state = dice_bits(&d->kinds) + (uint64_t)(round / DRAW_REFILLS);
    call *c = &d->call;
    c->operation = ONE_OF(AK_SCAN, AK_SCAN, AK_SCAN, AK_SCAN, AK_SCAN, AK_REDUCE, AK_REDUCE,
                          AK_FINDALL, AK_LOOP, AK_RECURRENCE, AK_REDUCE_BY_KEY);
    if (c->operation == AK_LOOP && rig.no_source) c->operation = AK_SCAN;
    d->route = ONE_OF(ROUTE_DIRECT, ROUTE_DIRECT, ROUTE_PLAN, ROUTE_PLAN_AND_WORKSPACE);

    /* Beyond this, sums of the samples would round in f32. */
    int64_t most = rig_size(ONE_IN(8) ? 300000 : 20000, 700);
    if (c->operation == AK_SCAN || c->operation == AK_REDUCE || c->operation == AK_REDUCE_BY_KEY) {
        draw_scan_or_reduction(d, most);
    } else {
        draw_shape(d, most);
        (c->operation == AK_FINDALL ? draw_findall
         : c->operation == AK_LOOP  ? draw_loop
                                    : draw_recurrence)(d);
    }
    const custom *mine = custom_with_op(c->op);
    draw_algorithm(d, c->operation == AK_LOOP || c->options.map || c->options.store ||
                          (mine && c->op == mine->text));
}
