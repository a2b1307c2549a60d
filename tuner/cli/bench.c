/* aktune bench: times algorithms beside a copy of the same bytes, interleaved. */
#include "command.h"
#include "measure.h"

enum { FEWEST_ROUNDS = 5, MOST_ROUNDS = 201 };

typedef struct {
    ak_plan *plan;
    double last, samples[MOST_ROUNDS];
} contestant;

typedef struct {
    test_case *subject;
    contestant entries[MOST_ALGORITHMS];
    double copies[MOST_ROUNDS];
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

static double median(const double *samples, int count) {
    json_t *list = json_array();
    for (int k = 0; k < count; k++) json_array_append_new(list, json_real(samples[k]));
    json_auto_t *middle = script_call("search.paired_timing", "median", "[o]", list);
    return json_number_value(middle);
}

static int time_round(contest *race, measure_copier *copier) {
    const call_arguments *call = test_case_call(race->subject);
    if (measure_copy(copier, &race->copies[race->rounds])) return console_fail_library();
    for (int k = 0; k < race->entry_count; k++) {
        /* Each takes its turn at following the copy, and so at finding the caches cold. */
        contestant *entry = &race->entries[(k + race->rounds) % race->entry_count];
        if (call->dst == call->src && !test_case_reset(race->subject))
            return console_fail("%s", test_case_error());
        if (measure_plan(race->subject, entry->plan, &entry->last, &entry->samples[race->rounds]))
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
    while (!status && race->rounds < MOST_ROUNDS &&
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
        double seconds = median(entry->samples, race->rounds);
        json_t *result =
            json_pack("{ss ss sf sf sf sf si}", "algorithm", ak_plan_get(entry->plan, "algorithm"),
                      "origin", ak_plan_get(entry->plan, "origin"), "seconds", seconds, "gbps",
                      gbps(race, seconds), "copy_seconds", copy_seconds, "copy_gbps",
                      gbps(race, copy_seconds), "samples", race->rounds);
        json_array_append_new(results, result);
    }
    return results;
}

int command_bench(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    double budget = member_number(arguments, "budget");
    uint64_t seed = (uint64_t)json_integer_value(json_object_get(arguments, "seed"));
    contest race = {.subject = test_case_create(&problem->call, seed)};
    int status = race.subject ? EXIT_DONE : console_fail("%s", test_case_error());
    json_t *algorithms = given_algorithms(arguments);
    for (size_t k = 0; !status && (k == 0 || k < json_array_size(algorithms)); k++)
        status = enter(&race, json_string_value(json_array_get(algorithms, k)));
    if (!status) status = time_all(&race, device, budget > 0 ? budget : 1);
    if (!status) problem_answer(arguments, describe(&race, median(race.copies, race.rounds)));

    for (int k = 0; k < race.entry_count; k++) ak_plan_destroy(race.entries[k].plan);
    test_case_destroy(race.subject);
    return status;
}
