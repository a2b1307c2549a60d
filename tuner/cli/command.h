/* The commands of aktune. Each is described in commands.lua, and named in main.c. */
#ifndef AKTUNE_COMMAND_H
#define AKTUNE_COMMAND_H

#include "console.h"
#include "problem.h"

/* Returns an exit status. By now --db and --variants are in $AK_TUNEDB and $AK_VARIANTS. */
typedef int cli_command(const cli_arguments *arguments);

cli_command command_tune, command_doctor, command_scan, command_check, command_report,
    command_export, command_import, command_worker;
problem_action command_explain, command_bench, command_variants, command_emit;

/* ---- The tuning database that the environment names --------------------- */

/* Empty if none is named. */
const char *stored_path(void);

/* In the export format; NULL, with tunedb_error(), if it cannot be read. */
json_t *stored_read(bool with_measurements);

#endif
