/* Whatever the .npy reader accepts lies within the file, and can be written back. */
#include "cli/npy.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A bare header has no length field that a mutation must keep right. */
    npy_header header;
    npy_header_parse(fuzz_text(data, size), &header);

    ak_array array;
    if (!npy_read(fuzz_file(data, size), &array)) return 0;
    fuzz_accepted++;
    fuzz_require(array.type > 0 && npy_bytes(&array) < size, "the elements come from the file");
    char text[NPY_HEADER_TEXT_SIZE];
    npy_header_format(&array, text);
    fuzz_require(!npy_header_parse(text, &header) && header.type == array.type &&
                     header.shape.rank == array.rank &&
                     !memcmp(header.shape.extents, array.shape, array.rank * sizeof *array.shape),
                 "a header that we write reads back");
    free(array.data);
    return 0;
}
