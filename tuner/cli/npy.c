/* NumPy's .npy files: a magic string, a version, the header's length, the header, the elements. */
#include "npy.h"

#include "console.h"
#include "outfile.h"
#include "verify/element.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, LONGEST_HEADER = 1 << 20, ALIGNMENT = 64 };

size_t npy_bytes(const ak_array *array) {
    size_t bytes = ak_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++) bytes *= (size_t)array->shape[axis];
    return bytes;
}

/* These two return NULL, or what is wrong, as the end of a sentence about the file. */

static const char *read_header(FILE *file, npy_header *header) {
    static const char cut_off[] = "is cut off (truncated) within its header";
    unsigned char start[MAGIC_SIZE + 2] = {0}, field[4] = {0};
    size_t got = fread(start, 1, sizeof start, file);
    if (got == 0) return "is empty";
    if (!memcmp(start, "PK\3\4", 4))
        return "is a zip archive, such as .npz or .xlsx; save the one array with numpy.save";
    if (memcmp(start, magic, got < MAGIC_SIZE ? got : MAGIC_SIZE) != 0)
        return "is not a .npy file. " NPY_OTHER_FORMATS;
    if (got < sizeof start) return cut_off;
    int major = start[MAGIC_SIZE], minor = start[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor) return "has a format version other than 1.0, 2.0 or 3.0";
    if (!fread(field, major == 1 ? 2 : 4, 1, file)) return cut_off;
    size_t length = field[0] | field[1] << 8 | field[2] << 16 | (size_t)field[3] << 24;
    if (length > LONGEST_HEADER) return "has a header past the limit of 1 MiB";

    char *text = calloc(length + 1, 1);
    if (!text) return "does not fit in memory";
    const char *fault =
        fread(text, 1, length, file) < length ? cut_off : npy_header_parse(text, header);
    free(text);
    return fault;
}

static const char *read_elements(FILE *file, ak_array *array) {
    static const char cut_off[] = "is cut off (truncated): it has less data than its shape needs";
    size_t bytes = npy_bytes(array);
    struct stat facts;
    if (fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) &&
        facts.st_size - ftello(file) < (off_t)bytes)
        return cut_off;
    array->data = malloc(bytes ? bytes : 1);
    if (!array->data) return "does not fit in memory";
    if (fread(array->data, 1, bytes, file) < bytes) return cut_off;
    return fgetc(file) == EOF ? NULL : "has more data than its shape needs";
}

static void swap_bytes(const ak_array *array) {
    size_t size = ak_type_size(array->type) / (element_is_complex(array->type) ? 2 : 1);
    unsigned char *word = array->data, *end = word + npy_bytes(array);
    for (; word < end; word += size) {
        for (size_t k = 0; k < size / 2; k++) {
            unsigned char kept = word[k];
            word[k] = word[size - 1 - k];
            word[size - 1 - k] = kept;
        }
    }
}

static ak_array view_of(const npy_header *header) {
    ak_array view = ak_dense(NULL, header->type, NULL, header->shape.rank, header->shape.extents);
    int64_t stride = (int64_t)ak_type_size(view.type);
    for (int axis = 0; header->fortran_order && axis < view.rank; axis++) {
        view.strides[axis] = stride;
        stride *= view.shape[axis];
    }
    return view;
}

bool npy_read(const char *path, ak_array *array) {
    *array = (ak_array){0};
    npy_header header = {0};
    FILE *file = fopen(path, "rb");
    const char *fault = file ? read_header(file, &header) : "cannot be opened";
    if (!fault) {
        *array = view_of(&header);
        fault = read_elements(file, array);
    }
    if (!file || ferror(file))
        console_fail("cannot read %s: %s", path, strerror(errno));
    else if (fault)
        console_fail("%s %s", path, fault);
    if (file) fclose(file);
    if (fault) {
        free(array->data);
        *array = (ak_array){0};
    } else if (header.swapped) {
        swap_bytes(array);
    }
    return !fault;
}

bool npy_write(const char *path, const ak_array *array) {
    enum { PREAMBLE = MAGIC_SIZE + 4 };
    char text[NPY_HEADER_TEXT_SIZE];
    npy_header_format(array, text);
    int length = (PREAMBLE + (int)strlen(text) + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREAMBLE;
    outfile file;
    if (!outfile_open(&file, path)) return false;
    fprintf(file.stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, length & 0xff, length >> 8, length - 1,
            text);
    fwrite(array->data, 1, npy_bytes(array), file.stream);
    return outfile_commit(&file);
}
