/* The words of the command line as values. */
#include "parse.h"

#include "definitions.h"
#include "verify/element.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TYPE_COUNT = AK_C128 - AK_BOOL + 1, OP_COUNT = AK_LAST - AK_ADD + 1 };

static const int64_t max_elements = INT64_C(1) << 58;

json_t *parse_list(const char *text) {
    json_t *words = json_array();
    do {
        text += strspn(text, " ");
        json_array_append_new(words, json_stringn_nocheck(text, strcspn(text, ",")));
        text = strchrnul(text, ',');
    } while (*text++);
    return words;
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

/* Sizes stop at INT64_MAX, which is then refused as too large. */
static int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
    int64_t result;
    bool overflows =
        __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
    return overflows ? INT64_MAX : result;
}

static int64_t power(int64_t base, int64_t exponent) {
    int64_t result = 1;
    for (int i = 0; i < exponent && i < 64; i++) result = multiply_add(result, base, 0);
    return result;
}

/* These move the cursor past what they read. */

static bool take(const char **cursor, const char *token) {
    if (strncasecmp(*cursor, token, strlen(token)) != 0) return false;
    *cursor += strlen(token);
    return true;
}

/* Returns how many digits there were. An underscore may part them, as in 1_000. */
static int read_digits(const char **cursor, int64_t *value) {
    int count = 0;
    for (*value = 0; isdigit((unsigned char)**cursor); count++) {
        *value = multiply_add(*value, 10, *(*cursor)++ - '0');
        if (**cursor == '_' && isdigit((unsigned char)(*cursor)[1])) ++*cursor;
    }
    return count;
}

/* The factor that follows a number, as in 20M, 64Ki or 1e6; 1 if there is none, 0 for a bare e. */
static int64_t read_multiplier(const char **cursor) {
    static const char *const prefixes[] = {"k", "M", "G", "T"};
    int64_t exponent;
    if (take(cursor, "e")) return read_digits(cursor, &exponent) ? power(10, exponent) : 0;
    for (int k = 0; k < 4; k++)
        if (take(cursor, prefixes[k])) return power(take(cursor, "i") ? 1024 : 1000, k + 1);
    return 1;
}

static bool read_extent(const char **cursor, int64_t *extent) {
    int64_t whole, exponent, fraction = 0;
    if (!read_digits(cursor, &whole)) return false;
    if (take(cursor, "^") || take(cursor, "**")) {
        if (!read_digits(cursor, &exponent)) return false;
        *extent = power(whole, exponent);
        return true;
    }
    int decimals = take(cursor, ".") ? read_digits(cursor, &fraction) : 0;
    int64_t multiplier = read_multiplier(cursor), divisor = power(10, decimals);
    fraction = multiply_add(fraction, multiplier, 0);
    *extent = multiply_add(whole, multiplier, fraction / divisor);
    return multiplier && fraction < INT64_MAX && fraction % divisor == 0;
}

bool parse_shape_fits(const array_shape *shape) {
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis]) elements = multiply_add(elements, shape->extents[axis], 0);
    return elements <= max_elements;
}

bool parse_shape(const char *option, const char *text, array_shape *shape) {
    *shape = (array_shape){0};
    int64_t extent;
    for (const char *cursor = text; read_extent(&cursor, &extent); cursor++) {
        if (shape->rank == AK_MAX_RANK)
            return console_refuse("--%s: '%s' has more than %d axes", option, text, AK_MAX_RANK);
        shape->extents[shape->rank++] = extent;
        if (!parse_shape_fits(shape))
            return console_refuse("--%s: '%s' is too large; the limit is 2^58 elements", option,
                                  text);
        if (!*cursor) return true;
        if (*cursor != 'x' && *cursor != 'X') break;
    }
    return console_refuse("--%s: '%s' is not a shape; write 1000, 20M, 2^26 or 4096x4096", option,
                          text);
}

bool parse_duration(const char *option, const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    if (!text) return true;
    char *unit;
    double amount = strtod(text, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        *seconds = amount * units[i].seconds;
        if (!strcasecmp(unit, units[i].name) && *seconds > 0 && isfinite(*seconds)) return true;
    }
    return console_refuse("--%s: '%s' is not a positive duration; write 500ms, 90s, 10m or 2h",
                          option, text);
}

static bool parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                          int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && *value >= least && *value <= most) return true;
    return console_refuse("--%s: '%s' is not an integer from %" PRId64 " to %" PRId64, option, text,
                          least, most);
}

uint64_t parse_seed(const char *text) {
    int64_t value = 1;
    parse_insist(!text || parse_integer("seed", text, 0, INT64_MAX, &value));
    return (uint64_t)value;
}

bool parse_axis(const char *text, int32_t rank, uint32_t *mask) {
    *mask = 0;
    if (!text) return true;
    /* As in the library, an axis past the rank has extent 1. */
    int64_t axis;
    if (!parse_integer("axis", text, -rank, 30, &axis)) return false;
    *mask = AK_AXIS(axis < 0 ? axis + rank : axis);
    return true;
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

ak_type number_natural_type(const char *text) {
    number value;
    if (!scan(text, &value) || value.is_whole) return AK_I64;
    return value.is_complex ? AK_C128 : AK_F64;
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
