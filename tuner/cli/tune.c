/* aktune tune: measures devices and stores their best settings. */
#include "candidate.h"
#include "command.h"
#include "schedule.h"
#include "summary.h"
#include "worker/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static session_settings read_settings(const cli_arguments *arguments) {
    static const char *variants[MOST_ALGORITHMS];
    session_settings settings = {.budget = given(arguments, "exhaustive") ? INFINITY : 120,
                                 .deadline = 15,
                                 .exhaustive = given(arguments, "exhaustive"),
                                 .fresh = given(arguments, "fresh"),
                                 .allow_busy = given(arguments, "allow-busy"),
                                 .seed = parse_seed(given(arguments, "seed")),
                                 .variants = variants};
    FOR_EACH_ITEM(name, given_algorithms(arguments))
    variants[settings.variant_count++] = json_string_value(name);
    parse_insist(parse_duration("budget", given(arguments, "budget"), &settings.budget));
    parse_insist(parse_duration("deadline", given(arguments, "deadline"), &settings.deadline));
    return settings;
}

/* ---- What to tune ------------------------------------------------------- */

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

/* NULL if the usual problems are wanted. */
static json_t *list_problems(const cli_arguments *arguments) {
    if (given(arguments, "workload")) return recorded_list(arguments);
    return member_flag(arguments, "describes_problem") ? list_described(arguments) : NULL;
}

static void check_variant_names(const cli_arguments *arguments, const tuning_task *task) {
    owned_call parsed;
    json_auto_t *variants = NULL;
    if (!json_array_size(given_algorithms(arguments))) return;
    if (!workload_parse(task->note, task->device->handle, &parsed))
        console_give_up("%s", tunedb_error());
    console_require(workbench_variants(&parsed.call, &variants));
    FOR_EACH_ITEM(asked, given_algorithms(arguments)) {
        const char *name = json_string_value(asked);
        if (!name || (!strchr(name, '=') && candidate_find_variant(variants, name))) continue;
        console_fail("tune takes the bare name of an algorithm, not '%s'; the names are:", name);
        for (size_t index = 0; index < json_array_size(variants); index++)
            fprintf(stderr, "  %s\n", member_text(json_array_get(variants, index), "name"));
        console_quit(EXIT_USAGE);
    }
}

static void plan_schedule(const cli_arguments *arguments, double budget,
                          tuning_schedule *schedule) {
    json_auto_t *notes = list_problems(arguments);
    bool needs_usual = !notes;
    for (size_t k = 0; k < json_array_size(notes); k++)
        needs_usual |= !*member_text(json_array_get(notes, k), "device");
    if (needs_usual) schedule_open_devices(schedule, given(arguments, "device"));
    if (!notes) schedule_add_usual(schedule, budget);
    for (size_t k = 0; k < json_array_size(notes); k++)
        schedule_add(schedule, json_array_get(notes, k));
    if (!schedule->task_count) console_give_up("there is nothing to tune");
    if (given(arguments, "workload")) schedule_follow_workload(schedule, budget);
    check_variant_names(arguments, schedule->tasks);
}

/* ---- The outcome -------------------------------------------------------- */

/* `worked_on` gets the row too, unless it is all an earlier run's. */
static void add_row(tuning_session *session, const tuning_task *task, json_t *rows,
                    json_t *worked_on) {
    json_auto_t *history = task_history(session, task);
    json_t *row = summary_row(task->device->id, history);
    if (!row) return;
    if (member_is(row, "tuned", task->device->run.started)) json_array_append(worked_on, row);
    json_object_set_new(row, "timed", json_integer(task->timed));
    json_object_set_new(row, "failed", json_integer(task->failed));
    json_array_append_new(rows, row);
}

static void tell_of_disturbances(tuning_session *session) {
    if (session->discarded)
        session_say(
            session,
            "%s %d of the timings had to be discarded because the machine was busy. Tune again "
            "when it is quiet, or give --allow-busy.",
            session_stayed_busy(session) ? "Stopped early:" : "Note:", session->discarded);
    if (session->drifted)
        session_say(session,
                    "Note: %d visits did not count because the speed of a plain copy had changed, "
                    "as it does when a device is throttled or shared.",
                    session->drifted);
}

static int print_outcome(const cli_arguments *arguments, const tuning_schedule *schedule,
                         tuning_session *session) {
    json_auto_t *rows = json_array(), *worked_on = json_array();
    int unfinished = 0;
    for (int device = 0; device < schedule->device_count; device++)
        FOR_EACH_TASK(task, schedule) {
            if (task->device != &schedule->devices[device]) continue;
            add_row(session, task, rows, worked_on);
            unfinished += !task->finished || task_visits_left(task);
        }
    tell_of_disturbances(session);
    size_t tuned = json_array_size(rows);
    session_say(session, "%s after %.0f s: %zu of %d problems have a result in %s.%s",
                session->interrupted ? "Interrupted" : "Done", measure_now() - session->started,
                tuned, schedule->task_count, stored_path(),
                unfinished ? " Another run goes on from here." : "");
    if (given(arguments, "json"))
        console_print_json(json_incref(rows));
    else
        script_call("report.choices", "print", "[OO]", rows, given_algorithms(arguments));
    json_auto_t *gains = script_call("report.choices", "gains", "[O]", worked_on);
    if (given(arguments, "json") && json_array_size(worked_on))
        session_say(session, "In this run: %s", json_string_value(gains));
    else if (json_array_size(worked_on))
        printf("\nIn this run: %s\n", json_string_value(gains));
    return session->interrupted ? EXIT_INTERRUPTED : tuned ? EXIT_DONE : EXIT_FAILED;
}

int command_tune(const cli_arguments *arguments) {
    tuning_session session;
    tuning_schedule schedule = {0};
    unsetenv("AK_RECORD"); /* The tuner's own calls are no program's workload. */

    session_begin(&session, read_settings(arguments));
    plan_schedule(arguments, session.settings.budget, &schedule);
    session.database = tunedb_open(stored_path(), TUNEDB_WRITE);
    if (!session.database) console_give_up("%s", tunedb_error());
    schedule_add_old_choices(&schedule, session.database);
    budget_spend(&schedule, &session);
    int status = print_outcome(arguments, &schedule, &session);
    session_end(&session);
    schedule_release(&schedule);
    return status;
}

int command_worker(const cli_arguments *arguments) {
    (void)arguments;
    if (!serve_tuner()) console_misuse("only aktune itself starts a worker");
    return EXIT_DONE;
}
