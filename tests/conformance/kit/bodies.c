/* Maps, stores and loop steps, each as source text and as a C function. */
#include "bodies.h"

#include <string.h>

#include "customs.h"
#include "rig.h"

static int64_t whole(element x) {
    return (int64_t)element_real(x);
}

static element integer(int64_t value) {
    return element_of(AK_I64, value);
}

static affine as_affine(element x) {
    affine f;
    memcpy(&f, x.bytes, sizeof f);
    return f;
}

static element from_affine(affine f) {
    return element_read(custom_get(CUSTOM_AFFINE)->type, &f);
}

static element map_sign(scope *s) {
    return integer(whole(s->x) > 0 ? 1 : -1);
}

static element map_position(scope *s) {
    return integer(whole(s->x) + s->i % 5 - 2);
}

static element map_product(scope *s) {
    return integer(whole(s->x) * whole(s->extra[0]));
}

static element map_statements(scope *s) {
    return integer(whole(s->x) < whole(s->extra[1]) ? whole(s->extra[0]) : whole(s->x));
}

static element map_to_affine(scope *s) {
    return from_affine((affine){(uint32_t)(2 * whole(s->x) + 1), (uint32_t)whole(s->extra[0])});
}

static element map_fraction(scope *s) {
    return element_of(AK_F32, whole(s->x) > 1 ? 0.25 : 0);
}

static element store_nonzero(scope *s) {
    return integer(element_real(s->y) != 0 ? 7 : 0);
}

static element store_masked(scope *s) {
    return whole(s->extra[0]) > 0 ? s->y : integer(0);
}

static element store_everything(scope *s) {
    return integer(whole(s->x) + s->i % 7 + (element_real(s->y) > 0 ? 20 : 10));
}

static element store_from_affine(scope *s) {
    return element_of(AK_U32, as_affine(s->y).c);
}

static element store_value(scope *s) {
    return s->x;
}

static element store_rank(scope *s) {
    return integer(whole(s->y) % 50 + s->i % 3 * whole(s->extra[0]) + 6);
}

static element step_sum(scope *s) {
    return s->carry = integer(whole(s->carry) + whole(s->x));
}

static element step_hash(scope *s) {
    uint32_t carry =
        ((uint32_t)whole(s->carry) ^ (uint32_t)whole(s->x)) * 16777619 + (uint32_t)s->i;
    s->carry = element_of(AK_U32, carry);
    return integer(carry >> 25);
}

static element step_affine(scope *s) {
    affine before = as_affine(s->carry);
    uint32_t m = before.m * 31 + (uint32_t)whole(s->x);
    s->carry = from_affine((affine){m, before.c ^ (m + (uint32_t)whole(s->extra[0]))});
    return from_affine(before);
}

const body bodies[BODY_COUNT] = {
    [MAP_SIGN] = {"(int)x > 0 ? 1 : -1", 0, map_sign},
    [MAP_POSITION] = {"(int)x + (int)(i % 5) - 2", 0, map_position},
    [MAP_PRODUCT] = {"(int)x * (int)x1", 1, map_product},
    [MAP_STATEMENTS] = {"int v = (int)x;\nif (v < (int)x2) return (int)x1;\nreturn v;", 2,
                        map_statements},
    [MAP_TO_AFFINE] = {"affine f = {(uint32_t)(2 * (int)x + 1), (uint32_t)(int)x1}; return f;", 1,
                       map_to_affine},
    [MAP_FRACTION] = {"(int)x > 1 ? 0.25f : 0.0f", 0, map_fraction},
    [STORE_NONZERO] = {"y != 0 ? 7 : 0", 0, store_nonzero},
    [STORE_MASKED] = {"(int)x1 > 0 ? y : 0", 1, store_masked},
    [STORE_EVERYTHING] = {"(int)x + (int)(i % 7) + (y > 0 ? 20 : 10)", 0, store_everything},
    [STORE_FROM_AFFINE] = {"y.c", 0, store_from_affine},
    [STORE_VALUE] = {"x", 0, store_value},
    [STORE_RANK] = {"(int)(y % 50) + (int)(i % 3) * (int)x1 + 6", 1, store_rank},
    [STEP_SUM] = {"carry += (int)x; y = carry;", 0, step_sum},
    [STEP_HASH] = {"carry = (carry ^ (uint32_t)(int)x) * 16777619u + (uint32_t)i; y = carry >> 25;",
                   0, step_hash},
    [STEP_AFFINE] = {"y = carry;\n"
                     "carry.m = carry.m * 31u + (uint32_t)(int)x;\n"
                     "carry.c ^= carry.m + (uint32_t)(int)x1;",
                     1, step_affine},
};

ak_op body_step(body_id id) {
    ak_op step = AK_NONE;
    assert_ok(ak_step_define(bodies[id].text, NULL, &step));
    return step;
}

const body *body_with_text(const char *text) {
    for (const body *b = bodies; b < bodies + BODY_COUNT; b++)
        if (!strcmp(b->text, text)) return b;
    rig_fail("the oracle does not know the body `%s`", text);
}

const body *body_with_step(ak_op step) {
    for (body_id id = STEP_SUM; id < BODY_COUNT; id++)
        if (body_step(id) == step) return &bodies[id];
    rig_fail("the oracle does not know the step %d", step);
}
