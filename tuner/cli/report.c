/* aktune report: the database as one page of plots. */
#include "command.h"
#include "outfile.h"
#include "report/page.h"
#include "stored.h"

static int run(const cli_arguments *arguments) {
    const char *path = arguments->option[OPTION_OUTPUT];
    if (!path) return console_misuse("report needs a file to write: -o FILE.html");
    if (outfile_names_other_format(path, ".html.htm"))
        return console_misuse("-o %s names another format, but report writes HTML", path);
    int status = stored_publish(path, true, page_write);
    if (status || !arguments->option[OPTION_JSON]) return status;
    return console_print_json(json_pack("{so}", "output", tunedb_text(path)));
}

const cli_command command_report = {
    .name = "report",
    .summary = "Write one self-contained page of plots.",
    .example = "aktune report -o tuning.html",
    .options = TAKES(OUTPUT),
    .run = run,
};
