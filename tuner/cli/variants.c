/* aktune variants: the algorithms, their parameters, and where each runs. */
#include "command.h"

static void print_value(const char *before, const json_t *value) {
    if (json_is_string(value))
        printf("%s%s", before, json_string_value(value));
    else
        printf("%s%" JSON_INTEGER_FORMAT, before, json_integer_value(value));
}

static void print_list(const char *before, const json_t *list) {
    for (size_t k = 0; k < json_array_size(list); k++)
        print_value(k ? ", " : before, json_array_get(list, k));
}

static void print_parameter(const json_t *parameter) {
    const char *summary = member_text(parameter, "summary");
    printf("    %s", member_text(parameter, "name"));
    if (json_object_get(parameter, "default"))
        print_value("=", json_object_get(parameter, "default"));
    print_list("  (tries ", json_object_get(parameter, "try"));
    puts(json_array_size(json_object_get(parameter, "try")) ? ")" : "");
    if (*summary) printf("        %s\n", summary);
}

static void print_variant(const json_t *variant, const char *device) {
    const char *summary = member_text(variant, "summary");
    const char *refusal = member_text(variant, "refusal");
    const json_t *parameters = json_object_get(variant, "params");
    printf("%s", member_text(variant, "name"));
    print_list(": ", json_object_get(variant, "operations"));
    print_list(" on ", json_object_get(variant, "backends"));
    printf("%s%s\n", member_flag(variant, "reproducible") ? "" : "; rounding may vary",
           *member_text(variant, "hash") ? "; from --variants" : "");
    if (*summary) printf("    %s\n", summary);
    if (*refusal) printf("    Not for this problem on %s: %s\n", device, refusal);
    for (size_t k = 0; k < json_array_size(parameters); k++)
        print_parameter(json_array_get(parameters, k));
}

static int list(const cli_arguments *arguments, ak_device *device, const owned_call *problem) {
    json_auto_t *variants = NULL;
    console_require(workbench_variants(&problem->call, &variants));
    if (arguments->option[OPTION_JSON]) console_print_json(json_incref(variants));
    for (size_t k = 0; !arguments->option[OPTION_JSON] && k < json_array_size(variants); k++) {
        if (k) putchar('\n');
        print_variant(json_array_get(variants, k), problem_device_id(arguments, device));
    }
    return EXIT_DONE;
}

const cli_command command_variants = {
    .name = "variants",
    .summary = "List the algorithms, their parameters, and where each runs.",
    .details = "Defaults, and the values that the tuner tries, suit the device and the problem.",
    .example = "aktune variants --type f64",
    .options = TAKES_PROBLEM | TAKES(DEVICE),
    .act = list,
};
