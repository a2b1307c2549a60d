/* The report: one page of HTML that needs no other file, no script and no network. */
#ifndef AKTUNE_PAGE_H
#define AKTUNE_PAGE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* From an export with measurements. False without memory. */
bool page_write(FILE *stream, json_t *export);

#endif
