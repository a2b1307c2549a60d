/* One value of any type, and the contract's arithmetic on it. Written to be plainly right: it goes
 * through long double, which holds every built-in real value exactly. */
#ifndef ELEMENT_H
#define ELEMENT_H

#include <stdbool.h>

#include <akscan.h>

/* In the order in which they win a join. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_FLOAT, KIND_COMPLEX, KIND_CUSTOM } type_kind;

type_kind type_kind_of(ak_type type);
bool type_is_signed(ak_type type); /* Can it hold -1? */
const char *type_name(ak_type type);

typedef struct {
    ak_type type; /* AK_NONE: no value. */
    _Alignas(8) unsigned char bytes[40];
} element;

element element_read(ak_type type, const void *bytes);

/* A number as stored in `type`: rounded once, or for integers truncated and saturated. */
element element_of(ak_type type, long double real);
element element_of_complex(ak_type type, long double real, long double imaginary);

long double element_real(element x);
long double element_imaginary(element x);
uint64_t element_bits(element x); /* Of an integer, sign-extended. */

element element_convert(element x, ak_type type);

/* For built-in operators. */
element element_combine(ak_op op, element a, element b);
bool element_is_nan(element x);
element element_neutral(ak_op op, ak_type type);

/* NaN equals NaN, and the two real zeros differ. `tolerance` is relative, above 1. */
bool elements_agree(element a, element b, double tolerance);

typedef struct {
    char text[96];
} element_text;
element_text element_show(element x);

#endif
