/* Turns stored tunings into rates, ratios and tables. */
#include "summary.h"

#include "cli/console.h"
#include "cli/outfile.h"
#include "cli/table.h"
#include "workbench.h"

#include <string.h>
#include <sys/stat.h>

double summary_number(json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

const char *summary_label(json_t *problem, char *label, size_t size) {
    json_t *tuning = json_object_get(problem, "tuning");
    if (tuning)
        snprintf(label, size, "%s", console_text(tuning, "label"));
    else
        snprintf(label, size, "%s %s %s 2^%.0f %s", console_text(problem, "operation"),
                 console_text(problem, "src"), console_text(problem, "op"),
                 summary_number(problem, "length_class"), console_text(problem, "layout"));
    return label;
}

static json_t *quotient(double dividend, double divisor) {
    return dividend > 0 && divisor > 0 ? json_real(dividend / divisor) : json_null();
}

json_t *summary_row(const char *device, json_t *tuning) {
    json_t *choices = json_object_get(tuning, "choices"), *winner = json_array_get(choices, 0);
    if (!winner) return NULL;
    double seconds = summary_number(winner, "seconds");
    double gigabytes = summary_number(tuning, "bytes") / 1e9;
    return json_pack("{so ss ss sf so so so ss ss sO}", "device", tunedb_text(device), "problem",
                     console_text(tuning, "label"), "algorithm", console_text(winner, "algorithm"),
                     "seconds", seconds, "gbps", quotient(gigabytes, seconds), "copy_gbps",
                     quotient(gigabytes, summary_number(tuning, "copy_seconds")), "gain",
                     quotient(summary_number(tuning, "default_seconds"), seconds),
                     "default_algorithm", console_text(tuning, "default_algorithm"), "tuned",
                     console_text(tuning, "run"), "choices", choices);
}

/* Names come from devices and from imported files, and must not steer the terminal. */
static const char *printable(const char *text, char *buffer, size_t size) {
    snprintf(buffer, size, "%s", text);
    for (char *byte = buffer; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == '\x7F') *byte = '?';
    return buffer;
}

/* `speed` is the choice's, relative to the winner's. */
static void add_line(text_table *table, json_t *row, json_t *choice, const char *problem) {
    double speed = summary_number(row, "seconds") / summary_number(choice, "seconds");
    double gbps = speed * summary_number(row, "gbps"), copy = summary_number(row, "copy_gbps");
    double gain = speed * summary_number(row, "gain");
    char share_text[32] = "-", gain_text[32] = "-", label[256], algorithm[1024];
    if (copy > 0) snprintf(share_text, sizeof share_text, "%.0f%%", 100 * gbps / copy);
    if (gain > 0) snprintf(gain_text, sizeof gain_text, "%.2fx", gain);
    table_row(table, "%s\t%.1f\t%s\t%s\t%s%s", printable(problem, label, sizeof label), gbps,
              share_text, gain_text,
              printable(console_text(choice, "algorithm"), algorithm, sizeof algorithm),
              json_is_true(json_object_get(row, "stale")) ? " (stale)" : "");
}

/* Auto passes over a winner whose rounding varies, unless the call allows that. */
static void add_lines(text_table *table, json_t *row) {
    size_t k;
    json_t *choice;
    json_array_foreach(json_object_get(row, "choices"), k, choice) {
        bool reproducible = json_is_true(json_object_get(choice, "reproducible"));
        if (!k || reproducible)
            add_line(table, row, choice, k ? "  reproducibly" : console_text(row, "problem"));
        if (reproducible) break;
    }
}

static bool same_device(json_t *rows, size_t first, size_t second) {
    return json_equal(json_object_get(json_array_get(rows, first), "device"),
                      json_object_get(json_array_get(rows, second), "device"));
}

int summary_print(json_t *rows) {
    int status = EXIT_DONE;
    for (size_t first = 0, k = 0; !status && first < json_array_size(rows); first = k) {
        char name[512];
        printf("%s%s\n", first ? "\n" : "",
               printable(console_text(json_array_get(rows, first), "device"), name, sizeof name));
        text_table table = {0};
        table_row(&table, "problem\t>GB/s\t>of copy\t>gain\twinner");
        while (same_device(rows, first, k)) add_lines(&table, json_array_get(rows, k++));
        status = table_print(&table, stdout);
    }
    return status;
}

json_t *summary_read_database(bool with_measurements) {
    const char *path = ak_device_get(NULL, "tunedb");
    tunedb *database = tunedb_open(path ? path : "", TUNEDB_READ);
    json_t *export = database ? tunedb_export(database, with_measurements) : NULL;
    if (!export) console_fail("%s", tunedb_error());
    tunedb_close(database);
    return export;
}

static bool is_the_database(const char *path) {
    const char *database = ak_device_get(NULL, "tunedb");
    struct stat ours, theirs;
    return database && !stat(database, &ours) && !stat(path, &theirs) &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

int summary_publish(const char *path, bool with_measurements,
                    bool (*write)(FILE *stream, json_t *export)) {
    if (path && is_the_database(path))
        return console_misuse("%s is the database itself; write to another file", path);
    json_t *export = summary_read_database(with_measurements);
    outfile file = {.stream = stdout};
    bool ok = export && (!path || outfile_open(&file, path));
    if (ok && !write(file.stream, export) && !ferror(file.stream)) {
        ok = !console_fail("out of memory");
        if (path) outfile_discard(&file);
    }
    if (ok && path) ok = outfile_commit(&file);
    json_decref(export);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
