/* aktune check: conformance of a device or a variant, or the algebra of a custom operator. */
#include "check/check.h"
#include "command.h"
#include "parse.h"
#include "worker/process.h"

/* Takes `message`. The worker's next one; if that is no "ok" but has a "reason", the worker is
 * gone. Time is counted in the waits alone, so that Ctrl-Z does not look like a hang. */
static json_t *converse(worker_process *worker, json_t *message, double deadline) {
    const double tick = 0.05;
    json_t *reply = NULL;
    if (!process_ask(worker, message)) return process_reply("error", "cannot start a worker");
    for (long ticks = 0; (double)ticks * tick < deadline; ticks++)
        if (process_listen(worker, tick, -1, &reply)) return reply;
    return process_time_out(worker, deadline);
}

/* ---- Conformance -------------------------------------------------------- */

typedef struct {
    json_t *request;
    json_t *outcome; /* As --json prints it, with a count for each status. */
    double deadline;
    bool is_quiet; /* With --json; else each case is printed as it ends. */
    int begun;     /* Cases that some worker has been told to run. */
} tally;

static void add_case(tally *results, json_t *result) {
    const char *status = member_text(result, "status"), *detail = member_text(result, "detail");
    json_t *count = json_object_get(results->outcome, status);
    json_integer_set(count, json_integer_value(count) + 1);
    json_array_append(json_object_get(results->outcome, "cases"), result);
    if (results->is_quiet) return;
    printf("%-7s  %-30s %s\n", status, member_text(result, "name"),
           member_text(result, "algorithm"));
    if (*detail) printf("         %s\n", detail);
    fflush(stdout);
}

static void add_mishap(tally *results, json_t *beginning, json_t *reply) {
    json_auto_t *result = json_pack(
        "{ss ss ss so}", "name", member_text(beginning, "begin"), "algorithm",
        member_text(beginning, "algorithm"), "status", "failed", "detail",
        json_sprintf("%s: %s", member_text(reply, "status"), member_text(reply, "reason")));
    add_case(results, result);
}

/* One worker passes over the cases that earlier ones began, and runs the rest. False if it is lost
 * in one of them. */
static bool run_worker(tally *results) {
    worker_process worker = {0};
    json_auto_t *reply = converse(&worker, json_incref(results->request), results->deadline);
    json_auto_t *in_hand = NULL;
    bool is_news = !results->begun;
    for (int seen = 0; !json_object_get(reply, "reason");) {
        if (!json_object_get(reply, "begin")) {
            if (is_news) add_case(results, reply);
        } else if ((is_news = ++seen > results->begun)) {
            results->begun++;
            json_decref(in_hand);
            in_hand = json_incref(reply);
        }
        json_decref(reply);
        reply = converse(&worker, json_pack("{sb}", "run", is_news), results->deadline);
    }
    process_kill(&worker);
    if (member_is(reply, "status", "ok")) return true;
    if (!in_hand) console_give_up("%s", member_text(reply, "reason"));
    add_mishap(results, in_hand, reply);
    return false;
}

/* A mistake in --algorithm, or in a variant's file, would otherwise fail every case alike. */
static void try_algorithm(ak_device *device, const char *algorithm) {
    ak_array array = ak_vector(device, AK_I32, NULL, 1 << 16);
    call_arguments call = {AK_SCAN, &array, &array, AK_ADD, AK_WITH(.algorithm = algorithm)};
    json_auto_t *generated = NULL;
    ak_status status = workbench_generate(&call, NULL, &generated);
    if (status != AK_ERR_UNSUPPORTED) console_require(status);
}

static int check_device(const cli_arguments *arguments, ak_device *device, json_t *request,
                        double deadline) {
    const char *id = member_text(request, "device");
    if (given(arguments, "type") || given(arguments, "neutral"))
        console_misuse("--type and --neutral describe an --op-source, and there is none");
    try_algorithm(device, given(arguments, "algorithm"));
    json_object_update_new(request, json_pack("{ss ss* sb}", "do", "check", "algorithm",
                                              given(arguments, "algorithm"), "large",
                                              given(arguments, "large") != NULL));
    json_auto_t *outcome = json_pack("{ss si si si s[]}", "device", id, "passed", 0, "failed", 0,
                                     "skipped", 0, "cases");
    tally results = {request, outcome, deadline, .is_quiet = given(arguments, "json")};
    while (!run_worker(&results)) continue;

    double passed = member_number(outcome, "passed"), failed = member_number(outcome, "failed");
    if (results.is_quiet)
        console_print_json(json_incref(outcome));
    else
        printf("%s: %.0f passed, %.0f failed, %.0f skipped\n", id, passed, failed,
               member_number(outcome, "skipped"));
    if (failed > 0) return EXIT_FAILED;
    return passed > 0 ? EXIT_DONE : console_fail("nothing was checked: every case was refused");
}

/* ---- A custom operator -------------------------------------------------- */

static int print_findings(const cli_arguments *arguments, ak_type type, json_t *found) {
    const char *name = definition_of_type(type)->name, *neutral = given(arguments, "neutral");
    json_t *example = json_object_get(found, "counterexample");
    bool is_associative = member_flag(found, "associative");
    bool is_commutative = member_flag(found, "commutative");
    bool is_neutral = member_flag(found, "neutral");
    if (given(arguments, "json"))
        console_print_json(json_pack("{ss sb sb sO? so*}", "type", name, "associative",
                                     is_associative, "commutative", is_commutative,
                                     "counterexample", is_associative ? NULL : example, "neutral",
                                     neutral ? json_boolean(is_neutral) : NULL));
    else if (is_associative)
        printf("It held as associative on %d triples of %s, and is %s commutative.\n",
               ALGEBRA_TRIALS, name, is_commutative ? "also" : "not");
    else
        printf("It is not associative on %s. A counterexample: a = %s, b = %s, c = %s\n"
               "  op(op(a, b), c) = %s\n  op(a, op(b, c)) = %s\n",
               name, member_text(example, "a"), member_text(example, "b"),
               member_text(example, "c"), member_text(example, "left"),
               member_text(example, "right"));
    if (!is_neutral && !given(arguments, "json"))
        printf("%s is not neutral: it changes %s.\n", neutral, member_text(found, "changed"));
    return is_associative && is_neutral ? EXIT_DONE : EXIT_FAILED;
}

static int check_operator(const cli_arguments *arguments, json_t *request, double deadline) {
    ak_type type = parse_type("type", given(arguments, "type"), AK_I32);
    if (type == AK_F16 || type == AK_BF16) type = AK_F32; /* As they run. */
    element_storage neutral;
    if (given(arguments, "neutral"))
        parse_insist(number_read("neutral", given(arguments, "neutral"), type, &neutral));
    json_object_update_new(request, json_pack("{ss si so ss*}", "do", "examine", "type", type,
                                              "body", tunedb_text(given(arguments, "op-source")),
                                              "neutral", given(arguments, "neutral")));

    worker_process worker = {0};
    json_auto_t *reply = converse(&worker, json_incref(request), deadline);
    json_t *found = json_object_get(reply, "findings");
    process_kill(&worker);
    return found ? print_findings(arguments, type, found)
                 : console_fail("%s", member_text(reply, "reason"));
}

int command_check(const cli_arguments *arguments) {
    uint64_t seed = parse_seed(given(arguments, "seed"));
    double deadline = given(arguments, "large") ? 600 : 120;
    parse_insist(parse_duration("deadline", given(arguments, "deadline"), &deadline));
    ak_device *device = problem_open_device(arguments);
    json_auto_t *request = json_pack("{ss sI}", "device", problem_device_id(arguments, device),
                                     "seed", (json_int_t)seed);
    int status = given(arguments, "op-source") ? check_operator(arguments, request, deadline)
                                               : check_device(arguments, device, request, deadline);
    ak_device_close(device);
    return status;
}
