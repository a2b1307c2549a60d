/* Custom types and operators, each as source text and as a C function. */
#include "customs.h"

#include "rig.h"

typedef struct {
    uint32_t at[4];
} matrix;

typedef struct {
    uint8_t x, y, z;
} trio;

typedef struct {
    uint64_t m, c[4];
} wide;

static void compose_affine(void *result, const void *first, const void *then, void *context) {
    (void)context;
    const affine *a = first, *b = then;
    *(affine *)result = (affine){a->m * b->m, b->m * a->c + b->c};
}

static void multiply_matrices(void *result, const void *first, const void *then, void *context) {
    (void)context;
    const uint32_t *a = first, *b = then;
    *(matrix *)result = (matrix){{a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3],
                                  a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]}};
}

static void multiply_trios(void *result, const void *first, const void *then, void *context) {
    (void)context;
    const trio *a = first, *b = then;
    *(trio *)result = (trio){a->x + b->x, a->y + b->y, a->z + b->z + a->x * b->y};
}

static void compose_wide(void *result, const void *first, const void *then, void *context) {
    (void)context;
    const wide *a = first, *b = then;
    wide *r = result;
    r->m = a->m * b->m;
    for (int k = 0; k < 4; k++) r->c[k] = b->m * a->c[k] + b->c[k];
}

static void compose_packed(void *result, const void *first, const void *then, void *context) {
    (void)context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)then;
    *(uint32_t *)result = ((a * b) & 0xffff) | ((b & 0xffff) * (a >> 16) + (b >> 16)) << 16;
}

static void make_first_odd(void *bytes) {
    *(uint8_t *)bytes |= 1;
}

static void make_determinant_odd(void *bytes) {
    matrix *m = bytes;
    m->at[0] |= 1;
    m->at[3] |= 1;
    m->at[1] &= ~(m->at[2] & 1);
}

static const struct definition {
    const char *name, *declaration;
    size_t size, alignment;
    const char *body, *helpers;
    ak_combine *combine;
    const void *neutral;
    void (*make_invertible)(void *);
} definitions[CUSTOM_COUNT] = {
    {"affine", "typedef struct { uint32_t m, c; } affine;", sizeof(affine), _Alignof(affine),
     "affine r = {a.m * b.m, b.m * a.c + b.c}; return r;", NULL, compose_affine,
     &(const affine){1, 0}, make_first_odd},
    {"matrix", "typedef struct { uint32_t at[4]; } matrix;", sizeof(matrix), _Alignof(matrix),
     "T r; for (int k = 0; k < 4; k++) r.at[k] = entry(a, b, k & 2, k & 1); return r;",
     "uint32_t entry(matrix a, matrix b, int row, int column) {\n"
     "    return a.at[row] * b.at[column] + a.at[row + 1] * b.at[column + 2];\n"
     "}",
     multiply_matrices, &(const matrix){{1, 0, 0, 1}}, make_determinant_odd},
    {"trio", "typedef struct { uint8_t x, y, z; } trio;", sizeof(trio), _Alignof(trio),
     "a.z += b.z + a.x * b.y; a.x += b.x; a.y += b.y; return a;", NULL, multiply_trios,
     &(const trio){0, 0, 0}, NULL},
    {"wide", "typedef struct { uint64_t m, c[4]; } wide;", sizeof(wide), _Alignof(wide),
     "for (int k = 0; k < 4; k++) b.c[k] += b.m * a.c[k]; b.m *= a.m; return b;", NULL,
     compose_wide, &(const wide){.m = 1}, make_first_odd},
    {"packed", NULL, 0, 0, "((a * b) & 0xffff) | ((b & 0xffff) * (a >> 16) + (b >> 16)) << 16",
     NULL, compose_packed, &(const uint32_t){1}, make_first_odd},
};

static custom customs[CUSTOM_COUNT];

const custom *custom_get(custom_id id) {
    const struct definition *d = &definitions[id];
    custom *c = &customs[id];
    if (c->op) return c;
    *c = (custom){d->name, AK_U32, .combine = d->combine, .make_invertible = d->make_invertible};
    if (d->declaration)
        assert_ok(ak_type_define(d->name, d->declaration, d->size, d->alignment, &c->type));
    assert_ok(ak_op_define(d->body, d->helpers, AK_OP_EXACT, &c->text));
    assert_ok(ak_op_define_host(c->type, d->combine, NULL, AK_OP_EXACT, &c->callback));
    c->op = rig.backend == ON_HOST ? c->callback : c->text;
    c->neutral = element_read(c->type, d->neutral);
    return c;
}

const custom *custom_with_op(ak_op op) {
    for (const custom *c = customs; c < customs + CUSTOM_COUNT; c++)
        if (op && (op == c->text || op == c->callback)) return c;
    return NULL;
}
