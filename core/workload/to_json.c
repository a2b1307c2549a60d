/* Writes a call down as JSON: its types, shapes and source text. No array's data is read.
 * docs/database.md gives the format. */
#include "definitions.h"
#include "workbench.h"

#include <string.h>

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

static json_t *describe_type(ak_type id) {
    const type_definition *type = definition_of_type(id);
    if (type->kind != KIND_CUSTOM) return json_string(type->name);
    return json_pack("{ss ss sI sI}", "name", type->name, "source", type->source, "size",
                     (json_int_t)type->size, "alignment", (json_int_t)type->alignment);
}

static json_t *describe_op(ak_op id) {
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
    json_t *note = json_pack("{ss}", "operation", workbench_operation_name(arguments->operation));
    if (arguments->op != AK_NONE) put(&note, "op", describe_op(arguments->op));
    for (int role = 0; role < OPERAND_WORKSPACE; role++) {
        const ak_array *array = operand_find(arguments, role);
        if (array) put_operand(&note, &operands[role], array);
    }
    if (is_in_place(arguments)) put(&note, "in_place", json_true());
    if (arguments->options) put_options(&note, arguments->options);
    return note;
}
