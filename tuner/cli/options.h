/* Every option of aktune, in one table, and the reading of a command line against it. */
#ifndef AKTUNE_OPTIONS_H
#define AKTUNE_OPTIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* In the order that --help lists them. */
typedef enum {
    OPTION_OUTPUT,
    OPTION_VALUES,
    OPTION_TYPES,
    OPTION_OPS,
    OPTION_SHAPES,
    OPTION_OPERATION,
    OPTION_TYPE,
    OPTION_OP,
    OPTION_SHAPE,
    OPTION_AXIS,
    OPTION_EXCLUSIVE,
    OPTION_REVERSE,
    OPTION_MAY_VARY,
    OPTION_SKIP_NAN,
    OPTION_IN_PLACE,
    OPTION_INDICES,
    OPTION_COLUMNS,
    OPTION_OUT_TYPE,
    OPTION_ACCTYPE,
    OPTION_OP_SOURCE,
    OPTION_MAP,
    OPTION_STORE,
    OPTION_INIT,
    OPTION_NEUTRAL,
    OPTION_SCALE,
    OPTION_SEGMENTS,
    OPTION_HEADS,
    OPTION_KEYS,
    OPTION_OFFSETS,
    OPTION_ALGORITHM,
    OPTION_TARGET,
    OPTION_RESOURCES,
    OPTION_LARGE,
    OPTION_BUDGET,
    OPTION_DEADLINE,
    OPTION_EXHAUSTIVE,
    OPTION_WORKLOAD,
    OPTION_FRESH,
    OPTION_ALLOW_BUSY,
    OPTION_SEED,
    OPTION_CSV,
    OPTION_CHOICES_ONLY,
    OPTION_DEVICE,
    OPTION_DB,
    OPTION_VARIANTS,
    OPTION_PARENT,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

/* Sets of options, for a command to say which it takes. */
#define TAKES(name) (UINT64_C(1) << OPTION_##name)
#define TAKES_ALWAYS (TAKES(DB) | TAKES(VARIANTS) | TAKES(PARENT) | TAKES(JSON) | TAKES(HELP))
#define TAKES_CALL                                                                                 \
    (TAKES(OP) | TAKES(AXIS) | TAKES(EXCLUSIVE) | TAKES(REVERSE) | TAKES(MAY_VARY) |               \
     TAKES(SKIP_NAN) | TAKES(OUT_TYPE) | TAKES(ACCTYPE) | TAKES(OP_SOURCE) | TAKES(MAP) |          \
     TAKES(STORE) | TAKES(INIT) | TAKES(NEUTRAL) | TAKES(SCALE))
#define TAKES_PROBLEM                                                                              \
    (TAKES_CALL | TAKES(OPERATION) | TAKES(TYPE) | TAKES(SHAPE) | TAKES(IN_PLACE) |                \
     TAKES(SEGMENTS) | TAKES(INDICES) | TAKES(COLUMNS))

enum { OPTIONS_MAX_ALGORITHMS = 64 };

typedef struct {
    const char *option[OPTION_COUNT]; /* NULL if absent, "" for a flag, else the last value. */
    const char *algorithms[OPTIONS_MAX_ALGORITHMS]; /* Every --algorithm; NULL for "auto". */
    int algorithm_count;
    const char *operand; /* The one word that is no option, or NULL. */
    json_t *answer;      /* For one call of a workload: gets its JSON, as "result". Else NULL. */
} cli_arguments;

/* Reads what follows argv[0]. False after a message on what is wrong. */
bool options_read(int argc, char **argv, uint64_t taken, cli_arguments *arguments);

/* False, after a message, if more than one of these was given. */
bool options_at_most_one(const cli_arguments *arguments, uint64_t among);

/* Without the dashes. */
const char *options_name(option_id id);

void options_print_help(FILE *stream, uint64_t taken);

#endif
