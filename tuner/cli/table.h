/* Text in aligned columns, for people. */
#ifndef AKTUNE_TABLE_H
#define AKTUNE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { TABLE_MAX_COLUMNS = 16 };

/* Zero it, add the headings and then the rows, and print it. */
typedef struct {
    char **rows;
    size_t row_count;
    bool out_of_memory;
} text_table;

/* Tabs divide the cells. A column whose heading begins with '>' is aligned to the right. */
void table_row(text_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the table and releases it. Returns an exit status. */
int table_print(text_table *table, FILE *stream);

#endif
