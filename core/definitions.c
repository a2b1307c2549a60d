/* The built-in types and operators, and the tables of those that the program defines. */
#include "definitions.h"

#include "error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FIRST_CUSTOM_TYPE = 1 << 20, FIRST_CUSTOM_OP = 1 << 21, MAX_DEFINITIONS = 1 << 16 };

static const type_definition built_in_types[] = {
    [AK_BOOL] = {"bool", KIND_BOOL, true, 1, 1, NULL},
    [AK_I8] = {"i8", KIND_INTEGER, false, 1, 1, NULL},
    [AK_I16] = {"i16", KIND_INTEGER, false, 2, 2, NULL},
    [AK_I32] = {"i32", KIND_INTEGER, false, 4, 4, NULL},
    [AK_I64] = {"i64", KIND_INTEGER, false, 8, 8, NULL},
    [AK_U8] = {"u8", KIND_INTEGER, true, 1, 1, NULL},
    [AK_U16] = {"u16", KIND_INTEGER, true, 2, 2, NULL},
    [AK_U32] = {"u32", KIND_INTEGER, true, 4, 4, NULL},
    [AK_U64] = {"u64", KIND_INTEGER, true, 8, 8, NULL},
    [AK_F32] = {"f32", KIND_FLOAT, false, 4, 4, NULL},
    [AK_F64] = {"f64", KIND_FLOAT, false, 8, 8, NULL},
    [AK_F16] = {"f16", KIND_FLOAT, false, 2, 2, NULL},
    [AK_BF16] = {"bf16", KIND_FLOAT, false, 2, 2, NULL},
    [AK_C64] = {"c64", KIND_COMPLEX, false, 8, 4, NULL},
    [AK_C128] = {"c128", KIND_COMPLEX, false, 16, 8, NULL},
    [AK_INDEX] = {"index", KIND_INTEGER, false, 8, 1, NULL},
};

/* Those not marked exact are so on integers only. */
static const op_definition built_in_ops[] = {
    {.name = "add", .traits = AK_OP_COMMUTATIVE},
    {.name = "mul", .traits = AK_OP_COMMUTATIVE},
    {.name = "min", .traits = AK_OP_COMMUTATIVE | AK_OP_EXACT},
    {.name = "max", .traits = AK_OP_COMMUTATIVE | AK_OP_EXACT},
    {.name = "and", .traits = AK_OP_COMMUTATIVE | AK_OP_EXACT},
    {.name = "or", .traits = AK_OP_COMMUTATIVE | AK_OP_EXACT},
    {.name = "xor", .traits = AK_OP_COMMUTATIVE | AK_OP_EXACT},
    {.name = "logaddexp", .traits = AK_OP_COMMUTATIVE},
    {.name = "last", .traits = AK_OP_EXACT},
};

static const op_definition directions[] = {{.name = "ascending", .form = OP_DIRECTION},
                                           {.name = "descending", .form = OP_DIRECTION}};

typedef struct {
    XXH128_hash_t identity;
    union {
        type_definition type;
        op_definition op;
    };
    char text[]; /* Two strings, back to back. */
} entry;

/* Entries are only added, each in the first free place. There is no lock for a fork to inherit. */
typedef entry *_Atomic table[MAX_DEFINITIONS];

static table custom_types, custom_ops;

static const entry *find(table among, int64_t index) {
    return index >= 0 && index < MAX_DEFINITIONS ? among[index] : NULL;
}

const type_definition *definition_of_type(ak_type type) {
    if (type >= AK_BOOL && type <= AK_INDEX) return &built_in_types[type];
    const entry *found = find(custom_types, (int64_t)type - FIRST_CUSTOM_TYPE);
    return found ? &found->type : NULL;
}

const op_definition *definition_of_op(ak_op op) {
    if (op >= AK_ADD && op <= AK_LAST) return &built_in_ops[op - AK_ADD];
    if (op == AK_ASCENDING || op == AK_DESCENDING) return &directions[op - AK_ASCENDING];
    const entry *found = find(custom_ops, (int64_t)op - FIRST_CUSTOM_OP);
    return found ? &found->op : NULL;
}

size_t ak_type_size(ak_type type) {
    const type_definition *definition = definition_of_type(type);
    return definition ? definition->size : 0;
}

/* An entry with copies of both strings, identified by them and the four numbers. */
static ak_status new_entry(const char *first, const char *second, const uint64_t numbers[4],
                           entry **result) {
    size_t first_size = strnlen(first, DEFINITION_MAX_TEXT + 1) + 1;
    size_t size = first_size + strnlen(second, DEFINITION_MAX_TEXT + 1) + 1;
    if (size - 2 > DEFINITION_MAX_TEXT)
        return error_set(AK_ERR_ARGUMENT, "the source text is longer than the limit of 1 MiB");
    entry *made = malloc(sizeof *made + size);
    if (!made) return error_out_of_memory();
    memcpy(made->text, first, first_size);
    memcpy(made->text + first_size, second, size - first_size);
    made->identity = XXH3_128bits_withSeed(made->text, size, XXH3_64bits(numbers, 4 * 8));
    *result = made;
    return AK_OK;
}

static const char *second_string(const entry *self) {
    return self->text + strlen(self->text) + 1;
}

/* Takes over `made`, and gives the id of it or of an equal entry. */
static ak_status add(table among, int32_t first_id, entry *made, int32_t *id) {
    for (int index = 0; index < MAX_DEFINITIONS; index++) {
        entry *there = among[index];
        if (there || !atomic_compare_exchange_strong(&among[index], &there, made)) {
            if (!XXH128_isEqual(there->identity, made->identity)) continue;
            free(made);
        }
        *id = first_id + index;
        return AK_OK;
    }
    free(made);
    return error_set(AK_ERR_MEMORY,
                     "the limit of %d definitions is reached; pass what changes in the options, as "
                     "context or extra",
                     MAX_DEFINITIONS);
}

static bool is_usable_name(const char *name) {
    const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *name > '9' && !name[strspn(name, letters)] && strcmp(name, "T") != 0 &&
           strncmp(name, "ak_", 3) != 0 && strncmp(name, "AK_", 3) != 0;
}

ak_status ak_type_define(const char *name, const char *source, size_t size, size_t alignment,
                         ak_type *type) {
    if (!name || !source || !type)
        return error_set(AK_ERR_ARGUMENT, "ak_type_define needs a name, a source and a result");
    if (!is_usable_name(name))
        return error_set(AK_ERR_ARGUMENT,
                         "name=\"%.80s\" must be a C identifier other than T that does not begin "
                         "with ak_ or AK_",
                         name);
    if (size < 1 || size > DEFINITION_MAX_SIZE)
        return error_set(AK_ERR_ARGUMENT, "size=%zu is outside the limits of 1 to %d bytes", size,
                         DEFINITION_MAX_SIZE);
    if (!alignment || alignment & (alignment - 1) || alignment > 128 || size % alignment)
        return error_set(AK_ERR_ARGUMENT,
                         "alignment=%zu must be a power of two up to 128 that divides size=%zu",
                         alignment, size);
    entry *made;
    ak_status status = new_entry(name, source, (uint64_t[4]){size, alignment}, &made);
    if (status) return status;
    made->type =
        (type_definition){made->text, KIND_CUSTOM, false, size, alignment, second_string(made)};
    return add(custom_types, FIRST_CUSTOM_TYPE, made, type);
}

static ak_status define_op(op_definition definition, ak_op *op) {
    if (!op) return error_set(AK_ERR_ARGUMENT, "the pointer for the new id is NULL");
    if (definition.traits & ~(uint32_t)(AK_OP_COMMUTATIVE | AK_OP_EXACT))
        return error_set(AK_ERR_ARGUMENT,
                         "traits=%#x has unknown bits; use AK_OP_COMMUTATIVE and AK_OP_EXACT",
                         definition.traits);
    const char *body = definition.body ? definition.body : "";
    if (definition.form != OP_CALLBACK && !body[strspn(body, " \t\r\n")])
        return error_set(AK_ERR_ARGUMENT, "the body is empty; give source text such as \"a + b\"");

    const uint64_t numbers[4] = {(uint64_t)definition.form << 32 | definition.traits,
                                 (uint64_t)definition.type, (uintptr_t)definition.combine,
                                 (uintptr_t)definition.context};
    entry *made;
    ak_status status =
        new_entry(body, definition.helpers ? definition.helpers : "", numbers, &made);
    if (status) return status;
    made->op = definition;
    made->op.name = "custom";
    made->op.body = made->text;
    made->op.helpers = second_string(made);
    return add(custom_ops, FIRST_CUSTOM_OP, made, op);
}

ak_status ak_op_define(const char *body, const char *helpers, uint32_t traits, ak_op *op) {
    return define_op(
        (op_definition){.form = OP_SOURCE, .traits = traits, .body = body, .helpers = helpers}, op);
}

ak_status ak_step_define(const char *statements, const char *helpers, ak_op *step) {
    return define_op((op_definition){.form = OP_STEP, .body = statements, .helpers = helpers},
                     step);
}

ak_status ak_order_define(const char *less, const char *helpers, ak_op *order) {
    return define_op((op_definition){.form = OP_ORDER, .body = less, .helpers = helpers}, order);
}

ak_status ak_op_define_host(ak_type type, ak_combine *combine, void *context, uint32_t traits,
                            ak_op *op) {
    if (!definition_of_type(type) || type == AK_INDEX || type == AK_F16 || type == AK_BF16)
        return error_set(AK_ERR_ARGUMENT,
                         "type=%d is not a running type; give a built-in one other than f16, bf16 "
                         "and AK_INDEX, or one from ak_type_define",
                         type);
    if (!combine) return error_set(AK_ERR_ARGUMENT, "combine is NULL; give a function");
    op_definition definition = {.form = OP_CALLBACK, .traits = traits, .type = type};
    definition.combine = combine;
    definition.context = context;
    return define_op(definition, op);
}
