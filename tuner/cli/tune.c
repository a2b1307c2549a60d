/* aktune tune: reads the options into settings and calls. tune.lua does the rest. */
#include "command.h"
#include "measure.h"
#include "worker/process.h"

#include <stdlib.h>

/* The plural option, else the singular, else `otherwise`. */
static json_t *read_list(const cli_arguments *arguments, const char *plural, const char *singular,
                         const char *otherwise) {
    const char *text = given(arguments, given(arguments, plural) ? plural : singular);
    return parse_list(text ? text : otherwise);
}

/* Lists may hold pairs that make no sense, such as f32 and xor; those are passed over. */
static void add_described(const cli_arguments *arguments, const char *type_name,
                          const char *shape_text, json_t *notes) {
    ak_type type = parse_type("types", type_name, AK_NONE);
    array_shape shape;
    owned_call problem;
    parse_insist(parse_shape("shapes", shape_text, &shape));
    problem_describe(arguments, NULL, type, &shape, &problem);
    problem.options.algorithm = NULL;
    if (workbench_problem(&problem.call, &problem.key))
        console_fail("passing over %s %s: %s", type_name, shape_text, ak_error());
    else if (json_array_append_new(notes, workbench_to_json(&problem.call)))
        console_give_up("the source text is not UTF-8");
}

static json_t *list_described(const cli_arguments *arguments) {
    const char *usual_shapes = given(arguments, "axis") ? "4096x4096" : "2^26,2^20,2^16,2^10";
    json_auto_t *types = read_list(arguments, "types", "type", "i32,f32");
    json_auto_t *ops = read_list(arguments, "ops", "op", "add");
    json_auto_t *shapes = read_list(arguments, "shapes", "shape", usual_shapes);
    json_t *notes = json_array();
    bool names_op = given(arguments, "ops") || given(arguments, "op");
    FOR_EACH_ITEM(op, ops) {
        json_auto_t *single = given_with(arguments, "op", names_op ? json_string_value(op) : NULL);
        FOR_EACH_ITEM(shape, shapes) {
            FOR_EACH_ITEM(type, types) {
                add_described(single, json_string_value(type), json_string_value(shape), notes);
            }
        }
    }
    return notes;
}

/* False if the usual problems are wanted. */
static json_t *list_problems(const cli_arguments *arguments) {
    if (given(arguments, "workload")) return recorded_list(arguments);
    return member_flag(arguments, "describes_problem") ? list_described(arguments) : json_false();
}

int command_tune(const cli_arguments *arguments) {
    double budget = given(arguments, "exhaustive") ? 0 : 120, deadline = 15;
    json_int_t seed = (json_int_t)parse_seed(given(arguments, "seed"));
    parse_insist(parse_duration("budget", given(arguments, "budget"), &budget));
    parse_insist(parse_duration("deadline", given(arguments, "deadline"), &deadline));
    unsetenv("AK_RECORD"); /* The tuner's own calls are no program's workload. */
    script_hold_stops();
    json_t *settings = json_pack("{sf sf sI sf}", "budget", budget, "deadline", deadline, "seed",
                                 seed, "started", measure_now());
    return script_status(
        script_call("cli.tune", "run", "[Ooo]", arguments, settings, list_problems(arguments)));
}

int command_worker(const cli_arguments *arguments) {
    (void)arguments;
    if (!serve_tuner()) console_misuse("only aktune itself starts a worker");
    return EXIT_DONE;
}
