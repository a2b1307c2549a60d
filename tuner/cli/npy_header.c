/* The header of a .npy file: a Python dictionary of 'descr', 'fortran_order' and 'shape'. */
#include "npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
