/* aktune explain: what Auto would pick for a problem, and why. */
#include "command.h"

/* A real plan, since a choice can still fall to the limits of its compiled kernel. */
int command_explain(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const call_arguments *call = &problem->call;
    ak_plan *plan;
    if (ak_plan_create(call->operation, call->dst, call->src, call->op, call->options, &plan))
        return console_fail_library();
    json_t *choice = json_pack(
        "{ss so ss ss so sI}", "device", problem_device_id(arguments, device), "name",
        tunedb_text(ak_device_get(device, "name")), "algorithm", ak_plan_get(plan, "algorithm"),
        "origin", ak_plan_get(plan, "origin"), "why", tunedb_text(ak_plan_get(plan, "why")),
        "workspace_bytes", (json_int_t)ak_plan_workspace(plan));
    problem_answer(arguments, choice);
    ak_plan_destroy(plan);
    return EXIT_DONE;
}
