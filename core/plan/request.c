/* Spells a canonical problem as JSON, and as a key. */
#include "choose.h"

#include <stdio.h>
#include <string.h>

static const char *const layout_names[] = {"whole", "rows", "columns"};

/* Source text goes to the compiler as the bytes that it is, UTF-8 or not. */
static json_t *source_text(const char *text) {
    return text ? json_string_nocheck(text) : json_null();
}

static json_t *describe_type(ak_type id) {
    const type_definition *type = definition_of_type(id);
    return json_pack("{ss si si so}", "name", type->name, "size", (int)type->size, "alignment",
                     (int)type->alignment, "source", source_text(type->source));
}

static json_t *describe_op(const op_definition *op) {
    if (!op) return json_null();
    return json_pack("{ss so so sb}", "name", op->name, "body", source_text(op->body), "helpers",
                     source_text(op->helpers), "commutative", op->traits & AK_OP_COMMUTATIVE);
}

static bool has(role_set roles, int role) {
    return roles & ROLE_BIT(role);
}

static json_t *describe_views(const call *self) {
    const call_problem *problem = &self->problem;
    json_t *views = json_array();
    FOR_EACH_ROLE(role, self->given & ~ROLE_BIT(ROLE_WORKSPACE)) {
        // clang-format off
        json_t *view = json_pack("{ss so si sb sb sb sb sb sb sb sb sb sb sb}",
            "role", operands[role].name,
            "type", describe_type(call_type(self, role)),
            "at", (int)(offsetof(call_frame, grid.views) + (size_t)role * sizeof(grid_view)),
            "output", operands[role].is_output,
            "scalar", has(problem->scalars, role),
            "per_element", has(self->per_element, role),
            "per_slice", has(self->per_slice, role),
            "per_segment", has(self->per_segment, role),
            "interleaved", has(problem->interleaved, role),
            "gapless", has(problem->gapless, role),
            "uniform", has(problem->uniform, role),
            "shared", has(problem->shared, role),
            "dense_along", has(problem->dense_along, role),
            "dense_across", has(problem->dense_across, role));
        // clang-format on
        if (json_array_append_new(views, view) == 0) continue;
        json_decref(views);
        return NULL;
    }
    return views;
}

/* Null, which is nil to a template, for an extent that is not narrow. */
static json_t *describe_narrow(int extent) {
    return extent ? json_integer(extent) : json_null();
}

json_t *request_problem(const call *self) {
    const call_problem *problem = &self->problem;
    // clang-format off
    json_t *frame = json_pack("{si si si si si si si si si}",
        "length", (int)offsetof(call_frame, grid.length),
        "slices", (int)offsetof(call_frame, grid.slices),
        "offset_count", (int)offsetof(call_frame, grid.offset_count),
        "capacity", (int)offsetof(call_frame, grid.capacity),
        "extents", (int)offsetof(call_frame, grid.extents),
        "scratch", (int)offsetof(call_frame, scratch),
        "signals", (int)offsetof(call_frame, signals),
        "view_offset", (int)offsetof(grid_view, offset),
        "view_strides", (int)offsetof(grid_view, strides));
    return json_pack("{ss ss sb sb sb sb sb sb sb sb sb si si sI sI sI so so so so so so so so}",
        "operation", self->operation->name,
        "layout", layout_names[problem->layout],
        "exact", problem->exact,
        "has_axes", problem->has_axes,
        "is_transposed", problem->is_transposed,
        "more_slices_than_length", problem->more_slices_than_length,
        "exclusive", problem->flags & AK_EXCLUSIVE,
        "reverse", problem->flags & AK_REVERSE,
        "skip_nan", problem->flags & AK_SKIP_NAN,
        "integer_map", problem->flags & AK_INTEGER_MAP,
        "integer_store", problem->flags & AK_INTEGER_STORE,
        "outer_rank", problem->outer_rank,
        "inner_rank", problem->inner_rank,
        "length_bound", (json_int_t)1 << problem->length_class,
        "slices_bound", (json_int_t)1 << problem->slices_class,
        "groups_bound", (json_int_t)1 << problem->groups_class,
        "narrow_length", describe_narrow(problem->narrow_length),
        "narrow_width", describe_narrow(problem->narrow_width),
        "acc", describe_type(problem->acc),
        "op", describe_op(self->op),
        "map", source_text(self->options->map),
        "store", source_text(self->options->store),
        "views", describe_views(self),
        "frame", frame);
    // clang-format on
}

enum { KEY_NAME = sizeof((tunedb_problem *)0)->src };

static unsigned long long hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static void name_type(ak_type id, char name[KEY_NAME]) {
    const type_definition *type = definition_of_type(id);
    if (type && type->source)
        snprintf(name, KEY_NAME, "%.24s#%016llx", type->name, hash_text(type->source, 0));
    else
        snprintf(name, KEY_NAME, "%s", type ? type->name : "none");
}

static void name_op(const op_definition *op, char name[KEY_NAME]) {
    if (definition_is_text(op))
        snprintf(name, KEY_NAME, "custom#%016llx", hash_text(op->body, hash_text(op->helpers, 0)));
    else
        snprintf(name, KEY_NAME, "%s",
                 !op                       ? "none"
                 : op->form == OP_CALLBACK ? "callback"
                                           : op->name);
}

static void add_feature(tunedb_problem *key, const char *name, const char *text) {
    size_t used = strlen(key->features);
    snprintf(key->features + used, sizeof key->features - used, text ? "%s%s#%016llx" : "%s%s",
             used ? "," : "", name, text ? hash_text(text, 0) : 0);
}

/* `extent` is 0 for a trait that is only a word. */
static void add_trait(tunedb_problem *key, const char *name, int extent) {
    size_t used = strlen(key->form);
    snprintf(key->form + used, sizeof key->form - used, extent ? "%s%s=%d" : "%s%s",
             used ? "," : "", name, extent);
}

static void name_form(const call *self, tunedb_problem *key) {
    const call_problem *problem = &self->problem;
    if (!self->operation->is_tuned_by_length) {
        if (problem->narrow_length) add_trait(key, "length", problem->narrow_length);
        if (problem->narrow_width) add_trait(key, "width", problem->narrow_width);
    }
    if (call_has(self, ROLE_GROUPS)) add_trait(key, "groups_class", problem->groups_class);
    if (problem->is_transposed) add_trait(key, "transposed", 0);
    if (problem->scalars & ROLES_EXTRA) add_trait(key, "scalar", 0);
}

void request_tuning_key(const call *self, tunedb_problem *key) {
    const call_problem *problem = &self->problem;
    *key = (tunedb_problem){.width = (int)ak_type_size(problem->acc),
                            .length_class = problem->length_class,
                            .slices_class = problem->slices_class};
    snprintf(key->operation, sizeof key->operation, "%s", self->operation->name);
    snprintf(key->layout, sizeof key->layout, "%s", layout_names[problem->layout]);
    name_type(call_type(self, ROLE_SRC), key->src);
    name_type(problem->acc, key->acc);
    name_type(call_type(self, ROLE_DST), key->dst);
    name_op(self->op, key->op);

    for (const call_flag *flag = call_flags; flag->bit; flag++)
        if (flag->is_feature && problem->flags & flag->bit) add_feature(key, flag->key, NULL);
    FOR_EACH_ROLE(role, self->given) {
        const operand *which = &operands[role];
        if (which->is_feature && !which->index)
            add_feature(key, which->list ? which->list : which->name, NULL);
    }
    if (self->options->map) add_feature(key, "map", self->options->map);
    if (self->options->store) add_feature(key, "store", self->options->store);
    role_set dense = problem->dense_along | problem->dense_across;
    if (call_type(self, ROLE_SRC) != AK_INDEX && !(dense & ROLE_BIT(ROLE_SRC)))
        add_feature(key, "strided", NULL);
    name_form(self, key);
}
