/* Plans a case, and compares the plan with the oracle between guard zones. */
#include "check.h"
#include "verify/float_rules.h"
#include "worker/process.h"
#include "workload.h"

json_t *check_conclude(const ak_plan *plan, bool is_right) {
    json_t *reply =
        process_reply(is_right ? "passed" : "failed", is_right ? "" : test_case_error());
    if (plan) json_object_set_new(reply, "algorithm", tunedb_text(ak_plan_get(plan, "algorithm")));
    return reply;
}

json_t *check_abandon(ak_status status) {
    return process_reply(status == AK_ERR_UNSUPPORTED ? "skipped" : "failed", ak_error());
}

/* In the reply, "is_wrong" tells a wrong result from other failures. */
static json_t *try_plan(json_t *request, const call_arguments *call, const ak_plan *plan) {
    int64_t length = (int64_t)member_number(request, "length");
    uint64_t seed = (uint64_t)json_integer_value(json_object_get(request, "seed"));
    unsigned rules = (unsigned)member_number(request, "rules");
    test_case *subject = test_case_create(call, seed + (uint64_t)length);
    if (!subject) return check_conclude(plan, false);
    test_case_verdict verdict =
        rules ? float_rules_verify(subject, plan, rules) : test_case_verify(subject, plan);
    test_case_destroy(subject);
    json_t *reply = check_conclude(plan, !verdict);
    json_object_set_new(reply, "is_wrong", json_boolean(verdict == TEST_CASE_WRONG));
    return reply;
}

json_t *check_serve(json_t *request) {
    static ak_device *device;
    static ak_plan *plan;
    const char *step = member_text(request, "step"), *algorithm = member_text(request, "algorithm");
    if (!device && ak_device_open(member_text(request, "device"), &device))
        return process_reply("error", ak_error());
    json_t *draft = json_object_get(request, "case");
    owned_call made;
    if (draft && !workload_parse_draft(draft, device, &made))
        return process_reply("error", tunedb_error());
    if (!strcmp(step, "try")) return try_plan(request, &made.call, plan);
    ak_plan_destroy(plan);
    plan = NULL;
    if (!strcmp(step, "past_32_bits")) return check_past_32_bits(device, algorithm);
    if (!draft) return check_cuda_stream(device, algorithm, !strcmp(step, "graph"));
    ak_status status = owned_call_plan(&made.call, algorithm, &plan);
    return status ? check_abandon(status) : check_conclude(plan, true);
}
