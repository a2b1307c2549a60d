/* aktune emit: the kernels that a problem would run, as source text. */
#include "command.h"

#include <stdlib.h>

int command_emit(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const char *target = given(arguments, "target");
    char own_target[64] = "", *resources = NULL;
    if (given(arguments, "resources") && !target) {
        if (strcmp(ak_device_get(device, "backend"), "cuda") != 0)
            console_misuse("--resources needs a CUDA device, or --target cuda:sm_90");
        snprintf(own_target, sizeof own_target, "cuda:%s", ak_device_get(device, "architecture"));
    }
    json_auto_t *generated = NULL;
    console_require(workbench_generate(&problem->call, target, &generated));
    json_t *source = json_object_get(generated, "source");
    const char *algorithm = member_text(generated, "algorithm");
    if (!json_string_length(source))
        console_give_up("%s is built into the library and has no kernel text; try --target "
                        "opencl or --target cuda:sm_90",
                        algorithm);
    if (given(arguments, "resources"))
        console_require(workbench_resources(target ? target : own_target, json_string_value(source),
                                            &resources));
    json_t *kernels = json_pack("{ss ss sO sO ss*}", "algorithm", algorithm, "origin",
                                member_text(generated, "origin"), "source", source, "shared_bytes",
                                json_object_get(generated, "shared_bytes"), "resources", resources);
    problem_answer(arguments, kernels);
    free(resources);
    return EXIT_DONE;
}
