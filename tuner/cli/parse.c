/* The words of the command line as values. */
#include "parse.h"

#include "console.h"
#include "definitions.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TYPE_COUNT = AK_C128 - AK_BOOL + 1, OP_COUNT = AK_LAST - AK_ADD + 1 };

static const int64_t max_elements = INT64_C(1) << 58;

bool parse_choice(const char *option, const char *text, const char *const *names, int count,
                  int *index) {
    for (*index = 0; *index < count; ++*index)
        if (!strcasecmp(text, names[*index])) return true;
    char list[256] = "";
    for (int i = 0; i < count; i++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, " %s", names[i]);
    }
    console_fail("--%s: '%s' is unknown; choose from%s", option, text, list);
    return false;
}

bool parse_type(const char *option, const char *text, ak_type *type) {
    static const struct {
        const char *name;
        ak_type type;
    } numpy_names[] = {
        {"bool_", AK_BOOL},  {"int8", AK_I8},       {"int16", AK_I16},       {"int32", AK_I32},
        {"int64", AK_I64},   {"uint8", AK_U8},      {"uint16", AK_U16},      {"uint32", AK_U32},
        {"uint64", AK_U64},  {"float16", AK_F16},   {"bfloat16", AK_BF16},   {"float32", AK_F32},
        {"float64", AK_F64}, {"complex64", AK_C64}, {"complex128", AK_C128}, {"half", AK_F16},
        {"single", AK_F32},  {"double", AK_F64},
    };
    for (size_t i = 0; i < sizeof numpy_names / sizeof *numpy_names; i++) {
        if (strcasecmp(text, numpy_names[i].name) != 0) continue;
        *type = numpy_names[i].type;
        return true;
    }
    const char *names[TYPE_COUNT];
    for (int i = 0; i < TYPE_COUNT; i++) names[i] = definition_of_type(AK_BOOL + i)->name;
    int index;
    if (!parse_choice(option, text, names, TYPE_COUNT, &index)) return false;
    *type = AK_BOOL + index;
    return true;
}

bool parse_op(const char *option, const char *text, ak_op *op) {
    const char *names[OP_COUNT];
    for (int i = 0; i < OP_COUNT; i++) names[i] = definition_of_op(AK_ADD + i)->name;
    int index;
    if (!parse_choice(option, text, names, OP_COUNT, &index)) return false;
    *op = AK_ADD + index;
    return true;
}

/* Reads digits and moves past them. A number past 64 bits stops at INT64_MAX. */
static bool read_digits(const char **cursor, int64_t *value) {
    if (!isdigit((unsigned char)**cursor)) return false;
    char *end;
    *value = strtoll(*cursor, &end, 10);
    *cursor = end;
    return true;
}

static int64_t saturating_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static bool read_extent(const char **cursor, int64_t *extent) {
    int64_t base, exponent = 1;
    if (!read_digits(cursor, &base)) return false;
    if (**cursor == '^') {
        ++*cursor;
        if (!read_digits(cursor, &exponent)) return false;
    }
    *extent = 1;
    for (int i = 0; i < exponent && i < 64; i++) *extent = saturating_product(*extent, base);
    return true;
}

bool parse_shape_fits(const array_shape *shape) {
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis]) elements = saturating_product(elements, shape->extents[axis]);
    return elements <= max_elements;
}

bool parse_shape(const char *option, const char *text, array_shape *shape) {
    *shape = (array_shape){0};
    int64_t extent;
    for (const char *cursor = text; read_extent(&cursor, &extent); cursor++) {
        if (shape->rank == AK_MAX_RANK) {
            console_fail("--%s: '%s' has more than %d axes", option, text, AK_MAX_RANK);
            return false;
        }
        shape->extents[shape->rank++] = extent;
        if (!parse_shape_fits(shape)) {
            console_fail("--%s: '%s' is too large; the limit is 2^58 elements", option, text);
            return false;
        }
        if (!*cursor) return true;
        if (*cursor != 'x' && *cursor != 'X') break;
    }
    console_fail("--%s: '%s' is not a shape; write 1000, 2^26 or 4096x4096", option, text);
    return false;
}

bool parse_duration(const char *option, const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *unit;
    double amount = strtod(text, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        *seconds = amount * units[i].seconds;
        if (!strcasecmp(unit, units[i].name) && *seconds > 0 && isfinite(*seconds)) return true;
    }
    console_fail("--%s: '%s' is not a positive duration; write 500ms, 90s, 10m or 2h", option,
                 text);
    return false;
}

bool parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                   int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && *value >= least && *value <= most) return true;
    console_fail("--%s: '%s' is not an integer from %" PRId64 " to %" PRId64, option, text, least,
                 most);
    return false;
}

bool parse_seed(const char *text, uint64_t *seed) {
    int64_t value = 1;
    bool parsed = !text || parse_integer("seed", text, 0, INT64_MAX, &value);
    *seed = (uint64_t)value;
    return parsed;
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
