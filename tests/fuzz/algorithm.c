/* An algorithm string is refused as a mistake of the caller's, or else obeyed: its whole form
 * generates the same kernels. */
#include "cli/console.h"
#include "fuzz.h"
#include "workbench.h"

#include <string.h>

static json_t *generate(const char *algorithm, const char *target, uint32_t axis_mask) {
    ak_array array = ak_dense(NULL, AK_F32, NULL, 2, (const int64_t[]){300, 5000});
    workbench_call call = {AK_SCAN, &array, &array, AK_ADD,
                           AK_WITH(.algorithm = algorithm, .axis_mask = axis_mask)};
    json_t *result = NULL;
    ak_status status = workbench_generate(&call, target, &result);
    fuzz_require(!status || status == AK_ERR_ARGUMENT || status == AK_ERR_UNSUPPORTED, ak_error());
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = fuzz_text(data, size);
    const char *target = !strncmp(text, "partitioned", 11) ? NULL
                         : size % 3                        ? "cuda:sm_90"
                                                           : "opencl";
    uint32_t axis_mask = strncmp(text, "slice", 5) ? 0 : AK_AXIS(size % 2);
    json_t *first = generate(text, target, axis_mask);
    if (!first) return 0;
    fuzz_accepted++;
    json_t *second = generate(console_text(first, "algorithm"), target, axis_mask);
    fuzz_require(
        json_equal(json_object_get(first, "recipe_hash"), json_object_get(second, "recipe_hash")),
        "the whole algorithm string means the same");
    json_decref(first);
    json_decref(second);
    return 0;
}
