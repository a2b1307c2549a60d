/* Every option of aktune, in one table, and the reading of a command line against it. */
#ifndef AKTUNE_OPTIONS_H
#define AKTUNE_OPTIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Begins a further line of help, under the first. */
#define OPTIONS_MORE "                     "

/* The name, the value if any, and the help of each, in the order that --help lists them. */
// clang-format off
#define FOR_EACH_OPTION(OPTION) \
    OPTION(OUTPUT, "output", "FILE", "the file to write") \
    OPTION(VALUES, "values", "A,B,C", "numbers to take in place of a file") \
    OPTION(TYPES, "types", "A,B", "the element types to tune") \
    OPTION(OPS, "ops", "A,B", "the operators to tune") \
    OPTION(SHAPES, "shapes", "A,B", "the shapes to tune, such as 2^20,4096x4096") \
    OPTION(OPERATION, "operation", "NAME", \
           "scan (the default), reduce, reduce_by_key, findall, recurrence or sort") \
    OPTION(TYPE, "type", "TYPE", "bool, i8..i64, u8..u64, f16, bf16, f32, f64, c64 or c128") \
    OPTION(OP, "op", "NAME", \
           "add (or sum), mul, min, max, and, or, xor, logaddexp or last;\n" OPTIONS_MORE \
           "for a sort, ascending or descending") \
    OPTION(SHAPE, "shape", "SHAPE", "such as 1000, 20M, 2^26 or 4096x4096") \
    OPTION(AXIS, "axis", "K", "work along this axis; a negative one counts from the last") \
    OPTION(EXCLUSIVE, "exclusive", NULL, "store the running value from before each element") \
    OPTION(REVERSE, "reverse", NULL, "go from last to first") \
    OPTION(MAY_VARY, "may-vary", NULL, "allow rounding that varies from run to run") \
    OPTION(SKIP_NAN, "skip-nan", NULL, "a NaN leaves the running value as it is") \
    OPTION(IN_PLACE, "in-place", NULL, "the output is the input") \
    OPTION(INDICES, "indices", NULL, \
           "with min, max or a sort, also store where each result came from") \
    OPTION(COLUMNS, "columns", "A,B", \
           "the types of further arrays that findall filters or a sort moves") \
    OPTION(OUT_TYPE, "out-type", "TYPE", "the type of the output") \
    OPTION(ACCTYPE, "acctype", "TYPE", "the type of the running values") \
    OPTION(OP_SOURCE, "op-source", "BODY", \
           "a custom operator, or a sort's \"less\": C text in a and b") \
    OPTION(MAP, "map", "BODY", "what to combine in place of the element x at position i") \
    OPTION(STORE, "store", "BODY", "what to store in place of the running value y") \
    OPTION(INIT, "init", "VALUE", "begins every slice and segment") \
    OPTION(NEUTRAL, "neutral", "VALUE", "the identity of a custom operator") \
    OPTION(SCALE, "scale", "VALUE", "multiplies each element") \
    OPTION(SEGMENTS, "segments", "KIND", "cut into segments by heads, keys or offsets") \
    OPTION(HEADS, "heads", "FILE", "a .npy file that is nonzero where a segment begins") \
    OPTION(KEYS, "keys", "FILE", "a .npy file in which equal neighbours share a segment") \
    OPTION(OFFSETS, "offsets", "FILE", "a .npy file of the positions where segments begin") \
    OPTION(ALGORITHM, "algorithm", "TEXT", "a name and settings: \"single_pass block_size=64\"") \
    OPTION(TARGET, "target", "NAME", "opencl, opencl:amd, cuda:sm_90 and so on; needs no device") \
    OPTION(RESOURCES, "resources", NULL, "add registers, spills and shared memory from NVRTC") \
    OPTION(LARGE, "large", NULL, "add long arrays, one of them past 2^32 elements (4 GiB)") \
    OPTION(BUDGET, "budget", "TIME", "how long to spend, such as 90s or 10m") \
    OPTION(DEADLINE, "deadline", "TIME", "how long a kernel may run before it counts as hanging") \
    OPTION(EXHAUSTIVE, "exhaustive", NULL, "measure every candidate") \
    OPTION(WORKLOAD, "workload", "FILE", "take the calls that AK_RECORD=FILE collected") \
    OPTION(FRESH, "fresh", NULL, "measure again what was measured before") \
    OPTION(ALLOW_BUSY, "allow-busy", NULL, \
           "keep timings that were taken while the machine was busy") \
    OPTION(SEED, "seed", "N", "the seed of the random test data") \
    OPTION(CSV, "csv", NULL, "write every measurement as CSV, in place of JSON") \
    OPTION(CHOICES_ONLY, "choices-only", NULL, "leave out the measurements") \
    OPTION(DEVICE, "device", "NAME", "host, cc, opencl:0, cuda:0, ...; see aktune devices") \
    OPTION(DB, "db", "FILE", "the tuning database, in place of $AK_TUNEDB") \
    OPTION(VARIANTS, "variants", "DIR", "your own Lua algorithms, in place of $AK_VARIANTS") \
    OPTION(PARENT, "parent", "PID", "stop when this process, which started aktune, ends") \
    OPTION(JSON, "json", NULL, "print the result as JSON") \
    OPTION(HELP, "help", NULL, "print this text")
// clang-format on

#define OPTIONS_ID(id, name, value, help) OPTION_##id,
typedef enum { FOR_EACH_OPTION(OPTIONS_ID) OPTION_COUNT } option_id;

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

/* Reads what follows argv[0]. */
void options_read(int argc, char **argv, uint64_t taken, cli_arguments *arguments);

/* It is a misuse to give more than one of these. */
void options_at_most_one(const cli_arguments *arguments, uint64_t among);

/* Without the dashes. */
const char *options_name(option_id id);

void options_print_help(FILE *stream, uint64_t taken);

#endif
