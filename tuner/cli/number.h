/* Numbers that people type, as elements of a built-in type. */
#ifndef AKTUNE_NUMBER_H
#define AKTUNE_NUMBER_H

#include "akscan.h"

#include <stdbool.h>

/* Floats round; bool and integers refuse a fraction or an overflow; complex numbers are written
 * as 1+2j. False after a message that blames `option`. */
bool number_read(const char *option, const char *text, ak_type type, void *to);

/* The type that the text suggests: AK_I64, AK_F64 or AK_C128. */
ak_type number_natural_type(const char *text);

#endif
