/* Whatever the command line accepts as a shape, a duration, an axis or a number is usable. */
#include "cli/console.h"
#include "fuzz.h"
#include "workload.h"

static void try_number(const char *text, ak_type type) {
    element_storage value, again;
    char first[ELEMENT_TEXT_SIZE], second[ELEMENT_TEXT_SIZE];
    if (!number_read("init", text, type, &value)) return;
    fuzz_accept(strlen(text));
    fuzz_require(number_read("init", element_format(type, &value, first), type, &again) &&
                     !strcmp(first, element_format(type, &again, second)) &&
                     (strstr(first, "nan") || !memcmp(&value, &again, ak_type_size(type))),
                 "a number that we print reads back");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = fuzz_text(data, size);
    json_t *shape = script_call("cli.words", "shape", "[so]", "shape", json_string_nocheck(text));
    json_auto_t *array = json_pack("{ss so}", "type", "c128", "shape", shape);
    if (shape)
        fuzz_require(workload_parse_array(array, NULL, &(ak_array){0}),
                     "the library takes the shape");
    json_auto_t *seconds =
        script_call("cli.words", "duration", "[so]", "budget", json_string_nocheck(text));
    if (seconds) fuzz_require(json_real_value(seconds) > 0, "a duration is positive");
    json_auto_t *axis =
        script_call("cli.words", "integer", "[soii]", "axis", json_string_nocheck(text), -3, 30);
    if (axis)
        fuzz_require(json_is_integer(axis) && json_integer_value(axis) >= -3 &&
                         json_integer_value(axis) <= 30,
                     "an axis is in its range");
    for (ak_type type = AK_BOOL; type <= AK_C128; type++) try_number(text, type);
    return 0;
}
