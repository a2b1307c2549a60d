/* Runs the suites, each case with each algorithm, and tells aktune of every step. */
#include "check.h"

#include "cli/console.h"
#include "verify/owned_call.h"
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

void check_report(const char *name, const char *algorithm, check_outcome outcome,
                  const char *detail) {
    static const char *const words[] = {"passed", "failed", "skipped"};
    tell(json_pack("{ss so ss so}", "name", name, "algorithm", tunedb_text(algorithm), "status",
                   words[outcome], "detail", tunedb_text(detail)));
}

void check_conclude(const char *name, const ak_plan *plan, bool is_right) {
    check_report(name, ak_plan_get(plan, "algorithm"), is_right ? CHECK_PASSED : CHECK_FAILED,
                 is_right ? "" : test_case_error());
}

json_t *check_serve_cases(json_t *request) {
    check_run run = {.algorithm = json_string_value(json_object_get(request, "algorithm")),
                     .large = member_flag(request, "large"),
                     .seed = (uint64_t)json_integer_value(json_object_get(request, "seed"))};
    if (ak_device_open(member_text(request, "device"), &run.device))
        return process_reply("error", ak_error());
    check_against_oracle(&run);
    check_cuda_streams(&run);
    if (run.large) check_past_32_bits(&run);
    ak_device_close(run.device);
    return process_reply("ok", "");
}

static void check_with(const char *algorithm, const char *name, const call_arguments *call,
                       const char *wishes, check_action *check, const void *context) {
    if (!tell(json_pack("{ss so}", "begin", name, "algorithm", tunedb_text(algorithm)))) return;
    char wished[256];
    snprintf(wished, sizeof wished, "%s %s", algorithm, wishes ? wishes : "");
    ak_plan *plan = NULL;
    bool is_granted = wishes && !strchr(algorithm, '=') && !owned_call_plan(call, wished, &plan);
    ak_status status = is_granted ? AK_OK : owned_call_plan(call, algorithm, &plan);
    if (status)
        check_report_no_plan(name, algorithm, status);
    else
        check(plan, context);
    ak_plan_destroy(plan);
}

void check_each_algorithm(check_run *run, const char *name, const call_arguments *call,
                          const char *wishes, check_action *check, const void *context) {
    if (run->algorithm) {
        check_with(run->algorithm, name, call, wishes, check, context);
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
        check_with(member_text(variant, "name"), name, call, wishes, check, context);
        takers++;
    }
    if (!takers) check_report(name, "", CHECK_SKIPPED, "no algorithm runs it on this device");
}

void check_report_no_plan(const char *name, const char *algorithm, ak_status status) {
    check_report(name, algorithm, status == AK_ERR_UNSUPPORTED ? CHECK_SKIPPED : CHECK_FAILED,
                 ak_error());
}
