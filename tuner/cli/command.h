/* The commands of aktune. Each is defined in this folder, and is named here and in main.c. */
#ifndef AKTUNE_COMMAND_H
#define AKTUNE_COMMAND_H

#include "console.h"
#include "problem.h"

typedef struct {
    const char *name;
    const char *operand; /* As --help shows it: "FILE" is required, "[FILE]" optional, NULL none. */
    const char *summary; /* One line; NULL keeps the command out of every list. */
    const char *details; /* Lines for its own --help, or NULL. */
    const char *example;
    uint64_t options; /* Besides TAKES_ALWAYS. */

    /* Returns an exit status. By now --db and --variants are in $AK_TUNEDB and $AK_VARIANTS. */
    int (*run)(const cli_arguments *arguments);
    problem_action *act; /* In place of `run`: gets the problem, or each call of --workload. */
} cli_command;

extern const cli_command command_tune, command_devices, command_doctor, command_show,
    command_explain, command_scan, command_bench, command_variants, command_emit, command_check,
    command_report, command_export, command_import, command_worker;

/* ---- The tuning database that the environment names --------------------- */

/* Empty if none is named. */
const char *stored_path(void);

/* In the export format; NULL, with tunedb_error(), if it cannot be read. */
json_t *stored_read(bool with_measurements);

/* `stored` is one of the "devices" of an export. */
bool stored_is_device(const json_t *stored, ak_device *device);

#endif
