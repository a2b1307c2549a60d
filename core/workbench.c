/* What aktune needs beyond the public API. */
#include "workbench.h"

#include "error.h"
#include "plan/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tunedb_device workbench_identity(ak_device *handle) {
    ak_device *device;
    if (device_resolve(handle, &device)) return (tunedb_device){"host", "", "", "", 0};
    return device_identity(device);
}

ak_status workbench_facts(ak_device *handle, json_t **facts) {
    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (status) return status;
    return (*facts = json_loads(device->driver->facts, 0, NULL)) ? AK_OK : error_out_of_memory();
}

bool workbench_is_gpu(ak_device *device) {
    return device && device->driver->is_gpu;
}

bool workbench_probe(const char *part, const char **finding) {
    static _Thread_local char found[32];
    if (strcmp(part, "nvrtc") == 0) {
        const char *compiler = cuda_compiler();
        *finding = compiler ? compiler : failure_text();
        return compiler;
    }
    if (strcmp(part, "cc") == 0) {
        ak_device *device;
        backend_program *empty;
        backend_binary binary = {0};
        bool works =
            !device_host_compiler(&device) &&
            !error_from(backend_cc.compile(device->driver, "int nothing;", false, &binary, &empty));
        free(binary.bytes);
        if (works) backend_cc.program_free(empty);
        *finding = works ? device->driver->driver : ak_error();
        return works;
    }
    int count = fork_start_driver(strcmp(part, "cuda") == 0 ? &backend_cuda : &backend_opencl);
    snprintf(found, sizeof found, "%d device%s", count, count == 1 ? "" : "s");
    *finding = count ? found : failure_text();
    return count;
}

bool workbench_cache_is_shared(const char *folder) {
    return disk_cache_is_shared(folder);
}

ak_status workbench_timer_start(ak_device *handle) {
    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    return status ? status : error_from(device_backend(device)->timer_start(device->driver));
}

ak_status workbench_timer_stop(ak_device *handle, double *seconds) {
    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (status) return status;
    return error_from(device_backend(device)->timer_stop(device->driver, seconds));
}

const char *workbench_operation_name(int32_t id) {
    return operation_find(id) ? operation_find(id)->name : NULL;
}

operand_shape workbench_shape(const call_arguments *arguments, int role) {
    return operation_shape(operation_find(arguments->operation), role,
                           operand_find(arguments, ROLE_OFFSETS) ||
                               operand_find(arguments, ROLE_GROUPS));
}

ak_status workbench_problem(const call_arguments *arguments, tunedb_problem *problem) {
    call subject;
    ak_status status = operation_describe(&subject, arguments);
    if (!status) request_tuning_key(&subject, problem);
    return status;
}

ak_status workbench_variants(const call_arguments *arguments, json_t **variants) {
    call subject;
    plan listed = {0};
    ak_status status = operation_describe(&subject, arguments);
    if (!status) status = choose(&subject, "variants", NULL, NULL, &listed);
    *variants = listed.choice;
    return status;
}

static json_t *hash_of(const char *text) {
    return text ? json_sprintf("%016llx", (unsigned long long)XXH3_64bits(text, strlen(text)))
                : NULL;
}

json_t *workbench_seal(const json_t *stored) {
    uint64_t hash = codegen_templates_hash() + AK_VERSION;
    const char *const keys[] = {"algorithm", "source_hash"};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        const json_t *text = json_object_get(stored, keys[k]);
        hash = XXH3_64bits_withSeed(json_string_value(text), json_string_length(text), hash);
    }
    return json_sprintf("%016llx", (unsigned long long)hash);
}

/* Puts what aktune needs to know of the choice's recipe in place of that. */
static bool summarize(const plan *chosen) {
    json_t *choice = chosen->choice, *steps = json_object_get(choice, "recipe");
    const char *source = member_text(steps, "source");
    /* The host has no recipe: its settings are all that tells one run from another. */
    char *run = json_dumps(steps ? steps : json_object_get(choice, "algorithm"),
                           JSON_SORT_KEYS | JSON_ENCODE_ANY);
    json_t *summary = json_pack("{ss? so so so}", "runner",
                                chosen->runner ? device_backend(chosen->runner)->name : NULL,
                                "source", request_text(source), "source_hash", hash_of(source),
                                "recipe_hash", hash_of(run));
    free(run);
    json_object_del(choice, "recipe");
    return !json_object_update_new(choice, summary);
}

ak_status workbench_generate(const call_arguments *arguments, const char *target, json_t **result) {
    call subject;
    plan chosen = {0};
    ak_status status = operation_describe(&subject, arguments);
    if (!status) status = choose(&subject, "generate", target, NULL, &chosen);
    if (!status && !summarize(&chosen)) status = error_out_of_memory();
    if (!status) *result = json_incref(chosen.choice);
    json_decref(chosen.choice);
    return status;
}

ak_status workbench_plan(const call_arguments *arguments, const char *algorithm, ak_plan **result) {
    ak_options options = *arguments->options;
    options.algorithm = algorithm;
    return ak_plan_create(arguments->operation, arguments->dst, arguments->src, arguments->op,
                          &options, result);
}

ak_status workbench_resources(const char *target, const char *source, char **report) {
    if (strncmp(target, "cuda:", 5) != 0)
        return error_set(AK_ERR_ARGUMENT, "only a target such as cuda:sm_90 reports resources");
    return error_from(cuda_resources(target + 5, source, report));
}
