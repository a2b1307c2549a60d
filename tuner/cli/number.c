/* Numbers on the command line, as elements of a built-in type. */
#include "console.h"
#include "verify/element.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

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
