/* What the suites share: the algorithms that a case is run with. */
#include "check.h"

#include "member.h"

int64_t check_length(const check_run *run) {
    if (run->large) return (1 << 24) + 77;
    return strcmp(ak_device_get(run->device, "backend"), "cuda") ? 600011 : 40009;
}

void check_each_algorithm(check_run *run, const char *name, const call_arguments *call,
                          check_action *check, const void *context) {
    if (run->algorithm) {
        if (run->wants(run, name, run->algorithm)) check(run, run->algorithm, context);
        return;
    }
    json_t *variants;
    ak_status status = workbench_variants(call, &variants);
    if (status) {
        check_report_no_plan(run, name, "", status);
        return;
    }
    int takers = 0;
    for (size_t k = 0; k < json_array_size(variants); k++) {
        const json_t *variant = json_array_get(variants, k);
        if (json_is_string(json_object_get(variant, "refusal")) ||
            !member_lists(variant, "backends", ak_device_get(run->device, "backend")))
            continue;
        const char *algorithm = member_text(variant, "name");
        if (run->wants(run, name, algorithm)) check(run, algorithm, context);
        takers++;
    }
    if (!takers) run->report(run, name, "", CHECK_SKIPPED, "no algorithm runs it on this device");
    json_decref(variants);
}

void check_report_no_plan(check_run *run, const char *name, const char *algorithm,
                          ak_status status) {
    run->report(run, name, algorithm, status == AK_ERR_UNSUPPORTED ? CHECK_SKIPPED : CHECK_FAILED,
                ak_error());
}
