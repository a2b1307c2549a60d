/* aktune check: reads the options into a request for a worker. check.lua does the rest. */
#include "command.h"

/* A mistake in --algorithm, or in a variant's file, would otherwise fail every case alike. */
static void try_algorithm(ak_device *device, const char *algorithm) {
    ak_array array = ak_vector(device, AK_I32, NULL, 1 << 16);
    call_arguments call = {AK_SCAN, &array, &array, AK_ADD, AK_WITH(.algorithm = algorithm)};
    json_auto_t *generated = NULL;
    ak_status status = workbench_generate(&call, NULL, &generated);
    if (status != AK_ERR_UNSUPPORTED) console_require(status);
}

static json_t *check_device(const cli_arguments *arguments, ak_device *device, json_t *request) {
    if (given(arguments, "type") || given(arguments, "neutral"))
        console_misuse("--type and --neutral describe an --op-source, and there is none");
    try_algorithm(device, given(arguments, "algorithm"));
    json_object_update_new(request, json_pack("{ss ss* sb}", "do", "check", "algorithm",
                                              given(arguments, "algorithm"), "large",
                                              given(arguments, "large") != NULL));
    return script_call("cli.check", "device", "[Oo]", arguments, request);
}

static json_t *check_operator(const cli_arguments *arguments, json_t *request) {
    ak_type type = parse_type("type", given(arguments, "type"), AK_I32);
    if (type == AK_F16 || type == AK_BF16) type = AK_F32; /* As they run. */
    element_storage neutral;
    if (given(arguments, "neutral"))
        parse_insist(number_read("neutral", given(arguments, "neutral"), type, &neutral));
    json_object_update_new(request, json_pack("{ss si so ss*}", "do", "examine", "type", type,
                                              "body", tunedb_text(given(arguments, "op-source")),
                                              "neutral", given(arguments, "neutral")));
    return script_call("cli.check", "operator", "[Oos]", arguments, request,
                       definition_of_type(type)->name);
}

int command_check(const cli_arguments *arguments) {
    uint64_t seed = parse_seed(given(arguments, "seed"));
    double deadline = given(arguments, "large") ? 600 : 120;
    parse_insist(parse_duration("deadline", given(arguments, "deadline"), &deadline));
    ak_device *device = problem_open_device(arguments);
    json_t *request = json_pack("{ss sI sf}", "device", problem_device_id(arguments, device),
                                "seed", (json_int_t)seed, "deadline", deadline);
    json_t *status = given(arguments, "op-source") ? check_operator(arguments, request)
                                                   : check_device(arguments, device, request);
    ak_device_close(device);
    return script_status(status);
}
