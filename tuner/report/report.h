/* The report: one page of HTML that needs no other file, no script and no network. */
#ifndef AKTUNE_REPORT_H
#define AKTUNE_REPORT_H

#include "tunedb.h"

#include <stdio.h>

/* From an export with measurements. */
void page_write(FILE *stream, json_t *export);

/* Like fprintf, with only these conversions: %s, which is always escaped, %d, %%, and %.Nf. */
void markup_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- Figures ------------------------------------------------------------ */

/* The report's plots, from problems in the export format. Each SVG stands alone, with its own
 * styles, so that it can be lifted into a paper. */

#define FIGURE_OPENING                                                                             \
    "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" fill=\"#222\" font-size=\"11\" "       \
    "font-family=\"Helvetica,Arial,sans-serif\" text-anchor=\"middle\" "                           \
    "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"

/* Throughput against length: one panel for each series of whole-array problems that differ only in
 * it. Returns how many there were; with no stream it only counts. */
int figure_throughput(FILE *stream, json_t *problems);

/* One variant's throughput on a problem over two of its parameters. */
void figure_heat_map(FILE *stream, json_t *problem, const char *variant);

#endif
