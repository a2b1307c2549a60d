/* aktune emit: the kernels that a problem would run, as source text. */
#include "command.h"

#include <stdlib.h>

static void print_kernels(const cli_arguments *arguments, const char *target, json_t *generated) {
    const char *source = member_text(generated, "source");
    char *resources = NULL;
    if (!*source)
        console_give_up("%s is built into the library and has no kernel text; try --target "
                        "opencl or --target cuda:sm_90",
                        member_text(generated, "algorithm"));
    if (given(arguments, "resources"))
        console_require(workbench_resources(target, source, &resources));
    problem_answer(arguments, "emit",
                   json_pack("{ss ss sO sO ss*}", "algorithm", member_text(generated, "algorithm"),
                             "origin", member_text(generated, "origin"), "source",
                             json_object_get(generated, "source"), "shared_bytes",
                             json_object_get(generated, "shared_bytes"), "resources", resources));
    free(resources);
}

int command_emit(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const char *target = given(arguments, "target");
    char own_target[64] = "";
    if (given(arguments, "resources") && !target) {
        if (strcmp(ak_device_get(device, "backend"), "cuda") != 0)
            console_misuse("--resources needs a CUDA device, or --target cuda:sm_90");
        snprintf(own_target, sizeof own_target, "cuda:%s", ak_device_get(device, "architecture"));
    }
    json_auto_t *generated = NULL;
    console_require(workbench_generate(&problem->call, target, &generated));
    print_kernels(arguments, target ? target : own_target, generated);
    return EXIT_DONE;
}
