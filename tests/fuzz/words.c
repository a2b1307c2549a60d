/* Whatever the command line accepts as a shape, a duration, an axis or a number is usable. */
#include "cli/parse.h"
#include "fuzz.h"
#include "verify/element.h"

static void try_number(const char *text, ak_type type) {
    element_storage value, again;
    char first[ELEMENT_TEXT_SIZE], second[ELEMENT_TEXT_SIZE];
    if (!number_read("init", text, type, &value)) return;
    fuzz_accepted++;
    fuzz_require(number_read("init", element_format(type, &value, first), type, &again) &&
                     !strcmp(first, element_format(type, &again, second)) &&
                     (strstr(first, "nan") || !memcmp(&value, &again, ak_type_size(type))),
                 "a number that we print reads back");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = fuzz_text(data, size);
    array_shape shape;
    uint32_t mask;
    if (parse_shape("shape", text, &shape))
        fuzz_require(ak_dense(NULL, AK_C128, NULL, shape.rank, shape.extents).type == AK_C128,
                     "the library takes the shape");
    json_auto_t *seconds =
        script_call("cli.words", "duration", "[so]", "budget", json_string_nocheck(text));
    if (seconds) fuzz_require(json_real_value(seconds) > 0, "a duration is positive");
    if (parse_axis(text, 3, &mask))
        fuzz_require(__builtin_popcount(mask) == 1 && !(mask >> 31), "an axis is one valid bit");
    for (ak_type type = AK_BOOL; type <= AK_C128; type++) try_number(text, type);
    return 0;
}
