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

int problem_open_device(const cli_arguments *arguments, ak_device **device) {
    return ak_device_open(arguments->option[OPTION_DEVICE], device) ? console_fail_library()
                                                                    : EXIT_DONE;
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
    const char *name = arguments->option[OPTION_DEVICE], *id;
    if (!name) name = getenv("AK_DEVICE");
    for (int i = 0; (id = ak_device_list(i)); i++)
        if (name && *name ? !strncasecmp(id, name, strlen(name)) : is_gpu(id)) return id;
    return name ? name : backend;
}

int problem_read_op(const cli_arguments *arguments, ak_op *op) {
    const char *name = arguments->option[OPTION_OP], *body = arguments->option[OPTION_OP_SOURCE];
    if (!options_at_most_one(arguments, TAKES(OP) | TAKES(OP_SOURCE))) return EXIT_USAGE;
    if (body) return ak_op_define(body, NULL, 0, op) ? console_fail_library() : EXIT_DONE;
    return parse_op("op", name ? name : "add", op) ? EXIT_DONE : EXIT_USAGE;
}

static int read_order(const cli_arguments *arguments, ak_op *order) {
    static const char *const names[] = {"ascending", "descending"};
    const char *name = arguments->option[OPTION_OP], *less = arguments->option[OPTION_OP_SOURCE];
    if (!options_at_most_one(arguments, TAKES(OP) | TAKES(OP_SOURCE))) return EXIT_USAGE;
    if (less) return ak_order_define(less, NULL, order) ? console_fail_library() : EXIT_DONE;
    int index = 0;
    if (name && !parse_choice("op", name, names, 2, &index)) return EXIT_USAGE;
    *order = AK_ASCENDING + index;
    return EXIT_DONE;
}

/* No option gives a step. */
static const tuner_operation *read_operation(const cli_arguments *arguments) {
    enum { MOST = 32 };
    const tuner_operation *choices[MOST];
    const char *names[MOST], *text = arguments->option[OPTION_OPERATION];
    if (!text) return tuner_operation_find(DEFAULT_OPERATION);
    int count = 0, index;
    for (int32_t id = 1; (choices[count] = tuner_operation_find(id)); id++)
        if (choices[count]->takes != TAKES_STEP) names[count++] = workbench_operation_name(id);
    return parse_choice("operation", text, names, count, &index) ? choices[index] : NULL;
}

static bool read_segments(const char *text, owned_call *problem) {
    enum { TYPICAL_SEGMENT = 128 };
    static const char *const names[] = {"heads", "keys", "offsets"};
    static const uint32_t features[] = {WITH_HEADS, WITH_KEYS, WITH_OFFSETS};
    int kind;
    if (text && !parse_choice("segments", text, names, 3, &kind)) return false;
    tuner_operation_add_segments(problem, text ? features[kind] : 0, TYPICAL_SEGMENT);
    return true;
}

static bool read_columns(const char *list, owned_call *problem) {
    while (list) {
        char name[32];
        ak_type type;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(list, ","), list);
        if (problem->options.column_count == OPERAND_COLUMNS_OUT - OPERAND_COLUMNS)
            return console_refuse("--columns takes at most %zu types",
                                  problem->options.column_count);
        if (!parse_type("columns", name, &type)) return false;
        owned_call_add_column(problem, type);
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    }
    return true;
}

/* Scalars are read in the running type, so they have no say in it. */
static int read_scalars(const cli_arguments *arguments, owned_call *problem) {
    const struct {
        option_id id;
        ak_array *array;
        element_storage *storage;
    } scalars[] = {{OPTION_INIT, &problem->options.init, &problem->init},
                   {OPTION_NEUTRAL, &problem->options.neutral, &problem->neutral},
                   {OPTION_SCALE, &problem->options.scale, &problem->scale}};
    ak_options bare = problem->options;
    bare.flags = 0;
    bare.algorithm = NULL;
    call_arguments call = problem->call;
    call.options = &bare;

    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        const char *text = arguments->option[scalars[i].id];
        if (!text) continue;
        if (workbench_shape(&call, OPERAND_DST) == OPERAND_VECTOR && !call.op)
            return console_misuse("%s has no use for --%s",
                                  workbench_operation_name(call.operation),
                                  options_name(scalars[i].id));
        ak_type type = element_running_type(&call);
        if (!number_read(options_name(scalars[i].id), text, type, scalars[i].storage))
            return EXIT_USAGE;
        *scalars[i].array = ak_scalar(type, scalars[i].storage);
    }
    return EXIT_DONE;
}

int problem_describe(const cli_arguments *arguments, ak_device *device, ak_type type,
                     const array_shape *shape, owned_call *problem) {
    const char *const *option = arguments->option;
    const tuner_operation *operation = read_operation(arguments);
    if (!operation) return EXIT_USAGE;
    owned_call_begin(problem, operation->id);
    problem->src = ak_dense(device, type, NULL, shape->rank, shape->extents);
    problem->options.flags =
        (option[OPTION_EXCLUSIVE] ? AK_EXCLUSIVE : 0) | (option[OPTION_REVERSE] ? AK_REVERSE : 0) |
        (option[OPTION_MAY_VARY] ? AK_MAY_VARY : 0) | (option[OPTION_SKIP_NAN] ? AK_SKIP_NAN : 0);
    problem->options.algorithm = option[OPTION_ALGORITHM];
    problem->options.map = option[OPTION_MAP];
    problem->options.store = option[OPTION_STORE];
    ak_type out_type = AK_NONE;
    if (!parse_type("out-type", option[OPTION_OUT_TYPE], &out_type) ||
        !parse_type("acctype", option[OPTION_ACCTYPE], &problem->options.acctype) ||
        !parse_axis(option[OPTION_AXIS], shape->rank, &problem->options.axis_mask) ||
        !read_segments(option[OPTION_SEGMENTS], problem))
        return EXIT_USAGE;
    operation->add_outputs(problem, out_type);
    if (option[OPTION_INDICES]) owned_call_add_shaped(problem, OPERAND_INDICES, AK_I64);
    if (!read_columns(option[OPTION_COLUMNS], problem)) return EXIT_USAGE;

    if (option[OPTION_IN_PLACE]) {
        if (workbench_shape(&problem->call, OPERAND_DST) != OPERAND_PER_ELEMENT ||
            problem->dst.type != type)
            return console_misuse("--in-place needs an output of the input's shape and type");
        problem->call.dst = &problem->src;
    }
    bool has_operator = operation->takes == TAKES_OPERATOR;
    if (operation->takes == TAKES_NO_OPERATOR && (option[OPTION_OP] || option[OPTION_OP_SOURCE]))
        return console_misuse("%s has no operator%s", workbench_operation_name(operation->id),
                              operation->id == AK_FINDALL ? "; give its condition with --map" : "");
    int status = has_operator ? problem_read_op(arguments, &problem->call.op) : EXIT_DONE;
    if (operation->takes == TAKES_ORDER) status = read_order(arguments, &problem->call.op);
    return status ? status : read_scalars(arguments, problem);
}

int problem_run(const cli_arguments *arguments, problem_action *action) {
    const char *const *option = arguments->option;
    const char *operation = option[OPTION_OPERATION];
    ak_type type = operation && !strcasecmp(operation, "recurrence") ? AK_F32 : AK_I32;
    array_shape shape;
    owned_call problem;
    ak_device *device;
    int status = problem_open_device(arguments, &device);
    if (status) return status;
    if (!parse_type("type", option[OPTION_TYPE], &type) ||
        !parse_shape("shape", option[OPTION_SHAPE] ? option[OPTION_SHAPE] : "2^24", &shape))
        status = EXIT_USAGE;
    if (!status) status = problem_describe(arguments, device, type, &shape, &problem);
    if (!status) status = action(arguments, device, &problem);
    ak_device_close(device);
    return status;
}

int problem_answer(const cli_arguments *arguments, json_t *result) {
    if (!arguments->answer) return console_print_json(result);
    return json_object_set_new(arguments->answer, "result", result) ? console_fail("out of memory")
                                                                    : EXIT_DONE;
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

static bool is_alone(const cli_arguments *arguments) {
    uint64_t others = TAKES_PROBLEM | TAKES(TYPES) | TAKES(OPS) | TAKES(SHAPES);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (others >> id & 1 &&
            !options_at_most_one(arguments, TAKES(WORKLOAD) | UINT64_C(1) << id))
            return false;
    return true;
}

int recorded_list(const cli_arguments *arguments, json_t *notes) {
    if (!is_alone(arguments)) return EXIT_USAGE;
    const char *path = arguments->option[OPTION_WORKLOAD];
    json_t *calls = workload_read(path), *found = json_object();
    int status = calls ? EXIT_DONE : console_fail("%s", tunedb_error());
    for (size_t k = 0; !status && k < json_array_size(calls); k++) {
        json_t *note = json_array_get(calls, k);
        owned_call parsed;
        if (arguments->option[OPTION_DEVICE]) json_object_del(note, "device");
        if (member_is(note, "op", "callback"))
            console_fail("%s: passing over calls[%zu], whose operator is a C function", path, k);
        else if (!workload_parse(note, NULL, &parsed))
            status = console_fail("%s: calls[%zu]: %s", path, k, tunedb_error());
        else if (!place(note, found))
            console_fail("%s: passing over calls[%zu]: this machine has no device \"%.40s\"; "
                         "--device names another",
                         path, k, member_text(note, "device"));
        else if (json_array_append(notes, note))
            status = console_fail("out of memory");
    }
    json_decref(calls);
    json_decref(found);
    return status;
}

/* `single` has the note's device. With --json its `answer` gets the result. */
static int run_note(const cli_arguments *single, json_t *note, problem_action *action) {
    ak_device *device;
    owned_call parsed;
    int status = problem_open_device(single, &device);
    if (status) return status;
    if (workload_parse(note, device, &parsed)) {
        char label[WORKLOAD_LABEL_SIZE];
        const char *id = problem_device_id(single, device);
        json_t *count = json_object_get(note, "count");
        workload_label(&parsed, label);
        parsed.options.algorithm = single->option[OPTION_ALGORITHM];
        if (single->answer) {
            json_object_set_new(single->answer, "problem", tunedb_text(label));
            json_object_set_new(single->answer, "device", json_string(id));
            json_object_set(single->answer, "count", count ? count : json_null());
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
int recorded_run(const cli_arguments *arguments, problem_action *action) {
    if (!arguments->option[OPTION_WORKLOAD]) return problem_run(arguments, action);
    json_t *notes = json_array(), *answers = json_array(), *note;
    int status = recorded_list(arguments, notes), worst = EXIT_DONE;
    if (!status && !json_array_size(notes))
        status = console_fail("the workload has no call to run");
    for (size_t k = 0; !status && (note = json_array_get(notes, k)); k++) {
        cli_arguments single = *arguments;
        if (*member_text(note, "device"))
            single.option[OPTION_DEVICE] = member_text(note, "device");
        if (!arguments->option[OPTION_JSON]) {
            if (k) putchar('\n');
        } else if (json_array_append_new(answers, single.answer = json_object())) {
            status = console_fail("out of memory");
            break;
        }
        int outcome = run_note(&single, note, action);
        if (outcome == EXIT_USAGE) status = outcome;
        if (outcome) worst = outcome;
    }
    if (!status && arguments->option[OPTION_JSON])
        status = console_print_json(json_incref(answers));
    json_decref(notes);
    json_decref(answers);
    return status ? status : worst;
}
