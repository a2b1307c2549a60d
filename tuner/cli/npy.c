/* NumPy's .npy files: a magic string, a version, the header's length, the header, the elements. */
#include "npy.h"

#include "console.h"
#include "verify/element.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, LONGEST_HEADER = 1 << 20, ALIGNMENT = 64 };

size_t npy_bytes(const ak_array *array) {
    size_t bytes = ak_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++) bytes *= (size_t)array->shape[axis];
    return bytes;
}

/* ---- The header: a Python dictionary ------------------------------------ */

static const char *const codes[] = {
    [AK_BOOL] = "b1", [AK_I8] = "i1",  [AK_I16] = "i2", [AK_I32] = "i4",  [AK_I64] = "i8",
    [AK_U8] = "u1",   [AK_U16] = "u2", [AK_U32] = "u4", [AK_U64] = "u8",  [AK_F16] = "f2",
    [AK_F32] = "f4",  [AK_F64] = "f8", [AK_C64] = "c8", [AK_C128] = "c16"};

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char damaged[] = "has a damaged header";

enum { WORD_SIZE = 32 };

/* Moves past the token, and any space before it, if it comes next. */
static bool take(const char **cursor, const char *token) {
    *cursor += strspn(*cursor, " \t\r\n");
    if (strncmp(*cursor, token, strlen(token)) != 0) return false;
    *cursor += strlen(token);
    return true;
}

static bool take_string(const char **cursor, char word[WORD_SIZE]) {
    if (!take(cursor, "'") && !take(cursor, "\"")) return false;
    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end || end - *cursor >= WORD_SIZE) return false;
    snprintf(word, WORD_SIZE, "%.*s", (int)(end - *cursor), *cursor);
    *cursor = end + 1;
    return true;
}

static const char *refuse_kind(char kind) {
    switch (kind) {
    case 'O': return "holds an object array; convert it with .astype() to a numeric type";
    case 'S':
    case 'U': return "holds strings, which cannot be scanned";
    case 'M':
    case 'm': return "holds datetime or timedelta values; save array.view('int64') instead";
    case 'V': return "holds a structured or void array; save one numeric field of it";
    case 'f':
    case 'c': return "holds long doubles; convert them to float64 or complex128";
    default: return "has an unknown dtype in its header";
    }
}

static const char *take_descr(const char **cursor, npy_header *header) {
    char word[WORD_SIZE];
    if (take(cursor, "[")) return refuse_kind('V');
    if (!take_string(cursor, word) || !*word) return damaged;
    const char *code = word + (strchr("<>|=", *word) != NULL);
    header->swapped = (*word == '<' || *word == '>') && *word != native_order;
    for (header->type = AK_BOOL; header->type <= AK_C128; header->type++)
        if (codes[header->type] && !strcmp(code, codes[header->type])) return NULL;
    return refuse_kind(*code);
}

static const char *take_order(const char **cursor, npy_header *header) {
    header->fortran_order = take(cursor, "True");
    return header->fortran_order || take(cursor, "False") ? NULL : damaged;
}

static const char *take_shape(const char **cursor, npy_header *header) {
    array_shape *shape = &header->shape;
    if (!take(cursor, "(")) return damaged;
    while (!take(cursor, ")")) {
        if (**cursor < '0' || **cursor > '9') return "has a damaged shape in its header";
        if (shape->rank == AK_MAX_RANK) return "has a rank above the limit of 8 axes";
        char *end;
        shape->extents[shape->rank++] = strtoll(*cursor, &end, 10);
        *cursor = end + (*end == 'L'); /* As Python 2 wrote them. */
        if (!take(cursor, ",") && **cursor != ')') return damaged;
    }
    return parse_shape_fits(shape) ? NULL : "has a shape that is too large, past 2^58 elements";
}

const char *npy_header_parse(const char *text, npy_header *header) {
    static const struct {
        const char *key;
        const char *(*take_value)(const char **cursor, npy_header *header);
    } fields[] = {{"descr", take_descr}, {"fortran_order", take_order}, {"shape", take_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof *fields };

    *header = (npy_header){0};
    unsigned seen = 0;
    if (!take(&text, "{")) return damaged;
    while (!take(&text, "}")) {
        char key[WORD_SIZE];
        if (!take_string(&text, key) || !take(&text, ":")) return damaged;
        int k = 0;
        while (k < FIELD_COUNT && strcmp(key, fields[k].key) != 0) k++;
        if (k == FIELD_COUNT || seen & 1U << k) return damaged;
        seen |= 1U << k;
        const char *fault = fields[k].take_value(&text, header);
        if (fault) return fault;
        if (!take(&text, ",") && *text != '}') return damaged;
    }
    take(&text, "");
    return seen == (1U << FIELD_COUNT) - 1 && !*text ? NULL : damaged;
}

void npy_header_format(const ak_array *array, char text[NPY_HEADER_TEXT_SIZE]) {
    text += sprintf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                    ak_type_size(array->type) == 1 ? '|' : native_order, codes[array->type]);
    for (int axis = 0; axis < array->rank; axis++)
        text += sprintf(text, "%s%" PRId64, axis ? ", " : "", array->shape[axis]);
    sprintf(text, "%s), }", array->rank == 1 ? "," : "");
}

/* ---- The file ----------------------------------------------------------- */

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
    char head[NPY_HEADER_TEXT_SIZE + 2 * ALIGNMENT];
    sprintf(head, "%s%c%c%c%c%-*s\n", magic, 1, 0, length & 0xff, length >> 8, length - 1, text);
    return outfile_write(path, head, PREAMBLE + (size_t)length, array->data, npy_bytes(array));
}
