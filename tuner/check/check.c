/* Runs the suites, each case with each algorithm, and tells aktune of every step. */
#include "check.h"

#include "cli/console.h"
#include "worker/process.h"

#include <unistd.h>

json_t *check_reply(const char *failure) {
    return json_pack("{ss so}", "status", failure ? "error" : "ok", "reason", tunedb_text(failure));
}

/* Takes `message`. Returns the answer's "run". */
static bool tell(json_t *message) {
    json_t *answer = process_send(PROCESS_SOCKET, message) ? process_receive(PROCESS_SOCKET) : NULL;
    if (!answer) _exit(EXIT_FAILED);
    bool is_wanted = member_flag(answer, "run");
    json_decref(message);
    json_decref(answer);
    return is_wanted;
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

json_t *check_serve_cases(json_t *request) {
    check_run run = {.algorithm = json_string_value(json_object_get(request, "algorithm")),
                     .large = member_flag(request, "large"),
                     .seed = (uint64_t)json_integer_value(json_object_get(request, "seed"))};
    if (ak_device_open(member_text(request, "device"), &run.device)) return check_reply(ak_error());
    check_against_oracle(&run);
    check_rounding(&run);
    check_cuda_streams(&run);
    if (run.large) check_past_32_bits(&run);
    ak_device_close(run.device);
    return check_reply(NULL);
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
    json_t *variants;
    ak_status status = workbench_variants(call, &variants);
    if (status) {
        check_report_no_plan(name, "", status);
        return;
    }
    int takers = 0;
    for (size_t k = 0; k < json_array_size(variants); k++) {
        const json_t *variant = json_array_get(variants, k);
        if (json_is_string(json_object_get(variant, "refusal")) ||
            !member_lists(variant, "backends", ak_device_get(run->device, "backend")))
            continue;
        const char *algorithm = member_text(variant, "name");
        if (wants(name, algorithm)) check(algorithm, context);
        takers++;
    }
    if (!takers) check_report(name, "", CHECK_SKIPPED, "no algorithm runs it on this device");
    json_decref(variants);
}

void check_report_no_plan(const char *name, const char *algorithm, ak_status status) {
    check_report(name, algorithm, status == AK_ERR_UNSUPPORTED ? CHECK_SKIPPED : CHECK_FAILED,
                 ak_error());
}
