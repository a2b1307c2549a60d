/* aktune bench: times algorithms beside a copy of the same bytes, interleaved. */
#include "command.h"
#include "measure.h"
#include "search/paired_timing.h"

enum { FEWEST_ROUNDS = 5 };

typedef struct {
    ak_plan *plan;
    double last;
    timing_lane lane;
} contestant;

typedef struct {
    test_case *subject;
    contestant entries[OPTIONS_MAX_ALGORITHMS];
    timing_lane copy;
    int entry_count, rounds;
    int64_t bytes;
} contest;

/* A wrong result is never timed. */
static int enter(contest *race, const char *algorithm) {
    ak_plan *plan;
    if (test_case_plan(race->subject, algorithm, &plan)) return console_fail_library();
    race->entries[race->entry_count++].plan = plan;
    if (test_case_verify(race->subject, plan) == TEST_CASE_RIGHT) return EXIT_DONE;
    return console_fail("%s: %s", ak_plan_get(plan, "algorithm"), test_case_error());
}

static double *sample_of(timing_lane *lane, int round) {
    lane->count = round + 1;
    return &lane->samples[round];
}

static int time_round(contest *race, measure_copier *copier) {
    const call_arguments *call = test_case_call(race->subject);
    if (measure_copy(copier, sample_of(&race->copy, race->rounds))) return console_fail_library();
    for (int k = 0; k < race->entry_count; k++) {
        /* Each takes its turn at following the copy, and so at finding the caches cold. */
        contestant *entry = &race->entries[(k + race->rounds) % race->entry_count];
        if (call->dst == call->src && !test_case_reset(race->subject))
            return console_fail("%s", test_case_error());
        if (measure_plan(race->subject, entry->plan, &entry->last,
                         sample_of(&entry->lane, race->rounds)))
            return console_fail_library();
    }
    race->rounds++;
    return EXIT_DONE;
}

static int time_all(contest *race, ak_device *device, double budget) {
    race->bytes = test_case_bytes_moved(race->subject);
    measure_copier copier = {.device = device, .bytes = race->bytes};
    int status = time_round(race, &copier); /* It prepares the copy, and warms everything. */
    race->rounds = 0;
    double end = measure_now() + budget;
    while (!status && race->rounds < TIMING_MOST_ROUNDS &&
           (race->rounds < FEWEST_ROUNDS || measure_now() < end))
        status = time_round(race, &copier);
    measure_copier_release(&copier);
    return status;
}

static double gbps(const contest *race, double seconds) {
    return seconds > 0 ? (double)race->bytes / seconds / 1e9 : 0;
}

static json_t *describe(contest *race, double copy_seconds) {
    json_t *results = json_array();
    for (int k = 0; k < race->entry_count; k++) {
        contestant *entry = &race->entries[k];
        double seconds = timing_median(&entry->lane);
        json_t *result = json_pack(
            "{ss ss sf sf sf si}", "algorithm", ak_plan_get(entry->plan, "algorithm"), "origin",
            ak_plan_get(entry->plan, "origin"), "seconds", seconds, "gbps", gbps(race, seconds),
            "copy_gbps", gbps(race, copy_seconds), "samples", race->rounds);
        json_array_append_new(results, result);
    }
    return results;
}

static void print_table(contest *race, double copy_seconds) {
    text_table table = {0};
    table_row(&table, ">median ms\t>GB/s\t>of copy\talgorithm");
    table_row(&table, "%.4g\t%.2f\t1.00\tcopy", copy_seconds * 1e3, gbps(race, copy_seconds));
    for (int k = 0; k < race->entry_count; k++) {
        contestant *entry = &race->entries[k];
        double seconds = timing_median(&entry->lane);
        table_row(&table, "%.4g\t%.2f\t%.2f\t%s (%s)", seconds * 1e3, gbps(race, seconds),
                  copy_seconds / seconds, ak_plan_get(entry->plan, "algorithm"),
                  ak_plan_get(entry->plan, "origin"));
    }
    table_print(&table);
}

static int bench(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const char *const *option = arguments->option;
    double budget = 1;
    parse_insist(parse_duration("budget", option[OPTION_BUDGET], &budget));
    contest race = {.subject = test_case_create(&problem->call, parse_seed(option[OPTION_SEED]))};
    int status = race.subject ? EXIT_DONE : console_fail("%s", test_case_error());
    for (int k = 0; !status && (k == 0 || k < arguments->algorithm_count); k++)
        status = enter(&race, arguments->algorithms[k]);
    if (!status) status = time_all(&race, device, budget);
    if (!status && option[OPTION_JSON])
        problem_answer(arguments, describe(&race, timing_median(&race.copy)));
    else if (!status)
        print_table(&race, timing_median(&race.copy));

    for (int k = 0; k < race.entry_count; k++) ak_plan_destroy(race.entries[k].plan);
    test_case_destroy(race.subject);
    return status;
}

const cli_command command_bench = {
    .name = "bench",
    .summary = "Time algorithms beside a copy of the same bytes.",
    .details = "Each --algorithm (Auto if there is none, or for \"auto\") is verified, then timed "
               "in turn\n"
               "with the device's fastest copy for one second or --budget. Nothing is stored.",
    .example = "aktune bench --type f32 --shape 2^22",
    .options = TAKES_PROBLEM | TAKES(WORKLOAD) | TAKES(ALGORITHM) | TAKES(BUDGET) | TAKES(SEED) |
               TAKES(DEVICE),
    .act = bench,
};
