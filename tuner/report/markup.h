/* Writes HTML and SVG in which text from users and devices stays text. */
#ifndef AKTUNE_MARKUP_H
#define AKTUNE_MARKUP_H

#include <stdio.h>

/* Like fprintf, with only these conversions: %s, which is always escaped, %d, %%, and %.Nf. */
void markup_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
