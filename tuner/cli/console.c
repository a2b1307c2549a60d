/* How aktune speaks: results on standard output, messages on standard error, and exit statuses. */
#include "console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int console_say(int result, const char *format, ...) {
    fflush(stdout);
    fputs("aktune: ", stderr);
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return result;
}

int console_fail_library(void) {
    return console_fail("%s", ak_error());
}

void console_quit(int status) {
    fflush(stdout);
    _exit(status);
}

void console_require(ak_status status) {
    if (status) console_quit(console_fail_library());
}

void *console_allocated(void *memory) {
    if (!memory) console_give_up("out of memory");
    return memory;
}

void console_print_json(json_t *result) {
    if (!result) console_give_up("cannot make JSON of text that is not UTF-8");
    json_dumpf(result, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(result);
}

bool console_is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && !strcmp(terminal, "dumb"));
}

static bool has_colour(FILE *stream) {
    const char *refusal = getenv("NO_COLOR");
    return console_is_terminal(stream) && !(refusal && *refusal);
}

char *console_printable(char *text) {
    for (char *byte = text; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == '\x7F') *byte = '?';
    return text;
}

/* ---- Tables ------------------------------------------------------------- */

typedef struct {
    int width;
    bool to_the_right;
} column;

void table_row(text_table *table, const char *format, ...) {
    table->rows = console_allocated(realloc(table->rows, (table->row_count + 1) * sizeof(char *)));
    va_list values;
    va_start(values, format);
    if (vasprintf(&table->rows[table->row_count++], format, values) < 0) console_allocated(NULL);
    va_end(values);
}

/* UTF-8 continuation bytes take no room. */
static int width_of(const char *cell) {
    int width = 0;
    for (; *cell && *cell != '\t'; cell++) width += (*cell & 0xC0) != 0x80;
    return width;
}

static const char *next_cell(const char *cell) {
    const char *tab = strchr(cell, '\t');
    return tab ? tab + 1 : NULL;
}

static void measure(const char *cell, bool is_heading, column *columns) {
    for (int c = 0; cell && c < TABLE_MAX_COLUMNS; c++, cell = next_cell(cell)) {
        if (is_heading && *cell == '>') {
            columns[c].to_the_right = true;
            cell++;
        }
        int width = width_of(cell);
        if (width > columns[c].width) columns[c].width = width;
    }
}

static void print_row(const char *cell, bool is_heading, const column *columns) {
    int owed = 0; /* Spaces wait for text to follow them, so that no line ends in any. */
    for (int c = 0; cell && c < TABLE_MAX_COLUMNS; c++, cell = next_cell(cell)) {
        if (is_heading && *cell == '>') cell++;
        int spare = columns[c].width - width_of(cell);
        if (columns[c].to_the_right) owed += spare;
        for (; *cell && *cell != '\t'; cell++, owed = 0) {
            /* Names come from drivers and files, and must not steer the terminal. */
            printf("%*s%c", owed, "", (unsigned char)*cell < ' ' ? ' ' : *cell);
        }
        owed += 2 + (columns[c].to_the_right ? 0 : spare);
    }
}

void table_print(text_table *table) {
    column columns[TABLE_MAX_COLUMNS] = {{0}};
    for (size_t r = 0; r < table->row_count; r++) measure(table->rows[r], r == 0, columns);
    for (size_t r = 0; r < table->row_count; r++) {
        bool bold = r == 0 && has_colour(stdout);
        if (bold) fputs("\033[1m", stdout);
        print_row(table->rows[r], r == 0, columns);
        fputs(bold ? "\033[0m\n" : "\n", stdout);
        free(table->rows[r]);
    }
    free(table->rows);
}
