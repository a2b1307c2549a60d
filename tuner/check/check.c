/* Runs the suites, each case with each algorithm, and tells aktune of every step. */
#include "check.h"

#include "cli/console.h"
#include "verify/test_case.h"
#include "worker/process.h"

/* Takes `message`. Returns the answer's "run". */
static bool tell(json_t *message) {
    json_auto_t *answer =
        process_send(PROCESS_SOCKET, message) ? process_receive(PROCESS_SOCKET) : NULL;
    if (!answer) console_quit(EXIT_FAILED);
    json_decref(message);
    return member_flag(answer, "run");
}

static bool wants(const char *name, const char *algorithm) {
    return tell(json_pack("{ss so}", "begin", name, "algorithm", tunedb_text(algorithm)));
}

void check_report(const char *name, const char *algorithm, check_outcome outcome,
                  const char *detail) {
    static const char *const words[] = {"passed", "failed", "skipped"};
    tell(json_pack("{ss so ss so}", "name", name, "algorithm", tunedb_text(algorithm), "status",
                   words[outcome], "detail", tunedb_text(detail)));
}

void check_conclude(const char *name, const char *algorithm, bool is_right) {
    check_report(name, algorithm, is_right ? CHECK_PASSED : CHECK_FAILED,
                 is_right ? "" : test_case_error());
}

json_t *check_serve_cases(json_t *request) {
    check_run run = {.algorithm = json_string_value(json_object_get(request, "algorithm")),
                     .large = member_flag(request, "large"),
                     .seed = (uint64_t)json_integer_value(json_object_get(request, "seed"))};
    if (ak_device_open(member_text(request, "device"), &run.device))
        return process_reply("error", ak_error());
    check_against_oracle(&run);
    check_rounding(&run);
    check_cuda_streams(&run);
    if (run.large) check_past_32_bits(&run);
    ak_device_close(run.device);
    return process_reply("ok", "");
}

int64_t check_length(const check_run *run) {
    if (run->large) return (1 << 24) + 77;
    return strcmp(ak_device_get(run->device, "backend"), "cuda") ? 600011 : 40009;
}

void check_each_algorithm(check_run *run, const char *name, const call_arguments *call,
                          check_action *check, const void *context) {
    if (run->algorithm) {
        if (wants(name, run->algorithm)) check(run->algorithm, context);
        return;
    }
    json_auto_t *variants = NULL;
    ak_status status = workbench_variants(call, &variants);
    if (status) {
        check_report_no_plan(name, "", status);
        return;
    }
    int takers = 0;
    FOR_EACH_ITEM(variant, variants) {
        if (json_is_string(json_object_get(variant, "refusal")) ||
            !member_lists(variant, "backends", ak_device_get(run->device, "backend")))
            continue;
        const char *algorithm = member_text(variant, "name");
        if (wants(name, algorithm)) check(algorithm, context);
        takers++;
    }
    if (!takers) check_report(name, "", CHECK_SKIPPED, "no algorithm runs it on this device");
}

void check_report_no_plan(const char *name, const char *algorithm, ak_status status) {
    check_report(name, algorithm, status == AK_ERR_UNSUPPORTED ? CHECK_SKIPPED : CHECK_FAILED,
                 ak_error());
}
