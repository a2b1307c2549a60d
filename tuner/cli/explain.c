/* aktune explain: what Auto would pick for a problem, and why. */
#include "command.h"

#include <string.h>

static void print_choice(const cli_arguments *arguments, ak_device *device, const ak_plan *plan) {
    const char *id = problem_device_id(arguments, device), *name = ak_device_get(device, "name");
    const char *algorithm = ak_plan_get(plan, "algorithm"), *origin = ak_plan_get(plan, "origin");
    const char *why = ak_plan_get(plan, "why");
    size_t workspace = ak_plan_workspace(plan);
    if (arguments->option[OPTION_JSON])
        problem_answer(arguments,
                       json_pack("{ss so ss ss so sI}", "device", id, "name", tunedb_text(name),
                                 "algorithm", algorithm, "origin", origin, "why", tunedb_text(why),
                                 "workspace_bytes", (json_int_t)workspace));
    else
        printf("device     %s (%s)\nalgorithm  %s\norigin     %s\nworkspace  %zu bytes\n\n%s%s", id,
               name, algorithm, origin, workspace, why,
               *why && why[strlen(why) - 1] == '\n' ? "" : "\n");
}

/* A real plan, since a choice can still fall to the limits of its compiled kernel. */
static int explain(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const call_arguments *call = &problem->call;
    ak_plan *plan;
    if (ak_plan_create(call->operation, call->dst, call->src, call->op, call->options, &plan))
        return console_fail_library();
    print_choice(arguments, device, plan);
    ak_plan_destroy(plan);
    return EXIT_DONE;
}

const cli_command command_explain = {
    .name = "explain",
    .summary = "Say what Auto would pick for a problem, and why.",
    .details = "The problem is an inclusive sum of 2^24 i32 unless the options say otherwise.",
    .example = "aktune explain --type f32 --shape 4096x4096 --axis 0",
    .options = TAKES_PROBLEM | TAKES(WORKLOAD) | TAKES(ALGORITHM) | TAKES(DEVICE),
    .act = explain,
};
