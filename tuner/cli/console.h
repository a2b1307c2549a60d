/* How aktune speaks: results on standard output, messages on standard error, and exit statuses. */
#ifndef AKTUNE_CONSOLE_H
#define AKTUNE_CONSOLE_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

/* Prints "aktune: " and a line on standard error, and returns `result`: for a failure, for a
 * mistake on the command line, and for either in a function that returns bool. */
int console_say(int result, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define console_fail(...) console_say(EXIT_FAILED, __VA_ARGS__)
#define console_misuse(...) console_say(EXIT_USAGE, __VA_ARGS__)
#define console_refuse(...) console_say(false, __VA_ARGS__)

/* The same, after "warning: ", for what stops nothing. */
#define console_warn(...) (void)console_fail("warning: " __VA_ARGS__)

/* Prints ak_error(). Returns EXIT_FAILED. */
int console_fail_library(void);

/* Prints and releases a result; NULL stands for a failed allocation. Returns an exit status. */
int console_print_json(json_t *result);

/* Replaces control characters: text from devices and files must not steer the terminal. */
char *console_printable(char *text);

/* Whether progress may be drawn, and colour used, on this stream. */
bool console_is_terminal(FILE *stream);

/* ---- Text in aligned columns, for people -------------------------------- */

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
int table_print(text_table *table);

/* ---- Files -------------------------------------------------------------- */

/* A file that appears whole or not at all. Each function is false after a message. */

typedef struct {
    FILE *stream;
    const char *path;
    char *target, *draft; /* NULL for a pipe or a device, which is written directly. */
} outfile;

/* One at a time. Unless it fails, end with one of the next two. */
bool outfile_open(outfile *file, const char *path);
bool outfile_commit(outfile *file);
void outfile_discard(outfile *file);

/* Whether the path, which may be NULL, ends like a well-known kind of file other than those in
 * `ours`, a list such as ".html.htm". Any other name suits every output. */
bool outfile_names_other_format(const char *path, const char *ours);

#endif
