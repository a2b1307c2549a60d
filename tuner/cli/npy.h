/* NumPy's .npy files. Each function is false after a message that names the file and the cause. */
#ifndef AKTUNE_NPY_H
#define AKTUNE_NPY_H

#include "akscan.h"
#include "parse.h"

#include <stdbool.h>

/* For a message about a file of another kind. */
#define NPY_OTHER_FORMATS                                                                          \
    "aktune scan reads and writes only NumPy's .npy files; it also takes numbers from --values "   \
    "1,2,3, and "                                                                                  \
    "prints them if there is no -o.\n"                                                             \
    "For CSV, text and other formats, use the Python package (docs/python.md):\n"                  \
    "  sums = akscan.cumsum(numpy.loadtxt(\"in.csv\", delimiter=\",\"), axis=0)\n"                 \
    "  numpy.savetxt(\"out.csv\", sums, delimiter=\",\")"

/* Gives a host array without gaps, in C or Fortran order and this machine's byte order. Its
 * `data` is from malloc. */
bool npy_read(const char *path, ak_array *array);

/* Takes a dense host array of any built-in type but bf16. The file appears whole or not at all. */
bool npy_write(const char *path, const ak_array *array);

/* The size of an array without gaps. */
size_t npy_bytes(const ak_array *array);

/* ---- The header: 'descr', 'fortran_order' and 'shape' ------------------- */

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
