/* From options to a device, and to one call on it. */
#include "problem.h"

#include "console.h"
#include "grid.h"
#include "member.h"
#include "number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

int problem_open_device(const cli_arguments *arguments, ak_device **device) {
    if (ak_device_open(arguments->option[OPTION_DEVICE], device)) return console_fail_library();
    /* The environment has it already, but only this call refuses a folder that is not there. */
    const char *variants = arguments->option[OPTION_VARIANTS];
    if (!variants || !ak_device_set(*device, "variants", variants)) return EXIT_DONE;
    console_fail_library();
    ak_device_close(*device);
    *device = NULL;
    return EXIT_FAILED;
}

static bool is_gpu(const char *id) {
    ak_device *device = NULL;
    json_t *facts = NULL;
    bool found = !ak_device_open(id, &device) && !workbench_facts(device, &facts) &&
                 !strcmp(member_text(facts, "kind"), "gpu");
    json_decref(facts);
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

/* These leave the value alone if the option is absent. */
static bool read_type(const cli_arguments *arguments, option_id id, ak_type *type) {
    return !arguments->option[id] || parse_type(options_name(id), arguments->option[id], type);
}

static bool read_operation(const cli_arguments *arguments, int32_t *operation) {
    static const char *const names[] = {"scan", "reduce", "findall"};
    const char *text = arguments->option[OPTION_OPERATION];
    int index = 0;
    if (text && !parse_choice("operation", text, names, 3, &index)) return false;
    *operation = AK_SCAN + index;
    return true;
}

static bool read_segments(const cli_arguments *arguments, cli_problem *problem) {
    enum { HEADS, KEYS, OFFSETS, TYPICAL_SEGMENT = 128 };
    static const char *const names[] = {"heads", "keys", "offsets"};
    const char *text = arguments->option[OPTION_SEGMENTS];
    const ak_array *src = &problem->src;
    ak_options *options = &problem->options;
    int kind;
    if (!text) return true;
    if (!parse_choice("segments", text, names, 3, &kind)) return false;

    int64_t length = grid_of(src, options->axis_mask).positions.count;
    if (kind == HEADS) options->heads = ak_dense(src->device, AK_U8, NULL, src->rank, src->shape);
    if (kind == KEYS) options->keys = ak_dense(src->device, AK_I32, NULL, src->rank, src->shape);
    if (kind == OFFSETS)
        options->offsets = ak_vector(src->device, AK_I64, NULL, length / TYPICAL_SEGMENT + 1);
    return true;
}

static void lay_out_results(cli_problem *problem, ak_type type) {
    const ak_array *src = &problem->src;
    uint32_t mask = problem->options.axis_mask;
    array_shape kept = {0};
    int64_t count = 1;
    for (int axis = 0; axis < src->rank; axis++) {
        count *= src->shape[axis];
        if (problem->call.operation == AK_SCAN || (mask && !(mask & AK_AXIS(axis))))
            kept.extents[kept.rank++] = src->shape[axis];
    }
    if (problem->call.operation == AK_FINDALL) {
        problem->dst = ak_vector(src->device, type, NULL, count);
        problem->options.carry_out = ak_vector(src->device, AK_I64, NULL, 1);
    } else {
        problem->dst = ak_dense(src->device, type, NULL, kept.rank, kept.extents);
    }
}

/* Scalars are read in the running type, so they have no say in it. */
static int read_scalars(const cli_arguments *arguments, cli_problem *problem) {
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
    workbench_call call = problem->call;
    call.options = &bare;

    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        const char *text = arguments->option[scalars[i].id];
        if (!text) continue;
        if (call.operation == AK_FINDALL)
            return console_misuse("findall has no use for --%s", options_name(scalars[i].id));
        ak_type type = element_running_type(&call);
        if (!number_read(options_name(scalars[i].id), text, type, scalars[i].storage))
            return EXIT_USAGE;
        *scalars[i].array = ak_scalar(type, scalars[i].storage);
    }
    return EXIT_DONE;
}

/* With a map the running type takes no account of the input's, which is seldom what was meant. */
static void warn_of_narrow_map(const cli_problem *problem) {
    ak_options unmapped = problem->options;
    unmapped.map = NULL;
    workbench_call call = problem->call;
    call.options = &unmapped;
    ak_type running = element_running_type(&problem->call), wide = element_running_type(&call);
    if (running != wide && wide)
        console_warn(
            "what --map gives is converted to %s before it is combined, although the input is "
            "%s; give --acctype %s to keep it whole, or --acctype %s if that is meant",
            definition_of_type(running)->name, definition_of_type(problem->src.type)->name,
            definition_of_type(wide)->name, definition_of_type(running)->name);
}

int problem_describe_as(const cli_arguments *arguments, ak_device *device, ak_type type,
                        const array_shape *shape, cli_problem *problem) {
    const char *const *option = arguments->option;
    *problem = (cli_problem){
        .call = {.dst = &problem->dst, .src = &problem->src, .options = &problem->options},
        .src = ak_dense(device, type, NULL, shape->rank, shape->extents),
        .options = {.size = sizeof(ak_options),
                    .flags = (option[OPTION_EXCLUSIVE] ? AK_EXCLUSIVE : 0) |
                             (option[OPTION_REVERSE] ? AK_REVERSE : 0) |
                             (option[OPTION_MAY_VARY] ? AK_MAY_VARY : 0),
                    .algorithm = option[OPTION_ALGORITHM],
                    .map = option[OPTION_MAP],
                    .store = option[OPTION_STORE]},
    };
    if (!read_operation(arguments, &problem->call.operation)) return EXIT_USAGE;
    bool finds = problem->call.operation == AK_FINDALL;
    ak_type out_type = finds && !option[OPTION_STORE] ? AK_I64 : type;
    if (!read_type(arguments, OPTION_OUT_TYPE, &out_type) ||
        !read_type(arguments, OPTION_ACCTYPE, &problem->options.acctype) ||
        !parse_axis(option[OPTION_AXIS], shape->rank, &problem->options.axis_mask) ||
        !read_segments(arguments, problem))
        return EXIT_USAGE;
    lay_out_results(problem, out_type);

    if (option[OPTION_IN_PLACE]) {
        if (problem->call.operation != AK_SCAN || out_type != type)
            return console_misuse("--in-place needs a scan whose output has the input's type");
        problem->call.dst = &problem->src;
    }
    if (finds && (option[OPTION_OP] || option[OPTION_OP_SOURCE]))
        return console_misuse("findall has no operator; give its condition with --map");
    int status = finds ? EXIT_DONE : problem_read_op(arguments, &problem->call.op);
    if (!status && !finds) warn_of_narrow_map(problem);
    return status ? status : read_scalars(arguments, problem);
}

int problem_describe(const cli_arguments *arguments, ak_device *device, cli_problem *problem) {
    const char *text = arguments->option[OPTION_SHAPE];
    ak_type type = AK_I32;
    array_shape shape;
    if (!read_type(arguments, OPTION_TYPE, &type) ||
        !parse_shape("shape", text ? text : "2^24", &shape))
        return EXIT_USAGE;
    return problem_describe_as(arguments, device, type, &shape, problem);
}

int problem_run(const cli_arguments *arguments, problem_action *action) {
    ak_device *device;
    int status = problem_open_device(arguments, &device);
    if (status) return status;
    cli_problem problem;
    status = problem_describe(arguments, device, &problem);
    if (!status) status = action(arguments, device, &problem);
    ak_device_close(device);
    return status;
}
