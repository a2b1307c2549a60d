/* Makes calls of the operations' cases, and compares a plan with the oracle between guard zones. */
#include "check.h"
#include "operations/operation.h"
#include "worker/process.h"

json_t *check_conclude(const ak_plan *plan, bool is_right) {
    json_t *reply =
        process_reply(is_right ? "passed" : "failed", is_right ? "" : test_case_error());
    if (plan) json_object_set_new(reply, "algorithm", tunedb_text(ak_plan_get(plan, "algorithm")));
    return reply;
}

json_t *check_abandon(ak_status status) {
    return process_reply(status == AK_ERR_UNSUPPORTED ? "skipped" : "failed", ak_error());
}

static void describe(json_t *identity, ak_device *device, int64_t length, owned_call *made) {
    const tuner_operation *operation =
        tuner_operation_find((int)member_number(identity, "operation"));
    check_case row = operation->cases[(int)member_number(identity, "row")];
    if (operation->takes == TAKES_STEP)
        console_require(affine_step(&row.op));
    else if (row.op == AFFINE)
        console_require(affine_op(member_flag(identity, "as_callback"), &row.op));
    tuner_operation_describe(operation, &row, device, length, made);
}

/* Several tiles of the size that suits the device, which for a CPU is that of a cache. */
static int64_t greatest_length(const check_case *row, ak_device *device, bool large) {
    if (row->shape[0]) return row->shape[row->axis];
    if (row->features & SHORT) return 1000;
    if (large) return (1 << 24) + 77;
    return strcmp(ak_device_get(device, "backend"), "cuda") ? 600011 : 40009;
}

/* It has its `variants`, or a `failure`; and if the rules for floats govern it, Auto's `choice`. */
static json_t *survey(json_t *identity, const check_case *row, ak_device *device, bool large) {
    owned_call made;
    json_t *variants = NULL, *choice = NULL;
    json_int_t greatest = greatest_length(row, device, large);
    describe(identity, device, greatest, &made);
    ak_status status = workbench_variants(&made.call, &variants);
    json_t *failure = status ? check_abandon(status) : NULL;
    if (float_rules_govern(&made.call) && workbench_generate(&made.call, NULL, &choice))
        choice = json_object();
    return json_pack("{ss so sI si sb sb sb so* so* so*}", "name", row->name, "identity", identity,
                     "greatest", greatest, "rule", row->rule, "has_one_length", row->shape[0] != 0,
                     "has_step", tuner_operation_find(made.call.operation)->takes == TAKES_STEP,
                     "wants_small_tiles", row->features & SMALL_TILES, "variants", variants,
                     "failure", failure, "choice", choice);
}

int check_list_cases(lua_State *lua) {
    ak_device *device = lua_touserdata(lua, 1);
    json_t *cases = json_array();
    const tuner_operation *operation;
    for (int32_t id = 1; (operation = tuner_operation_find(id)); id++)
        for (int row = 0; operation->cases[row].name; row++) {
            json_t *identity = json_pack("{si si sb}", "operation", id, "row", row, "as_callback",
                                         lua_toboolean(lua, 3));
            json_array_append_new(
                cases, survey(identity, &operation->cases[row], device, lua_toboolean(lua, 2)));
        }
    json_t *rules = json_pack("{si si si si si si}", "causal", RULE_CAUSAL, "monotone",
                              RULE_MONOTONE, "loop", RULE_LOOP, "growth", RULE_GROWTH, "bound",
                              RULE_BOUND, "of_auto", float_rules_on(device));
    return bridge_return(lua, json_pack("{so so}", "cases", cases, "rules", rules), NULL);
}

/* In the reply, "is_wrong" tells a wrong result from other failures. */
static json_t *try_plan(json_t *request, ak_device *device, const ak_plan *plan) {
    int64_t length = (int64_t)member_number(request, "length");
    uint64_t seed = (uint64_t)json_integer_value(json_object_get(request, "seed"));
    unsigned rules = (unsigned)member_number(request, "rules");
    owned_call made;
    describe(json_object_get(request, "case"), device, length, &made);
    test_case *subject = test_case_create(&made.call, seed + (uint64_t)length);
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
    if (!strcmp(step, "try")) return try_plan(request, device, plan);
    ak_plan_destroy(plan);
    plan = NULL;
    if (!strcmp(step, "past_32_bits")) return check_past_32_bits(device, algorithm);
    if (strcmp(step, "plan") != 0)
        return check_cuda_stream(device, algorithm, !strcmp(step, "graph"));
    owned_call longest;
    describe(json_object_get(request, "case"), device, (int64_t)member_number(request, "length"),
             &longest);
    ak_status status = owned_call_plan(&longest.call, algorithm, &plan);
    return status ? check_abandon(status) : check_conclude(plan, true);
}
