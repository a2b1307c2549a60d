/* aktune variants: the algorithms, their parameters, and where each runs. */
#include "codegen.h"
#include "command.h"

#include <stdlib.h>

static int copy_variant(const char *name) {
    const char *folder = getenv("AK_VARIANTS");
    if (!folder || !*folder)
        console_misuse("--copy needs a folder: give --variants or $AK_VARIANTS");
    json_t *copy = NULL;
    if (codegen_ask(folder, "copy", json_string_nocheck(name), &copy))
        console_misuse("%s", codegen_error());
    return script_status(
        script_call("cli.results", "copy", "[oo]", copy, json_string_nocheck(folder)));
}

int command_variants(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    if (given(arguments, "copy")) return copy_variant(given(arguments, "copy"));
    json_t *variants = NULL;
    console_require(workbench_variants(&problem->call, &variants));
    if (given(arguments, "json"))
        console_print_json(variants);
    else
        script_call("cli.results", "variants", "[os]", variants,
                    problem_device_id(arguments, device));
    return EXIT_DONE;
}
