/* Reads the notes that core/plan/request.c writes. */
#include "workload.h"

#include "cli/console.h"
#include "verify/oracle.h"
#include "verify/test_case.h"

#include <string.h>

static bool check_calls(const char *path, json_t *calls) {
    owned_call parsed;
    FOR_EACH_ITEM(note, calls) {
        if (!member_is(note, "op", "callback") && !workload_parse(note, NULL, &parsed))
            return failure_describe("%s: calls[%zu]: %s", path, note_at, failure_text());
    }
    return true;
}

json_t *workload_read(const char *path) {
    json_auto_t *document = tunedb_document_read(&tunedb_workload_format, path);
    json_t *calls, *seen;
    if (!document) return NULL;
    if (!tunedb_unpack(document, "{so so so}", "format", &seen, "version", &seen, "calls", &calls))
        failure_describe("%s: %s", path, failure_text());
    else if (!json_is_array(calls))
        failure_describe("%s: \"calls\" must be an array", path);
    else if (json_array_size(calls) > TUNEDB_WORKLOAD_MOST_CALLS)
        failure_describe("%s has %zu calls, and the limit is %d", path, json_array_size(calls),
                         TUNEDB_WORKLOAD_MOST_CALLS);
    else if (check_calls(path, calls))
        return json_incref(calls);
    return NULL;
}

static bool parse_type(json_t *note, ak_type *type) {
    const char *name = json_string_value(note), *source;
    json_int_t size, alignment;
    if (!name)
        return tunedb_unpack(note, "{ss ss sI sI}", "name", &name, "source", &source, "size", &size,
                             "alignment", &alignment) &&
               test_case_succeeds(
                   ak_type_define(name, source, (size_t)size, (size_t)alignment, type));
    for (*type = AK_BOOL; *type <= AK_INDEX; ++*type)
        if (!strcmp(name, definition_of_type(*type)->name)) return true;
    return failure_describe(
        "the type \"%s\" is unknown; the types are bool, i8 to i64, u8 to u64, f16, bf16, "
        "f32, f64, c64, c128 and index",
        name);
}

static bool parse_op(json_t *note, ak_op *op) {
    const char *name = json_string_value(note), *text, *helpers = NULL;
    int commutative = 0, exact = 0;
    if (json_object_get(note, "step"))
        return tunedb_unpack(note, "{ss s?s}", "step", &text, "helpers", &helpers) &&
               test_case_succeeds(ak_step_define(text, helpers, op));
    if (json_object_get(note, "less"))
        return tunedb_unpack(note, "{ss s?s}", "less", &text, "helpers", &helpers) &&
               test_case_succeeds(ak_order_define(text, helpers, op));
    if (!name)
        return tunedb_unpack(note, "{ss s?s s?b s?b}", "body", &text, "helpers", &helpers,
                             "commutative", &commutative, "exact", &exact) &&
               test_case_succeeds(ak_op_define(
                   text, helpers, (commutative ? AK_OP_COMMUTATIVE : 0) | (exact ? AK_OP_EXACT : 0),
                   op));
    for (*op = AK_ADD; *op <= AK_DESCENDING; ++*op)
        if (definition_of_op(*op) && !strcmp(name, definition_of_op(*op)->name)) return true;
    return failure_describe(
        "\"%s\" is unknown; the operators are add, mul, min, max, and, or, xor, logaddexp "
        "and last, and the orders ascending and descending",
        name);
}

static bool parse_integers(json_t *note, const char *key, size_t most, int64_t *values) {
    bool ok = json_is_array(note) && json_array_size(note) <= most;
    for (size_t k = 0; ok && k < json_array_size(note); k++) {
        ok = json_is_integer(json_array_get(note, k));
        values[k] = json_integer_value(json_array_get(note, k));
    }
    return ok || failure_describe("\"%s\" must be an array of at most %zu integers", key, most);
}

bool workload_parse_array(json_t *note, ak_device *device, ak_array *array) {
    json_t *type_note, *shape, *strides = NULL;
    int64_t extents[AK_MAX_RANK];
    ak_type type;
    if (!tunedb_unpack(note, "{so so s?o}", "type", &type_note, "shape", &shape, "strides",
                       &strides) ||
        !parse_type(type_note, &type) || !parse_integers(shape, "shape", AK_MAX_RANK, extents))
        return false;
    int32_t rank = (int32_t)json_array_size(shape);
    *array = ak_dense(rank ? device : NULL, type, NULL, rank, extents);
    if (array->type != type) return failure_describe("\"shape\" is negative or too large");
    if (strides && json_array_size(strides) != (size_t)rank)
        return failure_describe("\"strides\" must have as many integers as \"shape\"");
    return !strides || parse_integers(strides, "strides", AK_MAX_RANK, array->strides);
}

/* `first` is the role of the list's first member. */
static bool parse_list(json_t *note, int first, ak_device *device, owned_call *parsed) {
    int most = (int)operands[first].most;
    if (!json_is_array(note) || json_array_size(note) > (size_t)most)
        return failure_describe("an array of at most %d arrays is needed", most);
    for (int k = 0; k < (int)json_array_size(note); k++)
        if (!workload_parse_array(json_array_get(note, k), device,
                                  owned_call_add(parsed, first + k)))
            return false;
    return true;
}

static bool parse_axes(json_t *note, uint32_t *mask) {
    int64_t axes[32] = {0};
    if (!parse_integers(note, "axes", 32, axes)) return false;
    for (size_t k = 0; k < json_array_size(note); k++) {
        if (axes[k] < 0 || axes[k] > 30) return failure_describe("an axis is from 0 to 30");
        *mask |= AK_AXIS(axes[k]);
    }
    return true;
}

static bool parse_operation(json_t *note, int32_t *operation) {
    const char *name = json_string_value(note), *known;
    failure_describe("it must be one of");
    for (*operation = 1; (known = workbench_operation_name(*operation)); ++*operation) {
        if (name && !strcmp(name, known)) return true;
        failure_describe("%s%s \"%s\"", failure_text(), *operation > 1 ? "," : "", known);
    }
    return false;
}

static bool parse_flag(json_t *note, uint32_t flag, uint32_t *flags) {
    if (json_is_true(note)) *flags |= flag;
    return json_is_boolean(note) || failure_describe("it must be true or false");
}

static bool parse_member(const char *key, json_t *value, ak_device *device, owned_call *parsed) {
    ak_options *options = &parsed->options;
    if (!strcmp(key, "operation")) return parse_operation(value, &parsed->call.operation);
    if (!strcmp(key, "op")) return parse_op(value, &parsed->call.op);
    if (!strcmp(key, "acctype")) return parse_type(value, &options->acctype);
    if (!strcmp(key, "axes")) return parse_axes(value, &options->axis_mask);
    if (!strcmp(key, "map")) return tunedb_unpack(value, "s", &options->map);
    if (!strcmp(key, "store")) return tunedb_unpack(value, "s", &options->store);
    if (!strcmp(key, "group_count")) return tunedb_unpack(value, "I", &options->group_count);
    if (!strcmp(key, "label")) return tunedb_unpack(value, "s", &options->label);
    if (!strcmp(key, "device") || !strcmp(key, "device_name"))
        return tunedb_unpack(value, "s", &(const char *){NULL});
    if (!strcmp(key, "count"))
        return (json_is_integer(value) && json_integer_value(value) >= 0) ||
               failure_describe("it must be a whole number, 0 or more");
    for (const call_flag *flag = call_flags; flag->bit; flag++)
        if (flag->key && !strcmp(key, flag->key))
            return parse_flag(value, flag->bit, &options->flags);
    if (!strcmp(key, "in_place")) return parse_flag(value, 0, &options->flags);
    for (int role = 0; role < OPERAND_WORKSPACE; role++) {
        const char *list = operands[role].list;
        if (strcmp(key, list ? list : operands[role].name) != 0) continue;
        return list ? parse_list(value, role, device, parsed)
                    : workload_parse_array(value, device, owned_call_add(parsed, role));
    }
    return failure_describe("this key is unknown");
}

/* A note lacks the value of the neutral element, and a made-up one would give wrong results. Where
 * the call may need it, `init` serves, for which any value is right. */
static void replace_neutral(owned_call *parsed) {
    ak_options *options = &parsed->options;
    bool needed =
        (options->flags & AK_EXCLUSIVE || options->offsets.type || options->groups.type) &&
        !options->init.type && definition_of_op(parsed->call.op)->form != OP_BUILT_IN;
    if (needed) options->init = options->neutral;
    options->neutral = (ak_array){0};
}

static bool parse_note(json_t *note, ak_device *device, owned_call *parsed) {
    owned_call_begin(parsed, 0);
    const char *key;
    json_t *value;
    json_object_foreach(note, key, value) {
        if (!parse_member(key, value, device, parsed))
            return failure_describe("%s: %s", key, failure_text());
    }
    if (!parsed->call.operation || !parsed->src.type)
        return failure_describe("a call is an object with an \"operation\" and a \"src\"");
    if (!parsed->src.rank) parsed->src.device = device;
    if (json_array_size(json_object_get(note, "columns")) !=
        json_array_size(json_object_get(note, "columns_out")))
        return failure_describe("\"columns\" and \"columns_out\" must be equally many");
    if (json_is_true(json_object_get(note, "in_place"))) parsed->call.dst = &parsed->src;
    return true;
}

bool workload_parse(json_t *note, ak_device *device, owned_call *parsed) {
    if (!parse_note(note, device, parsed) ||
        !test_case_succeeds(workbench_problem(&parsed->call, &parsed->key)))
        return false;
    if (parsed->options.neutral.type) replace_neutral(parsed);
    return true;
}

/* Scalars are read in the running type, so they have no say in it. Any other array without axes
 * lies on src's device, where a note would have it on the host. */
static void complete_small_arrays(json_t *values, owned_call *parsed) {
    ak_type type = element_running_type(&parsed->call);
    for (int role = 0; role < OPERAND_EXTRA; role++) {
        const char *name = operands[role].name,
                   *text = json_string_value(json_object_get(values, name));
        ak_array *array = owned_call_find(parsed, role);
        if (array && operands[role].shape != OPERAND_SCALAR) array->device = parsed->src.device;
        if (!text) continue;
        if (!number_read(name, text, type, &parsed->values[role])) console_quit(EXIT_USAGE);
        *owned_call_add(parsed, role) = ak_scalar(type, &parsed->values[role]);
    }
}

bool workload_parse_draft(json_t *draft, ak_device *device, owned_call *parsed) {
    if (!json_object_get(draft, "note")) return workload_parse(draft, device, parsed);
    if (!parse_note(json_object_get(draft, "note"), device, parsed)) return false;
    complete_small_arrays(json_object_get(draft, "values"), parsed);
    ak_array *workspace = &parsed->options.workspace;
    if (member_flag(draft, "workspace")) *workspace = ak_vector(device, AK_U8, NULL, 1);
    if (member_flag(draft, "strided")) {
        parsed->src.strides[0] *= -2;
        parsed->dst.strides[0] *= 3;
    }
    if (member_flag(draft, "unaligned")) {
        parsed->src.offset = (int64_t)ak_type_size(parsed->src.type);
        parsed->dst.offset = 3 * (int64_t)ak_type_size(parsed->dst.type);
        if (workspace->type) workspace->offset = 4;
    }
    if (!member_flag(draft, "affine")) return true;
    if (parsed->call.operation == AK_LOOP) return test_case_succeeds(affine_step(&parsed->call.op));
    return test_case_succeeds(affine_op(member_flag(draft, "as_callback"), &parsed->call.op));
}

bool workload_shorten(owned_call *parsed) {
    enum { LONGEST = 300007 }; /* A prime, and several of the usual tiles. */
    int64_t whole = parsed->src.shape[0], length = whole - whole / 8 - 1;
    if (parsed->src.rank != 1 || whole < 8) return false;
    length = length > LONGEST ? LONGEST : length | 1;
    for (int role = 0; role < OPERAND_COUNT; role++) {
        ak_array *array = owned_call_find(parsed, role);
        bool has_parts = workbench_shape(&parsed->call, role) == OPERAND_PER_SEGMENT;
        if (!array || array->rank != 1 || (has_parts && parsed->options.groups.type)) continue;
        if (array->shape[0] >= length) array->shape[0] = length - has_parts;
    }
    return true;
}
