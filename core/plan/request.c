/* Spells a call: for the templates, for a workload file, and as a key in the tuning database. */
#include "plan.h"
#include "workbench.h"

#include <stdio.h>
#include <string.h>

static const char *const layout_names[] = {"whole", "rows", "columns"};

/* Takes `value`. One failure spoils the whole object, which is then NULL. */
static void put(json_t **object, const char *key, json_t *value) {
    if (!json_object_set_new(*object, key, value)) return;
    json_decref(*object);
    *object = NULL;
}

static void append(json_t **array, json_t *value) {
    if (!json_array_append_new(*array, value)) return;
    json_decref(*array);
    *array = NULL;
}

json_t *request_text(const char *text) {
    return text ? json_string_nocheck(text) : json_null();
}

static json_t *describe_type(ak_type id) {
    const type_definition *type = definition_of_type(id);
    if (type->kind != KIND_CUSTOM) return json_string(type->name);
    return json_pack("{ss so si si}", "name", type->name, "source", request_text(type->source),
                     "size", (int)type->size, "alignment", (int)type->alignment);
}

/* ---- For the templates -------------------------------------------------- */

static json_t *describe_op(const op_definition *op) {
    if (!op) return json_null();
    return json_pack("{ss so so sb}", "name", op->name, "body", request_text(op->body), "helpers",
                     request_text(op->helpers), "commutative", op->traits & AK_OP_COMMUTATIVE);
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
        append(&views, view);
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
    return json_pack("{ss ss sb sb sb sb sb sb sb sb sb sb sb si si sI sI sI so so so so so so so so}",
        "operation", self->operation->name,
        "layout", layout_names[problem->layout],
        "exact", problem->exact,
        "has_axes", problem->has_axes,
        "is_transposed", problem->is_transposed,
        "more_slices_than_length", problem->more_slices_than_length,
        "has_callback", call_has_callback(self),
        "may_vary", problem->flags & AK_MAY_VARY,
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
        "map", request_text(self->options->map),
        "store", request_text(self->options->store),
        "views", describe_views(self),
        "frame", frame);
    // clang-format on
}

/* ---- For a workload file, as docs/database.md has it: no array's data is read ---- */

static json_t *describe_recorded_op(ak_op id) {
    const op_definition *op = definition_of_op(id);
    switch (op->form) {
    case OP_DIRECTION:
    case OP_BUILT_IN: return json_string(op->name);
    case OP_CALLBACK: return json_string("callback");
    case OP_STEP: return json_pack("{ss ss}", "step", op->body, "helpers", op->helpers);
    case OP_ORDER: return json_pack("{ss ss}", "less", op->body, "helpers", op->helpers);
    default:
        return json_pack("{ss ss sb sb}", "body", op->body, "helpers", op->helpers, "commutative",
                         (op->traits & AK_OP_COMMUTATIVE) != 0, "exact",
                         (op->traits & AK_OP_EXACT) != 0);
    }
}

static json_t *describe_integers(const int64_t *values, int32_t count) {
    json_t *array = json_array();
    for (int32_t k = 0; k < count; k++) append(&array, json_integer(values[k]));
    return array;
}

static json_t *describe_array(const ak_array *array) {
    json_t *note = json_pack("{so so}", "type", describe_type(array->type), "shape",
                             describe_integers(array->shape, array->rank));
    ak_array dense = ak_dense(NULL, array->type, NULL, array->rank, array->shape);
    if (memcmp(dense.strides, array->strides, (size_t)array->rank * sizeof *array->strides) != 0)
        put(&note, "strides", describe_integers(array->strides, array->rank));
    return note;
}

static void put_operand(json_t **note, const operand *which, const ak_array *array) {
    if (!which->list) {
        put(note, which->name, describe_array(array));
        return;
    }
    json_t *list = which->index ? json_incref(json_object_get(*note, which->list)) : json_array();
    append(&list, describe_array(array));
    put(note, which->list, list);
}

static void put_options(json_t **note, const ak_options *options) {
    for (const call_flag *flag = call_flags; flag->bit; flag++)
        if (flag->key && options->flags & flag->bit) put(note, flag->key, json_true());
    if (options->axis_mask) {
        json_t *axes = json_array();
        for (int axis = 0; axis < 32; axis++)
            if (options->axis_mask & AK_AXIS(axis)) append(&axes, json_integer(axis));
        put(note, "axes", axes);
    }
    if (options->acctype) put(note, "acctype", describe_type(options->acctype));
    if (options->group_count) put(note, "group_count", json_integer(options->group_count));
    if (options->label) put(note, "label", tunedb_text(options->label));
    if (options->map) put(note, "map", json_string(options->map));
    if (options->store) put(note, "store", json_string(options->store));
}

static bool is_in_place(const call_arguments *arguments) {
    const ak_array *dst = arguments->dst, *src = arguments->src;
    return dst == src || (dst && dst->data && dst->data == src->data && dst->offset == src->offset);
}

json_t *workbench_to_json(const call_arguments *arguments) {
    json_auto_t *note =
        json_pack("{ss}", "operation", workbench_operation_name(arguments->operation));
    if (arguments->op != AK_NONE) put(&note, "op", describe_recorded_op(arguments->op));
    for (int role = 0; role < OPERAND_WORKSPACE; role++) {
        const ak_array *array = operand_find(arguments, role);
        if (array) put_operand(&note, &operands[role], array);
    }
    if (is_in_place(arguments)) put(&note, "in_place", json_true());
    if (arguments->options) put_options(&note, arguments->options);
    return json_dumpb(note, NULL, 0, 0) ? json_incref(note) : NULL; /* That takes UTF-8 only. */
}

/* ---- As a key ----------------------------------------------------------- */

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
