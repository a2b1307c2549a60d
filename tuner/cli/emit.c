/* aktune emit: the kernels that a problem would run, as source text. */
#include "command.h"

#include <stdlib.h>

/* As comments, so that the whole output still compiles. */
static void print_commented(const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("// %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}

static void print_kernels(const cli_arguments *arguments, const char *target, json_t *generated) {
    const char *source = member_text(generated, "source");
    char *resources = NULL;
    if (!*source)
        console_give_up("%s is built into the library and has no kernel text; try --target "
                        "opencl or --target cuda:sm_90",
                        member_text(generated, "algorithm"));
    if (arguments->option[OPTION_RESOURCES])
        console_require(workbench_resources(target, source, &resources));

    if (arguments->option[OPTION_JSON]) {
        console_print_json(
            json_pack("{ss ss ss sO ss*}", "algorithm", member_text(generated, "algorithm"),
                      "origin", member_text(generated, "origin"), "source", source, "shared_bytes",
                      json_object_get(generated, "shared_bytes"), "resources", resources));
    } else {
        fputs(source, stdout);
        if (resources) print_commented(resources);
    }
    free(resources);
}

static int emit(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    const char *target = arguments->option[OPTION_TARGET];
    char own_target[64] = "";
    if (arguments->option[OPTION_RESOURCES] && !target) {
        if (strcmp(ak_device_get(device, "backend"), "cuda") != 0)
            console_misuse("--resources needs a CUDA device, or --target cuda:sm_90");
        snprintf(own_target, sizeof own_target, "cuda:%s", ak_device_get(device, "architecture"));
    }
    json_auto_t *generated = NULL;
    console_require(workbench_generate(&problem->call, target, &generated));
    print_kernels(arguments, target ? target : own_target, generated);
    return EXIT_DONE;
}

const cli_command command_emit = {
    .name = "emit",
    .summary = "Print the generated kernels.",
    .example = "aktune emit --target cuda:sm_90 --type f32 --algorithm decoupled_lookback",
    .options = TAKES_PROBLEM | TAKES(ALGORITHM) | TAKES(TARGET) | TAKES(RESOURCES) | TAKES(DEVICE),
    .act = emit,
};
