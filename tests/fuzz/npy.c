/* Whatever the .npy reader accepts lies within the file, and can be written back. */
#include "cli/console.h"
#include "fuzz.h"
#include "tunedb.h"

static bool agree(json_t *first, json_t *second, const char *key) {
    return json_equal(json_object_get(first, key), json_object_get(second, key));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A bare header has no length field that a mutation must keep right. */
    json_auto_t *bare =
        script_call("cli.npy", "parse_header", "[o]", json_string_nocheck(fuzz_text(data, size)));
    if (json_is_object(bare)) fuzz_accept(size);

    json_auto_t *array = script_call("cli.npy", "read", "[s]", fuzz_file(data, size));
    if (!array) return 0;
    fuzz_accept(size);
    json_auto_t *bytes = script_call("aktune", "bytes_of", "[O]", array);
    fuzz_require((size_t)json_integer_value(bytes) < size, "the elements come from the file");
    json_t *text = script_call("cli.npy", "format_header", "[O]", array);
    json_auto_t *header = script_call("cli.npy", "parse_header", "[o]", text);
    fuzz_require(agree(header, array, "type") && agree(header, array, "shape"),
                 "a header that we write reads back");
    return 0;
}
