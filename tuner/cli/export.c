/* Reads the database whole; and aktune export, import and report, which move it as text. */
#include "command.h"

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

static bool is_the_database(const char *path) {
    struct stat ours, theirs;
    return !stat(stored_path(), &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* Has `spell` turn the database into a string, and puts that in a file, whole or not at all, or
 * with no path on standard output. */
static int publish(const char *path, bool with_measurements, json_t *(*spell)(json_t *export)) {
    if (path && is_the_database(path))
        console_misuse("%s is the database itself; write to another file", path);
    json_auto_t *export = stored_read(with_measurements);
    if (!export) return console_fail("%s", tunedb_error());
    json_auto_t *spelled = console_allocated(spell(export));
    const char *text = json_string_value(spelled);
    if (!path) fputs(text, stdout);
    return !path || outfile_write(path, "", 0, text, strlen(text)) ? EXIT_DONE : EXIT_FAILED;
}

static json_t *spell_csv(json_t *export) {
    return script_call("report.csv", "make", "[O]", export);
}

static json_t *spell_json(json_t *export) {
    char *text = console_allocated(json_dumps(export, JSON_INDENT(1)));
    json_t *spelled = json_sprintf("%s\n", text);
    free(text);
    return spelled;
}

static json_t *spell_page(json_t *export) {
    return script_call("report.page", "make", "[O]", export);
}

int command_export(const cli_arguments *arguments) {
    if (outfile_names_other_format(given(arguments, "output"),
                                   given(arguments, "csv") ? ".csv.txt" : ".json.txt"))
        console_misuse("-o %s names another format; export writes JSON, or with --csv CSV",
                       given(arguments, "output"));
    return publish(given(arguments, "output"), !given(arguments, "choices-only"),
                   given(arguments, "csv") ? spell_csv : spell_json);
}

static json_t *count_rows(json_t *export) {
    int devices = 0, tunings = 0, measurements = 0;
    FOR_EACH_ITEM(device, json_object_get(export, "devices")) {
        devices++;
        FOR_EACH_ITEM(problem, json_object_get(device, "problems")) {
            tunings += json_object_get(problem, "tuning") != NULL;
            measurements += (int)json_array_size(json_object_get(problem, "measurements"));
        }
    }
    return json_pack("{si si si}", "devices", devices, "tunings", tunings, "measurements",
                     measurements);
}

static void merge(const char *path, tunedb_access access, json_t *export, const char *name) {
    tunedb *database = tunedb_open(path, access);
    if (!database || !tunedb_import(database, export))
        console_give_up("nothing was imported from %s: %s", name, tunedb_error());
    tunedb_close(database);
}

int command_import(const cli_arguments *arguments) {
    const char *name = given(arguments, "operand");
    json_auto_t *export = tunedb_document_read(&tunedb_export_format, name);
    if (!export) return console_fail("%s", tunedb_error());
    /* A rehearsal in memory, so that a bad file does not so much as create the database. */
    merge("", TUNEDB_READ, export, name);
    merge(stored_path(), TUNEDB_WRITE, export, name);
    problem_answer(arguments, count_rows(export));
    return EXIT_DONE;
}

int command_report(const cli_arguments *arguments) {
    const char *path = given(arguments, "output");
    if (!path) console_misuse("report needs a file to write: -o FILE.html");
    if (outfile_names_other_format(path, ".html.htm"))
        console_misuse("-o %s names another format, but report writes HTML", path);
    int status = publish(path, true, spell_page);
    if (!status && given(arguments, "json"))
        console_print_json(json_pack("{so}", "output", tunedb_text(path)));
    return status;
}
