/* An algorithm string is refused as a mistake of the caller's, or else obeyed: its whole form
 * generates the same kernels. */
#include "codegen.h"
#include "fuzz.h"
#include "plan/plan.h"
#include "workbench.h"

enum { LAYOUTS = 3, TARGETS = 3 };

static json_t *problems[LAYOUTS], *targets[TARGETS];

static void prepare(void) {
    ak_array array = ak_dense(NULL, AK_F32, NULL, 2, (const int64_t[]){300, 5000});
    for (uint32_t axis_mask = 0; axis_mask < LAYOUTS; axis_mask++) {
        call subject;
        call_arguments scan = {AK_SCAN, &array, &array, AK_ADD, AK_WITH(.axis_mask = axis_mask)};
        fuzz_require(!operation_describe(&subject, &scan), "the call is sound");
        problems[axis_mask] = request_problem(&subject);
    }
    fuzz_require(!workbench_facts(NULL, &targets[0]) &&
                     !codegen_ask("", "typical_device", json_string("opencl"), &targets[1]) &&
                     !codegen_ask("", "typical_device", json_string("cuda:sm_90"), &targets[2]),
                 "the devices can be described");
}

/* Takes the request. NULL for a refusal. */
static json_t *ask(const char *question, json_t *request) {
    json_t *answer = NULL;
    codegen_status status = codegen_ask("", question, request, &answer);
    fuzz_require(status <= CODEGEN_UNSUPPORTED, failure_text());
    return answer;
}

static json_t *generate(const char *algorithm, json_t *problem, json_t *target) {
    return ask("generate", json_pack("{sO sO so}", "problem", problem, "device", target,
                                     "algorithm", json_string_nocheck(algorithm)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!problems[0]) prepare();
    const char *text = fuzz_text(data, size);
    json_t *variant = ask("describe", json_string_nocheck(text));
    if (!variant) return 0;
    json_t *target = targets[json_is_true(json_object_get(variant, "host")) ? 0 : 1 + !!(size % 3)];
    json_t *problem =
        problems[strcmp(member_text(variant, "name"), "slice_scan") ? 0 : 1 + size % 2];
    json_decref(variant);

    json_t *first = generate(text, problem, target);
    if (!first) return 0;
    fuzz_accept(size);
    json_t *second = generate(member_text(first, "algorithm"), problem, target);
    json_t *steps = json_object_get(first, "recipe");
    fuzz_require(!strcmp(member_text(first, "algorithm"), member_text(second, "algorithm")) &&
                     (!steps || json_equal(steps, json_object_get(second, "recipe"))),
                 "the whole algorithm string means the same");
    json_decref(first);
    json_decref(second);
    return 0;
}
