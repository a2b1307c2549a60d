/* From options to a device, and to the calls on it. */
#include "problem.h"

#include "console.h"
#include "operations/operation.h"
#include "parse.h"
#include "verify/grid.h"
#include "workload.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *given(const cli_arguments *arguments, const char *name) {
    json_t *value = json_object_get(arguments, name);
    if (!value) console_give_up("options.lua has no --%s", name);
    return json_string_value(value);
}

cli_arguments *given_with(const cli_arguments *arguments, const char *name, const char *value) {
    cli_arguments *copy = json_deep_copy(arguments);
    if (value) json_object_set_new(copy, name, json_string_nocheck(value));
    return copy;
}

ak_device *problem_open_device(const cli_arguments *arguments) {
    ak_device *device;
    console_require(ak_device_open(given(arguments, "device"), &device));
    return device;
}

static bool is_gpu(const char *id) {
    ak_device *device = NULL;
    bool found = !ak_device_open(id, &device) && workbench_is_gpu(device);
    ak_device_close(device);
    return found;
}

const char *problem_device_id(const cli_arguments *arguments, ak_device *device) {
    const char *backend = ak_device_get(device, "backend");
    if (!strcmp(backend, "host")) return "host"; /* Listing would load every driver. */
    const char *name = given(arguments, "device"), *id;
    if (!name) name = getenv("AK_DEVICE");
    for (int i = 0; (id = ak_device_list(i)); i++)
        if (name && *name ? !strncasecmp(id, name, strlen(name)) : is_gpu(id)) return id;
    return name ? name : backend;
}

ak_op problem_read_op(const cli_arguments *arguments, bool is_order) {
    static const char *const orders[] = {"ascending", "descending"};
    const char *name = given(arguments, "op"), *body = given(arguments, "op-source");
    ak_op op = is_order ? AK_ASCENDING : AK_ADD;
    if (name)
        op = is_order ? AK_ASCENDING + parse_choice("op", name, orders, 2) : parse_op("op", name);
    if (body)
        console_require(is_order ? ak_order_define(body, NULL, &op)
                                 : ak_op_define(body, NULL, 0, &op));
    return op;
}

/* No option gives a step. */
static const tuner_operation *read_operation(const cli_arguments *arguments) {
    enum { MOST = 32 };
    const tuner_operation *choices[MOST];
    const char *names[MOST], *text = given(arguments, "operation");
    if (!text) return tuner_operation_find(DEFAULT_OPERATION);
    int count = 0;
    for (int32_t id = 1; (choices[count] = tuner_operation_find(id)); id++)
        if (choices[count]->takes != TAKES_STEP) names[count++] = workbench_operation_name(id);
    return choices[parse_choice("operation", text, names, count)];
}

static void read_segments(const char *text, owned_call *problem) {
    enum { TYPICAL_SEGMENT = 128 };
    static const char *const names[] = {"heads", "keys", "offsets", "groups"};
    static const uint32_t features[] = {WITH_HEADS, WITH_KEYS, WITH_OFFSETS, WITH_GROUPS};
    uint32_t feature = text ? features[parse_choice("segments", text, names, 4)] : 0;
    tuner_operation_add_segments(problem, feature, TYPICAL_SEGMENT);
}

static void read_columns(const char *list, owned_call *problem) {
    json_auto_t *names = list ? parse_list(list) : NULL;
    FOR_EACH_ITEM(name, names) {
        if (problem->options.column_count == OPERAND_COLUMNS_OUT - OPERAND_COLUMNS)
            console_misuse("--columns takes at most %zu types", problem->options.column_count);
        owned_call_add_column(problem, parse_type("columns", json_string_value(name), AK_NONE));
    }
}

/* Scalars are read in the running type, so they have no say in it. */
static void read_scalars(const cli_arguments *arguments, owned_call *problem) {
    const struct {
        const char *option;
        ak_array *array;
        element_storage *storage;
    } scalars[] = {{"init", &problem->options.init, &problem->init},
                   {"neutral", &problem->options.neutral, &problem->neutral},
                   {"scale", &problem->options.scale, &problem->scale}};
    ak_options bare = problem->options;
    bare.flags = 0;
    bare.algorithm = NULL;
    call_arguments call = problem->call;
    call.options = &bare;

    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        const char *text = given(arguments, scalars[i].option);
        if (!text) continue;
        if (workbench_shape(&call, OPERAND_DST) == OPERAND_VECTOR && !call.op)
            console_misuse("%s has no use for --%s", workbench_operation_name(call.operation),
                           scalars[i].option);
        ak_type type = element_running_type(&call);
        parse_insist(number_read(scalars[i].option, text, type, scalars[i].storage));
        *scalars[i].array = ak_scalar(type, scalars[i].storage);
    }
}

void problem_describe(const cli_arguments *arguments, ak_device *device, ak_type type,
                      const array_shape *shape, owned_call *problem) {
    const tuner_operation *operation = read_operation(arguments);
    owned_call_begin(problem, operation->id);
    problem->src = ak_dense(device, type, NULL, shape->rank, shape->extents);
    problem->options.flags = (given(arguments, "exclusive") ? AK_EXCLUSIVE : 0) |
                             (given(arguments, "reverse") ? AK_REVERSE : 0) |
                             (given(arguments, "may-vary") ? AK_MAY_VARY : 0) |
                             (given(arguments, "skip-nan") ? AK_SKIP_NAN : 0);
    problem->options.algorithm = given(arguments, "algorithm");
    problem->options.map = given(arguments, "map");
    problem->options.store = given(arguments, "store");
    ak_type out_type = parse_type("out-type", given(arguments, "out-type"), AK_NONE);
    problem->options.acctype = parse_type("acctype", given(arguments, "acctype"), AK_NONE);
    parse_insist(parse_axis(given(arguments, "axis"), shape->rank, &problem->options.axis_mask));
    read_segments(given(arguments, "segments"), problem);
    operation->add_outputs(problem, out_type);
    if (given(arguments, "indices")) owned_call_add_shaped(problem, OPERAND_INDICES, AK_I64);
    read_columns(given(arguments, "columns"), problem);

    if (given(arguments, "in-place")) {
        if (workbench_shape(&problem->call, OPERAND_DST) != OPERAND_PER_ELEMENT ||
            problem->dst.type != type)
            console_misuse("--in-place needs an output of the input's shape and type");
        problem->call.dst = &problem->src;
    }
    if (operation->takes != TAKES_NO_OPERATOR)
        problem->call.op = problem_read_op(arguments, operation->takes == TAKES_ORDER);
    else if (given(arguments, "op") || given(arguments, "op-source"))
        console_misuse("%s has no operator%s", workbench_operation_name(operation->id),
                       operation->id == AK_FINDALL ? "; give its condition with --map" : "");
    read_scalars(arguments, problem);
}

static int run_described(const cli_arguments *arguments, problem_action *action) {
    const char *operation = given(arguments, "operation"), *extents = given(arguments, "shape");
    ak_type usual = operation && !strcasecmp(operation, "recurrence") ? AK_F32 : AK_I32;
    array_shape shape;
    owned_call problem;
    /* For a target the host serves, which loads no driver. */
    ak_device *device = given(arguments, "target") ? NULL : problem_open_device(arguments);
    ak_type type = parse_type("type", given(arguments, "type"), usual);
    parse_insist(parse_shape("shape", extents ? extents : "2^24", &shape));
    problem_describe(arguments, device, type, &shape, &problem);
    int status = action(arguments, device, &problem);
    ak_device_close(device);
    return status;
}

void problem_answer(const cli_arguments *arguments, json_t *result) {
    json_t *answer = json_object_get(arguments, "answer");
    if (answer)
        json_object_set_new(answer, "result", result);
    else if (given(arguments, "json"))
        console_print_json(result);
    else
        script_call("cli.results", member_text(arguments, "command"), "[o]", result);
}

/* ---- The calls of --workload -------------------------------------------- */

static bool has_name(const char *id, const char *name) {
    ak_device *device = NULL;
    bool same = !ak_device_open(id, &device) && !strcmp(ak_device_get(device, "name"), name);
    ak_device_close(device);
    return same;
}

/* The backend's device of that name, else its first: the file may be from another machine. NULL if
 * it has none. */
static const char *find_device(const char *wanted, const char *name) {
    if (!strcasecmp(wanted, "host")) return "host"; /* Listing would load every driver. */
    const char *first = NULL, *id;
    size_t length = strlen(wanted);
    for (int k = 1; (id = ak_device_list(k)); k++) {
        if (strncasecmp(id, wanted, length) != 0 || (id[length] && id[length] != ':')) continue;
        if (!first)
            first = id;
        else if (*name && has_name(id, name) && !has_name(first, name))
            return id;
    }
    return first;
}

/* `found` remembers the answers. False if this machine has no such device. */
static bool place(json_t *note, json_t *found) {
    const char *wanted = member_text(note, "device"), *name = member_text(note, "device_name");
    if (!*wanted) return true;
    char key[256];
    snprintf(key, sizeof key, "%s %s", wanted, name);
    if (!json_object_get(found, key))
        json_object_set_new_nocheck(found, key, json_string(find_device(wanted, name)));
    return !json_object_set(note, "device", json_object_get(found, key));
}

json_t *recorded_list(const cli_arguments *arguments) {
    const char *path = given(arguments, "workload");
    json_auto_t *calls = workload_read(path), *found = json_object();
    if (!calls) console_give_up("%s", tunedb_error());
    json_t *notes = json_array();
    for (size_t k = 0; k < json_array_size(calls); k++) {
        json_t *note = json_array_get(calls, k);
        owned_call parsed;
        if (given(arguments, "device")) json_object_del(note, "device");
        if (member_is(note, "op", "callback"))
            console_fail("%s: passing over calls[%zu], whose operator is a C function", path, k);
        else if (!workload_parse(note, NULL, &parsed))
            console_give_up("%s: calls[%zu]: %s", path, k, tunedb_error());
        else if (!place(note, found))
            console_fail("%s: passing over calls[%zu]: this machine has no device \"%.40s\"; "
                         "--device names another",
                         path, k, member_text(note, "device"));
        else
            json_array_append(notes, note);
    }
    return notes;
}

/* `single` has the note's device. With --json its `answer` gets the result. */
static int run_note(const cli_arguments *single, json_t *note, problem_action *action) {
    ak_device *device;
    owned_call parsed;
    int status;
    if (ak_device_open(given(single, "device"), &device)) return console_fail_library();
    if (workload_parse(note, device, &parsed)) {
        char label[WORKLOAD_LABEL_SIZE];
        const char *id = problem_device_id(single, device);
        json_t *count = json_object_get(note, "count"), *answer = json_object_get(single, "answer");
        workload_label(&parsed, label);
        parsed.options.algorithm = given(single, "algorithm");
        if (answer) {
            json_object_set_new(answer, "problem", tunedb_text(label));
            json_object_set_new(answer, "device", json_string(id));
            json_object_set(answer, "count", count ? count : json_null());
        } else {
            printf("== %s on %s", console_printable(label), id);
            long long calls = json_integer_value(count);
            if (count) printf(", %lld call%s", calls, calls == 1 ? "" : "s");
            putchar('\n');
        }
        status = action(single, device, &parsed);
    } else {
        status = console_fail("%s", tunedb_error());
    }
    ak_device_close(device);
    return status;
}

/* One call that fails does not stop the others. */
int problem_run(const cli_arguments *arguments, problem_action *action) {
    if (!given(arguments, "workload")) return run_described(arguments, action);
    json_auto_t *notes = recorded_list(arguments), *answers = json_array();
    if (!json_array_size(notes)) return console_fail("the workload has no call to run");
    int status = EXIT_DONE;
    FOR_EACH_ITEM(note, notes) {
        const char *device = member_text(note, "device");
        json_auto_t *single = given_with(arguments, "device", *device ? device : NULL);
        json_auto_t *answer = json_object();
        if (given(arguments, "json")) {
            json_object_set(single, "answer", answer);
            json_array_append(answers, answer);
        } else if (note != json_array_get(notes, 0)) {
            putchar('\n');
        }
        if (run_note(single, note, action)) status = EXIT_FAILED;
    }
    if (given(arguments, "json")) console_print_json(json_incref(answers));
    return status;
}
