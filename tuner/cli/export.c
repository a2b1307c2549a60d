/* Reads the database whole; and aktune export, import and report, which move it as text. */
#include "command.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *stored_path(void) {
    const char *path = ak_device_get(NULL, "tunedb");
    return path ? path : "";
}

json_t *stored_read(bool with_measurements) {
    tunedb *database = tunedb_open(stored_path(), TUNEDB_READ);
    json_t *export = database ? tunedb_export(database, with_measurements) : NULL;
    tunedb_close(database);
    return export;
}

bool stored_is_device(const json_t *stored, ak_device *device) {
    tunedb_device identity = workbench_identity(device);
    return !strcmp(identity.backend, member_text(stored, "backend")) &&
           !strcmp(identity.name, member_text(stored, "name")) &&
           !strcmp(identity.driver, member_text(stored, "driver")) &&
           identity.compute_units == json_integer_value(json_object_get(stored, "compute_units"));
}

static bool is_the_database(const char *path) {
    struct stat ours, theirs;
    return !stat(stored_path(), &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* Has `write` put the database in a file, whole or not at all, or with no path on standard output.
 */
static int publish(const char *path, bool with_measurements,
                   void (*write)(FILE *stream, json_t *export)) {
    if (path && is_the_database(path))
        console_misuse("%s is the database itself; write to another file", path);
    json_auto_t *export = stored_read(with_measurements);
    if (!export) return console_fail("%s", tunedb_error());
    char *text = NULL;
    size_t size = 0;
    FILE *stream = path ? console_allocated(open_memstream(&text, &size)) : stdout;
    write(stream, export);
    if (!path) return EXIT_DONE;
    if (ferror(stream) || fclose(stream)) console_give_up("out of memory");
    bool ok = outfile_write(path, "", 0, text, size);
    free(text);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

/* The columns of the CSV, by where they come from. Each list ends with NULL. */
enum { DEVICE, PROBLEM, MEASUREMENT, LEVEL_COUNT };
static const char *const columns[LEVEL_COUNT][10] = {
    [DEVICE] = {"backend", "name", "compute_units", "driver"},
    [PROBLEM] = {"operation", "layout", "src", "acc", "dst", "op", "features", "length_class",
                 "slices_class"},
    [MEASUREMENT] = {"run", "stage", "algorithm", "source_hash", "bytes", "status", "seconds",
                     "samples", "reason"},
};

/* A spreadsheet may trim the spaces, no-break ones too, before it looks at the first character. */
static bool looks_like_formula(const char *text) {
    char first = text[strspn(text, " \t\r\n\v\f\xC2\xA0")];
    return strchr("\t\r\n", *text) || (first && strchr("=+-@", first));
}

/* An apostrophe keeps a spreadsheet from running text as a formula. */
static void write_cell(FILE *stream, json_t *value) {
    const char *text = json_string_value(value);
    if (json_is_integer(value)) fprintf(stream, "%lld", json_integer_value(value));
    if (json_is_real(value)) fprintf(stream, "%.9g", json_real_value(value));
    if (!text || !*text) return;
    fputs(looks_like_formula(text) ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"') fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

/* With no row, the headings. */
static void write_line(FILE *stream, json_t *const *row) {
    for (int level = DEVICE; level < LEVEL_COUNT; level++)
        for (const char *const *key = columns[level]; *key; key++) {
            if (row) write_cell(stream, json_object_get(row[level], *key));
            fprintf(stream, "%s%c", row ? "" : *key, level == MEASUREMENT && !key[1] ? '\n' : ',');
        }
}

static void write_csv(FILE *stream, json_t *export) {
    write_line(stream, NULL);
    json_t *row[LEVEL_COUNT];
    size_t device, problem, measurement;
    json_array_foreach(json_object_get(export, "devices"), device, row[DEVICE]) {
        json_array_foreach(json_object_get(row[DEVICE], "problems"), problem, row[PROBLEM]) {
            json_t *measurements = json_object_get(row[PROBLEM], "measurements");
            json_array_foreach(measurements, measurement, row[MEASUREMENT]) write_line(stream, row);
        }
    }
}

static void write_json(FILE *stream, json_t *export) {
    json_dumpf(export, stream, JSON_INDENT(1));
    fputc('\n', stream);
}

static int run_export(const cli_arguments *arguments) {
    const char *const *option = arguments->option;
    options_at_most_one(arguments, TAKES(CSV) | TAKES(JSON));
    options_at_most_one(arguments, TAKES(CSV) | TAKES(CHOICES_ONLY));
    if (outfile_names_other_format(option[OPTION_OUTPUT],
                                   option[OPTION_CSV] ? ".csv.txt" : ".json.txt"))
        console_misuse("-o %s names another format; export writes JSON, or with --csv CSV",
                       option[OPTION_OUTPUT]);
    return publish(option[OPTION_OUTPUT], !option[OPTION_CHOICES_ONLY],
                   option[OPTION_CSV] ? write_csv : write_json);
}

const cli_command command_export = {
    .name = "export",
    .summary = "Print the database as JSON, for aktune import on another machine.",
    .example = "aktune export -o tuning.json",
    .options = TAKES(OUTPUT) | TAKES(CSV) | TAKES(CHOICES_ONLY),
    .run = run_export,
};

static void print_totals(const cli_arguments *arguments, json_t *export) {
    int devices = 0, tunings = 0, measurements = 0;
    FOR_EACH_ITEM(device, json_object_get(export, "devices")) {
        devices++;
        FOR_EACH_ITEM(problem, json_object_get(device, "problems")) {
            tunings += json_object_get(problem, "tuning") != NULL;
            measurements += (int)json_array_size(json_object_get(problem, "measurements"));
        }
    }
    if (arguments->option[OPTION_JSON])
        console_print_json(json_pack("{si si si}", "devices", devices, "tunings", tunings,
                                     "measurements", measurements));
    else
        printf("Merged: devices %d, tunings %d, measurements %d\n", devices, tunings, measurements);
}

static void merge(const char *path, tunedb_access access, json_t *export, const char *name) {
    tunedb *database = tunedb_open(path, access);
    if (!database || !tunedb_import(database, export))
        console_give_up("nothing was imported from %s: %s", name, tunedb_error());
    tunedb_close(database);
}

static int run_import(const cli_arguments *arguments) {
    const char *name = arguments->operand;
    json_auto_t *export = tunedb_document_read(&tunedb_export_format, name);
    if (!export) return console_fail("%s", tunedb_error());
    /* A rehearsal in memory, so that a bad file does not so much as create the database. */
    merge("", TUNEDB_READ, export, name);
    merge(stored_path(), TUNEDB_WRITE, export, name);
    print_totals(arguments, export);
    return EXIT_DONE;
}

const cli_command command_import = {
    .name = "import",
    .operand = "FILE",
    .summary = "Merge an export into the database.",
    .details = "All of the file is merged or none. Of two tunings of one problem the later stays.",
    .example = "aktune import tuning.json",
    .run = run_import,
};

static int run_report(const cli_arguments *arguments) {
    const char *path = arguments->option[OPTION_OUTPUT];
    if (!path) console_misuse("report needs a file to write: -o FILE.html");
    if (outfile_names_other_format(path, ".html.htm"))
        console_misuse("-o %s names another format, but report writes HTML", path);
    int status = publish(path, true, page_write);
    if (!status && arguments->option[OPTION_JSON])
        console_print_json(json_pack("{so}", "output", tunedb_text(path)));
    return status;
}

const cli_command command_report = {
    .name = "report",
    .summary = "Write one self-contained page of plots.",
    .example = "aktune report -o tuning.html",
    .options = TAKES(OUTPUT),
    .run = run_report,
};
