/* The words of the command line as the library's values. words.lua reads the plainer ones. */
#include "parse.h"

#include "definitions.h"
#include "verify/element.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TYPE_COUNT = AK_C128 - AK_BOOL + 1, OP_COUNT = AK_LAST - AK_ADD + 1 };

json_t *parse_list(const char *text) {
    return script_call("cli.words", "list", "[o]", json_string_nocheck(text));
}

/* What NumPy, PyTorch or CUB calls one of our types or operators. */
static const char synonyms[] =
    " bool_=bool int8=i8 int16=i16 int32=i32 int64=i64 uint8=u8 uint16=u16 uint32=u32 uint64=u64"
    " float16=f16 half=f16 bfloat16=bf16 float32=f32 single=f32 float64=f64 double=f64"
    " complex64=c64 complex128=c128"
    " sum=add cumsum=add plus=add +=add prod=mul cumprod=mul product=mul multiply=mul *=mul"
    " minimum=min cummin=min maximum=max cummax=max bitwise_and=and bitwise_or=or bitwise_xor=xor"
    " logsumexp=logaddexp logcumsumexp=logaddexp ";

int parse_choice(const char *option, const char *text, const char *const *names, int count) {
    char list[256] = "", pair[64];
    for (int i = 0; i < count; i++) {
        snprintf(pair, sizeof pair, " %s=%s ", text, names[i]);
        bool is_synonym = !strchr(text, '=') && strcasestr(synonyms, pair);
        if (is_synonym || !strcasecmp(text, names[i])) return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, " %s", names[i]);
    }
    console_misuse("--%s: '%s' is unknown; choose from%s", option, text, list);
}

ak_type parse_type(const char *option, const char *text, ak_type otherwise) {
    if (!text) return otherwise;
    const char *names[TYPE_COUNT];
    for (int k = 0; k < TYPE_COUNT; k++) names[k] = definition_of_type(AK_BOOL + k)->name;
    return AK_BOOL + parse_choice(option, text, names, TYPE_COUNT);
}

ak_op parse_op(const char *option, const char *text) {
    if (!strcasecmp(text, "ascending") || !strcasecmp(text, "descending"))
        console_misuse("--%s: '%s' is an order, which only --operation sort takes", option, text);
    const char *names[OP_COUNT];
    for (int k = 0; k < OP_COUNT; k++) names[k] = definition_of_op(AK_ADD + k)->name;
    return AK_ADD + parse_choice(option, text, names, OP_COUNT);
}

array_shape parse_extents(const json_t *extents) {
    array_shape shape = {0};
    FOR_EACH_ITEM(extent, extents) shape.extents[shape.rank++] = json_integer_value(extent);
    return shape;
}

bool parse_shape(const char *option, const char *text, array_shape *shape) {
    json_auto_t *extents =
        script_call("cli.words", "shape", "[so]", option, json_string_nocheck(text));
    *shape = parse_extents(extents);
    return extents;
}

bool parse_axis(const char *text, int32_t rank, uint32_t *mask) {
    *mask = 0;
    if (!text) return true;
    /* As in the library, an axis past the rank has extent 1. */
    json_auto_t *value =
        script_call("cli.words", "integer", "[soii]", "axis", json_string_nocheck(text), -rank, 30);
    json_int_t axis = json_integer_value(value);
    *mask = AK_AXIS(axis < 0 ? axis + rank : axis);
    return value;
}

/* ---- Numbers, as elements of a built-in type ---------------------------- */

typedef struct {
    bool is_whole, is_complex; /* Whole: written as an integer, however long. */
    bool overflows, is_negative;
    uint64_t size; /* Of a whole number that does not overflow. */
    double real, imaginary;
} number;

static const char spaces[] = " \t\r\n";

static bool is_blank(const char *text) {
    return !text[strspn(text, spaces)];
}

static bool scan_whole(const char *text, number *result) {
    result->is_negative = *text == '-';
    text += *text == '-' || *text == '+';
    if (*text < '0' || *text > '9') return false;
    char *end;
    errno = 0;
    result->size = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    result->overflows = errno == ERANGE;
    return is_blank(end);
}

static bool scan(const char *text, number *result) {
    text += strspn(text, spaces);
    if (!strcasecmp(text, "true")) text = "1";
    if (!strcasecmp(text, "false")) text = "0";
    *result = (number){0};
    result->is_whole = scan_whole(text, result);
    char *end;
    result->real = strtod(text, &end);
    if (end == text) return false;
    if (is_blank(end)) return true;

    result->is_complex = true;
    if (*end == '+' || *end == '-') {
        result->imaginary = strtod(end, &end);
    } else {
        result->imaginary = result->real;
        result->real = 0;
    }
    return (*end == 'j' || *end == 'i') && is_blank(end + 1);
}

/* 1e3 and 2.0 are integers too, as long as a double is sure to hold every digit. */
static bool to_integer(number value, ak_type type, element *result) {
    if (!value.is_whole) {
        if (value.real != trunc(value.real) || fabs(value.real) >= 0x1p53) return false;
        value = (number){.is_negative = value.real < 0, .size = (uint64_t)fabs(value.real)};
    }
    bool has_sign = element_is_signed(type);
    int digits = type == AK_BOOL ? 1 : (int)ak_type_size(type) * 8 - has_sign;
    uint64_t highest = UINT64_MAX >> (64 - digits);
    uint64_t limit = !value.is_negative ? highest : has_sign ? highest + 1 : 0;
    result->bits = value.is_negative ? 0 - value.size : value.size;
    return !value.overflows && value.size <= limit;
}

bool number_read(const char *option, const char *text, ak_type type, void *to) {
    number value;
    if (!scan(text, &value)) return console_refuse("--%s: '%s' is not a number", option, text);
    element result = {.real = value.real, .imaginary = value.imaginary};
    bool fits = (value.imaginary == 0 || element_is_complex(type)) &&
                (!element_is_integer(type) || to_integer(value, type, &result));
    if (fits) {
        element_store(type, to, result);
        return true;
    }
    return console_refuse("--%s: %s cannot hold %s; choose a type that can, such as --%s %s",
                          option, definition_of_type(type)->name, text,
                          strcmp(option, "values") ? "out-type" : "type",
                          value.is_complex ? "c128" : "f64");
}
