/* From options to a device, and to one call on it. */
#include "problem.h"

#include "console.h"
#include "operations/operation.h"
#include "parse.h"
#include "verify/grid.h"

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
