/* aktune variants: the algorithms, their parameters, and where each runs. */
#include "command.h"

int command_variants(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    json_t *variants = NULL;
    console_require(workbench_variants(&problem->call, &variants));
    if (given(arguments, "json"))
        console_print_json(variants);
    else
        script_call("cli.results", "variants", "[os]", variants,
                    problem_device_id(arguments, device));
    return EXIT_DONE;
}
