/* One element of a built-in type, held in a form that is wide enough for any. */
#ifndef AKTUNE_ELEMENT_H
#define AKTUNE_ELEMENT_H

#include "workbench.h"

/* Bool and integers use `bits`, extended by their sign; floats `real`; complex numbers both parts.
 */
typedef struct {
    uint64_t bits;
    double real, imaginary;
} element;

/* Room for an element as an array holds it. */
typedef struct {
    _Alignas(16) unsigned char bytes[16];
} element_storage;

element element_load(ak_type type, const void *from);

/* Integers wrap, and floats round to nearest. */
void element_store(ak_type type, void *to, element value);

/* What a `to` holds after a `from` is stored in it, by the library's rules. */
element element_convert(element value, ak_type from, ak_type to);

/* The type in which a scan or reduction of built-in types runs. */
ak_type element_running_type(const workbench_call *call);

enum { ELEMENT_TEXT_SIZE = 64 };

/* The shortest text that reads back as the same element. Returns `text`. */
const char *element_format(ak_type type, const void *from, char text[ELEMENT_TEXT_SIZE]);

#endif
