/* The header of a .npy file: a Python dictionary of 'descr', 'fortran_order' and 'shape'. */
#ifndef AKTUNE_NPY_HEADER_H
#define AKTUNE_NPY_HEADER_H

#include "parse.h"

typedef struct {
    ak_type type;
    bool swapped; /* Its byte order is not this machine's. */
    bool fortran_order;
    array_shape shape;
} npy_header;

/* NULL, or what is wrong, as the end of a sentence about the file. */
const char *npy_header_parse(const char *text, npy_header *header);

enum { NPY_HEADER_TEXT_SIZE = 256 };
void npy_header_format(const ak_array *array, char text[NPY_HEADER_TEXT_SIZE]);

#endif
