/* Runs the suites, and tells aktune of each step. */
#include "worker/serve.h"
#include "algebra.h"
#include "check.h"
#include "cli/console.h"
#include "cli/parse.h"
#include "member.h"
#include "worker/process.h"

#include <unistd.h>

static json_t *outcome(const char *failure) {
    return json_pack("{ss so}", "status", failure ? "error" : "ok", "reason", tunedb_text(failure));
}

/* Takes `message`. Returns the answer's "run". */
static bool tell(json_t *message) {
    json_t *answer = process_send(PROCESS_SOCKET, message) ? process_receive(PROCESS_SOCKET) : NULL;
    if (!answer) _exit(EXIT_FAILED);
    bool is_wanted = json_is_true(json_object_get(answer, "run"));
    json_decref(message);
    json_decref(answer);
    return is_wanted;
}

static bool wants(check_run *run, const char *name, const char *algorithm) {
    (void)run;
    return tell(json_pack("{ss so}", "begin", name, "algorithm", tunedb_text(algorithm)));
}

static void report(check_run *run, const char *name, const char *algorithm, check_outcome result,
                   const char *detail) {
    static const char *const words[] = {"passed", "failed", "skipped"};
    (void)run;
    tell(json_pack("{ss so ss so}", "name", name, "algorithm", tunedb_text(algorithm), "status",
                   words[result], "detail", tunedb_text(detail)));
}

static uint64_t seed_of(json_t *request) {
    return (uint64_t)json_integer_value(json_object_get(request, "seed"));
}

json_t *check_serve_cases(json_t *request) {
    check_run run = {.algorithm = json_string_value(json_object_get(request, "algorithm")),
                     .large = json_is_true(json_object_get(request, "large")),
                     .seed = seed_of(request),
                     .wants = wants,
                     .report = report};
    if (ak_device_open(member_text(request, "device"), &run.device)) return outcome(ak_error());
    check_against_oracle(&run);
    check_rounding(&run);
    check_cuda_streams(&run);
    if (run.large) check_past_32_bits(&run);
    ak_device_close(run.device);
    return outcome(NULL);
}

static json_t *spell(ak_type type, const element_storage *value) {
    char text[ELEMENT_TEXT_SIZE];
    return json_string(element_format(type, value, text));
}

json_t *check_serve_algebra(json_t *request) {
    ak_type type = (ak_type)member_number(request, "type");
    const char *text = member_text(request, "neutral"), *failure = NULL;
    element_storage neutral;
    algebra_findings found;
    ak_device *device;
    ak_op op;
    if (*text && !number_read("neutral", text, type, &neutral)) return outcome("a bad --neutral");
    if (ak_op_define(member_text(request, "body"), NULL, 0, &op) ||
        ak_device_open(member_text(request, "device"), &device))
        return outcome(ak_error());
    bool ok = algebra_examine(device, type, op, *text ? &neutral : NULL, seed_of(request), &found,
                              &failure);
    json_t *reply = outcome(ok ? NULL : failure);
    ak_device_close(device);
    if (!ok) return reply;
    // clang-format off
    json_object_set_new(reply, "findings", json_pack("{sb sb sb so s{so so so so so}}",
        "associative", found.is_associative,
        "commutative", found.is_commutative,
        "neutral", found.has_that_neutral,
        "changed", spell(type, &found.changed),
        "counterexample",
            "a", spell(type, &found.a), "b", spell(type, &found.b), "c", spell(type, &found.c),
            "left", spell(type, &found.left), "right", spell(type, &found.right)));
    // clang-format on
    return reply;
}
