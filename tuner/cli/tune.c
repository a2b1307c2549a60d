/* aktune tune: measures devices and stores their best settings. */
#include "candidate.h"
#include "command.h"
#include "schedule.h"
#include "summary.h"
#include "worker/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 64 };

#define TAKES_LISTS (TAKES(TYPES) | TAKES(OPS) | TAKES(SHAPES))

static bool read_settings(const cli_arguments *arguments, session_settings *settings) {
    const char *const *option = arguments->option;
    *settings = (session_settings){.budget = option[OPTION_EXHAUSTIVE] ? INFINITY : 120,
                                   .deadline = 15,
                                   .exhaustive = option[OPTION_EXHAUSTIVE],
                                   .fresh = option[OPTION_FRESH],
                                   .allow_busy = option[OPTION_ALLOW_BUSY],
                                   .variants = arguments->algorithms,
                                   .variant_count = arguments->algorithm_count};
    return parse_duration("budget", option[OPTION_BUDGET], &settings->budget) &&
           parse_duration("deadline", option[OPTION_DEADLINE], &settings->deadline) &&
           parse_seed(option[OPTION_SEED], &settings->seed);
}

/* ---- What to tune ------------------------------------------------------- */

typedef struct {
    char text[1024];
    const char *words[MOST_WORDS];
    int count;
} word_list;

/* The plural option, else the singular, else `otherwise`. */
static bool read_list(const cli_arguments *arguments, option_id plural, option_id singular,
                      const char *otherwise, word_list *list) {
    if (!options_at_most_one(arguments, UINT64_C(1) << plural | UINT64_C(1) << singular))
        return false;
    const char *given = arguments->option[arguments->option[plural] ? plural : singular];
    size_t length =
        (size_t)snprintf(list->text, sizeof list->text, "%s", given ? given : otherwise);
    char *rest = list->text;
    for (list->count = 0; rest && list->count < MOST_WORDS; list->count++) {
        rest += strspn(rest, " ");
        list->words[list->count] = strsep(&rest, ",");
    }
    if (!rest && length < sizeof list->text) return true;
    return console_refuse("--%s takes at most %d values", options_name(plural), MOST_WORDS);
}

/* Lists may hold pairs that make no sense, such as f32 and xor; those are passed over. */
static int add_described(const cli_arguments *arguments, const char *type_name,
                         const char *shape_text, json_t *notes) {
    ak_type type;
    array_shape shape;
    owned_call problem;
    tunedb_problem key;
    if (!parse_type("types", type_name, &type) || !parse_shape("shapes", shape_text, &shape))
        return EXIT_USAGE;
    int status = problem_describe(arguments, NULL, type, &shape, &problem);
    if (status) return status;
    problem.options.algorithm = NULL;
    if (workbench_problem(&problem.call, &key))
        console_fail("passing over %s %s: %s", type_name, shape_text, ak_error());
    else if (json_array_append_new(notes, workbench_to_json(&problem.call)))
        return console_fail("out of memory, or source text that is not UTF-8");
    return EXIT_DONE;
}

static int list_described(const cli_arguments *arguments, json_t *notes) {
    const char *usual_shapes = arguments->option[OPTION_AXIS] ? "4096x4096" : "2^26,2^20,2^16,2^10";
    word_list types, ops, shapes;
    if (!read_list(arguments, OPTION_TYPES, OPTION_TYPE, "i32,f32", &types) ||
        !read_list(arguments, OPTION_OPS, OPTION_OP, "add", &ops) ||
        !read_list(arguments, OPTION_SHAPES, OPTION_SHAPE, usual_shapes, &shapes))
        return EXIT_USAGE;
    cli_arguments single = *arguments;
    int status = EXIT_DONE;
    for (int op = 0; op < ops.count; op++) {
        if (arguments->option[OPTION_OPS] || arguments->option[OPTION_OP])
            single.option[OPTION_OP] = ops.words[op];
        for (int shape = 0; shape < shapes.count; shape++)
            for (int type = 0; !status && type < types.count; type++)
                status = add_described(&single, types.words[type], shapes.words[shape], notes);
    }
    return status;
}

/* Leaves `notes` empty if the usual problems are wanted. */
static int list_problems(const cli_arguments *arguments, json_t *notes) {
    const char *workload = arguments->option[OPTION_WORKLOAD];
    bool described = false;
    for (int id = 0; id < OPTION_COUNT; id++)
        described |= (TAKES_PROBLEM | TAKES_LISTS) >> id & 1 && arguments->option[id];
    if (!workload && !described) return EXIT_DONE;
    int status = workload ? recorded_list(arguments, notes) : list_described(arguments, notes);
    return status || json_array_size(notes) ? status : console_fail("there is nothing to tune");
}

static int check_variant_names(const cli_arguments *arguments, const tuning_task *task) {
    owned_call parsed;
    json_t *variants;
    if (!arguments->algorithm_count) return EXIT_DONE;
    if (!workload_parse(task->note, task->device->handle, &parsed) ||
        workbench_variants(&parsed.call, &variants))
        return console_fail_library();
    int status = EXIT_DONE;
    for (int k = 0; !status && k < arguments->algorithm_count; k++) {
        const char *name = arguments->algorithms[k];
        if (!name || (!strchr(name, '=') && candidate_find_variant(variants, name))) continue;
        status = console_misuse(
            "tune takes the bare name of an algorithm, not '%s'; the names are:", name);
        for (size_t index = 0; index < json_array_size(variants); index++)
            fprintf(stderr, "  %s\n", member_text(json_array_get(variants, index), "name"));
    }
    json_decref(variants);
    return status;
}

static int plan_schedule(const cli_arguments *arguments, double budget, tuning_schedule *schedule) {
    json_t *notes = json_array();
    int status = notes ? list_problems(arguments, notes) : console_fail("out of memory");
    bool needs_usual = !json_array_size(notes);
    for (size_t k = 0; k < json_array_size(notes); k++)
        needs_usual |= !*member_text(json_array_get(notes, k), "device");
    if (!status && needs_usual &&
        !schedule_open_devices(schedule, arguments->option[OPTION_DEVICE]))
        status = EXIT_FAILED;
    if (!status && !json_array_size(notes) && !schedule_add_usual(schedule, budget))
        status = EXIT_FAILED;
    for (size_t k = 0; !status && k < json_array_size(notes); k++)
        if (!schedule_add(schedule, json_array_get(notes, k))) status = EXIT_FAILED;
    json_decref(notes);
    if (!status && !schedule->task_count) return console_fail("there is nothing to tune");
    if (!status && arguments->option[OPTION_WORKLOAD]) schedule_follow_workload(schedule, budget);
    return status ? status : check_variant_names(arguments, schedule->tasks);
}

/* ---- The outcome -------------------------------------------------------- */

/* `worked_on` gets the row too, unless it is all an earlier run's. */
static bool add_row(tunedb *database, const tuning_task *task, json_t *rows, json_t *worked_on) {
    json_t *history = tunedb_history(database, &task->device->run, &task->key);
    if (!history) return console_refuse("%s", tunedb_error());
    json_t *row = summary_row(task->device->id, history);
    json_decref(history);
    if (!row) return true;
    if (member_is(row, "tuned", task->device->run.started)) json_array_append(worked_on, row);
    return (!json_array_append_new(rows, row) &&
            !json_object_set_new(row, "timed", json_integer(task->timed)) &&
            !json_object_set_new(row, "failed", json_integer(task->failed))) ||
           console_refuse("out of memory");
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
    json_t *rows = json_array(), *worked_on = json_array();
    int unfinished = 0;
    bool ok = true;
    for (int device = 0; device < schedule->device_count; device++)
        FOR_EACH_TASK(task, schedule) {
            if (!ok || task->device != &schedule->devices[device]) continue;
            ok = add_row(session->database, task, rows, worked_on);
            unfinished += !task->finished || task_visits_left(task);
        }
    tell_of_disturbances(session);
    size_t tuned = json_array_size(rows);
    session_say(session, "%s after %.0f s: %zu of %d problems have a result in %s.%s",
                session->interrupted ? "Interrupted" : "Done", measure_now() - session->started,
                tuned, schedule->task_count, stored_path(),
                unfinished ? " Another run goes on from here." : "");
    int status = !ok ? EXIT_FAILED
                 : arguments->option[OPTION_JSON]
                     ? console_print_json(json_incref(rows))
                     : summary_print(rows, arguments->algorithms, arguments->algorithm_count);
    char gains[SUMMARY_GAINS_SIZE];
    if (arguments->option[OPTION_JSON] && json_array_size(worked_on))
        session_say(session, "In this run: %s", summary_gains(worked_on, gains));
    else if (json_array_size(worked_on))
        printf("\nIn this run: %s\n", summary_gains(worked_on, gains));
    json_decref(worked_on);
    json_decref(rows);
    return session->interrupted ? EXIT_INTERRUPTED : tuned ? status : EXIT_FAILED;
}

static int run(const cli_arguments *arguments) {
    session_settings settings;
    tuning_session session;
    tuning_schedule schedule = {0};
    if (!read_settings(arguments, &settings)) return EXIT_USAGE;
    unsetenv("AK_RECORD"); /* The tuner's own calls are no program's workload. */

    int status = session_begin(&session, settings) ? EXIT_DONE : EXIT_FAILED;
    if (!status) status = plan_schedule(arguments, settings.budget, &schedule);
    if (!status) {
        session.database = tunedb_open(stored_path(), TUNEDB_WRITE);
        if (!session.database)
            session_break(&session, tunedb_error());
        else if (schedule_add_old_choices(&schedule, session.database))
            budget_spend(&schedule, &session);
        else
            session.broken = true;
        status = session.broken ? EXIT_FAILED : print_outcome(arguments, &schedule, &session);
    }
    session_end(&session);
    schedule_release(&schedule);
    return status;
}

const cli_command command_tune = {
    .name = "tune",
    .summary = "Measure a device and store its best settings.",
    .details = "With no options it spends two minutes on the common problems, on the first GPU or\n"
               "else on every CPU device; --device also takes all. Another run goes on from where\n"
               "the last one stopped. --algorithm NAME explores only that algorithm.",
    .example = "aktune tune --types i32,f64 --shapes 2^20,2^26 --budget 90s",
    .options = TAKES_PROBLEM | TAKES_LISTS | TAKES(ALGORITHM) | TAKES(BUDGET) | TAKES(DEADLINE) |
               TAKES(EXHAUSTIVE) | TAKES(WORKLOAD) | TAKES(FRESH) | TAKES(ALLOW_BUSY) |
               TAKES(SEED) | TAKES(DEVICE),
    .run = run,
};

static int run_worker(const cli_arguments *arguments) {
    (void)arguments;
    return serve_tuner() ? EXIT_DONE : console_misuse("only aktune itself starts a worker");
}

const cli_command command_worker = {.name = "worker", .run = run_worker};
