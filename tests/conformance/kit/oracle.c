/* The contract as serial loops over the arrays' mirrors. */
#include "oracle.h"

#include <stdlib.h>

#include "bodies.h"
#include "customs.h"

/* ---- The running type --------------------------------------------------- */

static ak_type integer_type(bool is_signed, size_t size) {
    for (ak_type type = AK_I8; type <= AK_U64; type++)
        if (type_is_signed(type) == is_signed && ak_type_size(type) == size) return type;
    return AK_NONE;
}

static ak_type join(const ak_type *types, size_t count, bool ordered) {
    type_kind kind = KIND_BOOL;
    size_t widest[2] = {0, 0}; /* Unsigned, signed. */
    bool doubles = false;
    for (const ak_type *t = types; t < types + count; t++) {
        if (!*t) continue;
        if (type_kind_of(*t) == KIND_CUSTOM) return *t;
        if (type_kind_of(*t) > kind) kind = type_kind_of(*t);
        doubles |= *t == AK_F64 || *t == AK_C128;
        size_t size = *t == AK_INDEX ? 8 : ak_type_size(*t), *most = &widest[type_is_signed(*t)];
        if (type_kind_of(*t) == KIND_INTEGER && size > *most) *most = size;
    }
    if (kind == KIND_BOOL) return AK_BOOL;
    if (kind == KIND_FLOAT) return doubles ? AK_F64 : AK_F32;
    if (kind == KIND_COMPLEX) return doubles ? AK_C128 : AK_C64;
    if (widest[1] > widest[0]) return integer_type(true, widest[1]);
    return ordered && widest[1] ? integer_type(true, 2 * widest[0])
                                : integer_type(false, widest[0]);
}

static ak_type widened_for_map(const call *c, ak_type type) {
    const ak_options *o = &c->options;
    bool is_total = c->operation != AK_REDUCE_BY_KEY && o->carry_out.type == type;
    if (o->carry_in.type == type || o->neutral.type == type || is_total) return type;
    if (c->op > AK_LAST || type_kind_of(type) > KIND_FLOAT || ak_type_size(type) == 8) return type;
    if (type == AK_BOOL ? !o->store || c->op != AK_ADD
                        : !o->store && c->op != AK_MIN && c->op != AK_MAX)
        return type;
    for (size_t k = 0; k <= o->extra_count; k++) {
        ak_type read = k ? o->extra[k - 1].type : c->src->type;
        size_t size = read == AK_INDEX ? 8 : ak_type_size(read);
        if (type == AK_F32 && read == AK_F64) return AK_F64;
        if (type != AK_F32 && (type == AK_BOOL ? read != AK_BOOL : size > ak_type_size(type)))
            return AK_I64;
    }
    return type;
}

ak_type oracle_running_type(const call *c) {
    const ak_options *o = &c->options;
    ak_type dst = c->dst ? c->dst->type : AK_NONE;
    if (o->acctype) return join(&o->acctype, 1, false);
    if (c->operation == AK_REDUCE && dst == AK_BOOL && (c->op == AK_OR || c->op == AK_AND))
        return AK_BOOL;
    ak_type types[] = {o->store && type_kind_of(dst) == KIND_CUSTOM ? AK_NONE : dst,
                       o->map ? AK_NONE : c->src->type, o->init.type, o->scale.type,
                       c->operation == AK_RECURRENCE ? o->extra->type : AK_NONE};
    ak_type joined = join(types, COUNT(types), c->op == AK_MIN || c->op == AK_MAX);
    return joined && o->map ? widened_for_map(c, joined) : joined;
}

/* ---- Slices ------------------------------------------------------------- */

/* One slice of a call. */
typedef struct {
    const call *call;
    int64_t slice, length;
    ak_type type;
} walk;

static bool along(const call *c, int axis) {
    return !c->options.axis_mask || c->options.axis_mask >> axis & 1;
}

/* The row-major position in src of position i of the slice. */
static int64_t position_of(const walk *w, int64_t i) {
    int64_t position = 0, weight = 1, slice = w->slice;
    for (int axis = w->call->src->rank - 1; axis >= 0; axis--) {
        int64_t extent = w->call->src->shape[axis], *rest = along(w->call, axis) ? &i : &slice;
        position += (*rest < extent ? *rest : *rest % extent) * weight;
        *rest = *rest < extent ? 0 : *rest / extent;
        weight *= extent;
    }
    return position;
}

static int64_t visited(const walk *w, int64_t step) {
    return w->call->options.flags & AK_REVERSE ? w->length - 1 - step : step;
}

static scope scope_at(const walk *w, int64_t i) {
    const ak_options *o = &w->call->options;
    int64_t position = position_of(w, i);
    scope s = {.x = array_get(w->call->src, position), .i = i};
    for (size_t k = 0; k < o->extra_count && k < COUNT(s.extra); k++)
        s.extra[k] = array_get(&o->extra[k], position);
    return s;
}

static element given(const ak_array *array, int64_t position, ak_type type) {
    return array->type ? element_convert(array_get(array, position), type) : (element){0};
}

static element either(element first, element second) {
    return first.type ? first : second;
}

static void put(const ak_array *array, int64_t position, element value) {
    if (array && array->type) array_set(array, position, element_convert(value, array->type));
}

static element through(const char *text, scope *s, element plain) {
    return text ? body_with_text(text)->evaluate(s) : plain;
}

/* ---- Scans and reductions ----------------------------------------------- */

/* With AK_SKIP_NAN, whether the operator's neutral is NaN. */
static bool skips_itself(const walk *w) {
    ak_op op = w->call->op;
    return w->call->options.flags & AK_SKIP_NAN && type_kind_of(w->type) > KIND_INTEGER &&
           (op == AK_MIN || op == AK_MAX || op == AK_LAST);
}

static element neutral_of(const walk *w) {
    const call *c = w->call;
    if (c->options.neutral.type || c->op > AK_LAST) return given(&c->options.neutral, 0, w->type);
    return element_neutral(skips_itself(w) ? AK_LAST : c->op, w->type);
}

static element combine(ak_op op, element a, element b) {
    if (!a.type) return b;
    const custom *mine = custom_with_op(op);
    if (!mine) return element_combine(op, a, b);
    element result = {.type = a.type};
    mine->combine(result.bytes, a.bytes, b.bytes, NULL);
    return result;
}

static int64_t offsets_up_to(const ak_array *offsets, int64_t value) {
    int64_t low = 0, high = offsets->shape[0];
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (element_real(array_get(offsets, middle)) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_segment(const walk *w, int64_t step) {
    const ak_options *o = &w->call->options;
    int64_t i = visited(w, step), previous = visited(w, step - 1);
    if (o->heads.type) return element_bits(array_get(&o->heads, position_of(w, i))) != 0;
    if (step == 0) return false;
    if (o->offsets.type)
        return offsets_up_to(&o->offsets, i) != offsets_up_to(&o->offsets, previous);
    if (!o->keys.type) return false;
    element a = array_get(&o->keys, position_of(w, i)),
            b = array_get(&o->keys, position_of(w, previous));
    return element_real(a) != element_real(b) && !(element_is_nan(a) && element_is_nan(b));
}

/* A running value, and where it came from. */
typedef struct {
    element value;
    int64_t from;
    bool is_neutral;
} state;

static state advance(const walk *w, state before, element x, int64_t i) {
    const call *c = w->call;
    if (c->options.flags & AK_SKIP_NAN && element_is_nan(x)) {
        if (skips_itself(w)) return before.value.type ? before : (state){x, -1, false};
        x = element_neutral(c->op, w->type);
    }
    if (!before.value.type || (skips_itself(w) && element_is_nan(before.value)))
        return (state){x, i, false};
    element after = combine(c->op, before.value, x);
    return (state){after,
                   !before.is_neutral && elements_agree(after, before.value, 0) ? before.from : i,
                   false};
}

static int64_t capacity_of(const call *c) {
    const ak_options *o = &c->options;
    const ak_array *outputs[] = {c->dst, &o->indices, &o->keys_out};
    int64_t capacity = INT64_MAX;
    for (size_t k = 0; k < COUNT(outputs) + o->column_count; k++) {
        const ak_array *output =
            k < COUNT(outputs) ? outputs[k] : &o->columns_out[k - COUNT(outputs)];
        if (output && output->type && output->shape[0] < capacity) capacity = output->shape[0];
    }
    return capacity;
}

static void put_result(const walk *w, int64_t position, scope s, state result) {
    s.y = either(result.value, neutral_of(w));
    put(w->call->dst, position, through(w->call->options.store, &s, s.y));
    put(&w->call->options.indices, position, element_of(AK_I64, result.from));
}

/* Segments lie in dst as positions do in src. */
static void put_segment(const walk *w, int64_t segment, state result) {
    call results = *w->call;
    results.src = results.dst ? results.dst : &results.options.indices;
    if (segment >= 0 &&
        (results.options.groups.type || segment < results.options.offsets.shape[0] - 1))
        put_result(w, position_of(&(walk){.call = &results, .slice = w->slice}, segment),
                   (scope){0}, result);
}

/* One running value for each group, or without groups one in all. The caller frees them. */
static state *states_of(const walk *w, state first) {
    int64_t count = w->call->options.group_count + 1;
    state *states = malloc((size_t)count * sizeof *states);
    if (!states) rig_fail("out of memory");
    while (count--) states[count] = first;
    return states;
}

static int64_t group_of(const walk *w, int64_t i) {
    const ak_array *groups = &w->call->options.groups;
    return groups->type ? (int64_t)element_bits(array_get(groups, position_of(w, i))) : 0;
}

static void scan_or_reduce(const walk *w) {
    const call *c = w->call;
    const ak_options *o = &c->options;
    bool exclusive = o->flags & AK_EXCLUSIVE,
         by_offsets = c->operation == AK_REDUCE && o->offsets.type;
    state fresh = {given(&o->init, 0, w->type), -1, false};
    if (exclusive && !o->init.type) fresh = (state){neutral_of(w), -1, true};
    state running =
        o->carry_in.type ? (state){given(&o->carry_in, w->slice, w->type), -1, false} : fresh;
    state *states = states_of(w, running);
    int64_t runs = 0;
    for (int64_t k = 0; by_offsets && k < o->offsets.shape[0]; k++) put_segment(w, k, fresh);
    for (int64_t step = 0; step < w->length; step++) {
        scope s = scope_at(w, visited(w, step));
        element x = element_convert(through(o->map, &s, s.x), w->type);
        if (o->scale.type) x = element_combine(AK_MUL, x, given(&o->scale, 0, w->type));
        bool is_head = starts_segment(w, step);
        state before = is_head ? fresh : states[group_of(w, s.i)];
        running = states[group_of(w, s.i)] = advance(w, before, x, s.i);
        if (c->operation == AK_SCAN)
            put_result(w, position_of(w, s.i), s, exclusive ? before : running);
        if (by_offsets) put_segment(w, offsets_up_to(&o->offsets, s.i) - 1, running);
        if (c->operation != AK_REDUCE_BY_KEY || (runs += is_head || !step) > capacity_of(c))
            continue;
        put_result(w, runs - 1, (scope){0}, running);
        if (o->keys_out.type && (is_head || !step))
            array_set(&o->keys_out, runs - 1, array_get(&o->keys, step));
    }
    if (c->operation == AK_REDUCE_BY_KEY)
        put(&o->carry_out, 0, element_of(AK_I64, runs));
    else
        put(&o->carry_out, w->slice, either(running.value, neutral_of(w)));
    if (c->operation == AK_REDUCE && !by_offsets && !o->groups.type)
        put_result(w, w->slice, (scope){0}, running);
    for (int64_t k = 0; c->operation == AK_REDUCE && k < o->group_count; k++)
        put_segment(w, k, states[k]);
    free(states);
}

static void recurrence(const walk *w) {
    const ak_options *o = &w->call->options;
    element fresh = given(&o->init, 0, w->type);
    element h = either(given(&o->carry_in, w->slice, w->type), fresh);
    state *states = states_of(w, (state){.value = h});
    for (int64_t step = 0; step < w->length; step++) {
        scope s = scope_at(w, visited(w, step));
        h = starts_segment(w, step) ? fresh : states[group_of(w, s.i)].value;
        element a = element_convert(s.extra[0], w->type), b = element_convert(s.x, w->type);
        h = h.type ? element_combine(AK_ADD, element_combine(AK_MUL, a, h), b) : b;
        put(w->call->dst, position_of(w, s.i), states[group_of(w, s.i)].value = h);
    }
    free(states);
    put(&o->carry_out, w->slice, either(h, element_of(w->type, 0)));
}

/* ---- The other operations ----------------------------------------------- */

static void findall(const walk *w) {
    const call *c = w->call;
    int64_t count = 0;
    for (int64_t i = 0; i < w->length; i++) {
        scope s = scope_at(w, i);
        if (!element_bits(element_convert(through(c->options.map, &s, s.x), AK_BOOL))) continue;
        s.y = element_of(AK_I64, count);
        if (count++ >= capacity_of(c)) continue;
        put(c->dst, count - 1, through(c->options.store, &s, element_of(AK_I64, i)));
        for (size_t k = 0; k < c->options.column_count; k++)
            array_set(&c->options.columns_out[k], count - 1, array_get(&c->options.columns[k], i));
    }
    put(&c->options.carry_out, 0, element_of(AK_I64, count));
}

static void loop(const walk *w) {
    const ak_options *o = &w->call->options;
    const body *step = body_with_step(w->call->op);
    element carry = array_get(o->carry_in.type ? &o->carry_in : &o->init, w->slice);
    for (int64_t k = 0; k < w->length; k++) {
        scope s = scope_at(w, visited(w, k));
        s.carry = carry;
        put(w->call->dst, position_of(w, s.i), step->evaluate(&s));
        carry = s.carry;
    }
    put(&o->carry_out, w->slice, carry);
}

void oracle_run(const call *c) {
    walk w = {.call = c, .length = 1};
    int64_t slices = 1;
    for (int axis = 0; axis < c->src->rank; axis++)
        *(along(c, axis) ? &w.length : &slices) *= c->src->shape[axis];
    void (*run)(const walk *) = c->operation == AK_FINDALL      ? findall
                                : c->operation == AK_LOOP       ? loop
                                : c->operation == AK_RECURRENCE ? recurrence
                                                                : scan_or_reduce;
    if (run == scan_or_reduce || run == recurrence) w.type = oracle_running_type(c);
    for (; w.slice < slices; w.slice++) run(&w);
}
