/* Every option of aktune, in one table, and the reading of a command line against it. */
#include "options.h"

#include "console.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>

/* Begins a further line of help, under the first. */
#define MORE "                     "

static const struct {
    const char *name, *value, *help;
} table[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "FILE", "the file to write"},
    [OPTION_VALUES] = {"values", "A,B,C", "numbers to take in place of a file"},
    [OPTION_TYPES] = {"types", "A,B", "the element types to tune"},
    [OPTION_OPS] = {"ops", "A,B", "the operators to tune"},
    [OPTION_SHAPES] = {"shapes", "A,B", "the shapes to tune, such as 2^20,4096x4096"},
    [OPTION_OPERATION] = {"operation", "NAME",
                          "scan (the default), reduce, reduce_by_key, findall, recurrence or sort"},
    [OPTION_TYPE] = {"type", "TYPE", "bool, i8..i64, u8..u64, f16, bf16, f32, f64, c64 or c128"},
    [OPTION_OP] = {"op", "NAME",
                   "add (or sum), mul, min, max, and, or, xor, logaddexp or last;\n" MORE
                   "for a sort, ascending or descending"},
    [OPTION_SHAPE] = {"shape", "SHAPE", "such as 1000, 20M, 2^26 or 4096x4096"},
    [OPTION_AXIS] = {"axis", "K", "work along this axis; a negative one counts from the last"},
    [OPTION_EXCLUSIVE] = {"exclusive", NULL, "store the running value from before each element"},
    [OPTION_REVERSE] = {"reverse", NULL, "go from last to first"},
    [OPTION_MAY_VARY] = {"may-vary", NULL, "allow rounding that varies from run to run"},
    [OPTION_SKIP_NAN] = {"skip-nan", NULL, "a NaN leaves the running value as it is"},
    [OPTION_INDICES] = {"indices", NULL,
                        "with min, max or a sort, also store where each result came from"},
    [OPTION_COLUMNS] = {"columns", "A,B",
                        "the types of further arrays that findall filters or a sort moves"},
    [OPTION_IN_PLACE] = {"in-place", NULL, "the output is the input"},
    [OPTION_OUT_TYPE] = {"out-type", "TYPE", "the type of the output"},
    [OPTION_ACCTYPE] = {"acctype", "TYPE", "the type of the running values"},
    [OPTION_OP_SOURCE] = {"op-source", "BODY",
                          "a custom operator, or a sort's \"less\": C text in a and b"},
    [OPTION_MAP] = {"map", "BODY", "what to combine in place of the element x at position i"},
    [OPTION_STORE] = {"store", "BODY", "what to store in place of the running value y"},
    [OPTION_INIT] = {"init", "VALUE", "begins every slice and segment"},
    [OPTION_NEUTRAL] = {"neutral", "VALUE", "the identity of a custom operator"},
    [OPTION_SCALE] = {"scale", "VALUE", "multiplies each element"},
    [OPTION_SEGMENTS] = {"segments", "KIND", "cut into segments by heads, keys or offsets"},
    [OPTION_HEADS] = {"heads", "FILE", "a .npy file that is nonzero where a segment begins"},
    [OPTION_KEYS] = {"keys", "FILE", "a .npy file in which equal neighbours share a segment"},
    [OPTION_OFFSETS] = {"offsets", "FILE", "a .npy file of the positions where segments begin"},
    [OPTION_ALGORITHM] = {"algorithm", "TEXT",
                          "a name and settings: \"single_pass block_size=64\""},
    [OPTION_TARGET] = {"target", "NAME",
                       "opencl, opencl:amd, cuda:sm_90 and so on; needs no device"},
    [OPTION_RESOURCES] = {"resources", NULL, "add registers, spills and shared memory from NVRTC"},
    [OPTION_LARGE] = {"large", NULL, "add long arrays, one of them past 2^32 elements (4 GiB)"},
    [OPTION_BUDGET] = {"budget", "TIME", "how long to spend, such as 90s or 10m"},
    [OPTION_DEADLINE] = {"deadline", "TIME",
                         "how long a kernel may run before it counts as hanging"},
    [OPTION_EXHAUSTIVE] = {"exhaustive", NULL, "measure every candidate"},
    [OPTION_WORKLOAD] = {"workload", "FILE", "take the calls that AK_RECORD=FILE collected"},
    [OPTION_FRESH] = {"fresh", NULL, "measure again what was measured before"},
    [OPTION_ALLOW_BUSY] = {"allow-busy", NULL,
                           "keep timings that were taken while the machine was busy"},
    [OPTION_SEED] = {"seed", "N", "the seed of the random test data"},
    [OPTION_CSV] = {"csv", NULL, "write every measurement as CSV, in place of JSON"},
    [OPTION_CHOICES_ONLY] = {"choices-only", NULL, "leave out the measurements"},
    [OPTION_DEVICE] = {"device", "NAME", "host, cc, opencl:0, cuda:0, ...; see aktune devices"},
    [OPTION_DB] = {"db", "FILE", "the tuning database, in place of $AK_TUNEDB"},
    [OPTION_VARIANTS] = {"variants", "DIR", "your own Lua algorithms, in place of $AK_VARIANTS"},
    [OPTION_PARENT] = {"parent", "PID", "stop when this process, which started aktune, ends"},
    [OPTION_JSON] = {"json", NULL, "print the result as JSON"},
    [OPTION_HELP] = {"help", NULL, "print this text"},
};

/* getopt_long's codes for long options lie past those of the letters. */
enum { FIRST_CODE = 256, OPERAND_CODE = 1 };

static bool contains(uint64_t set, int id) {
    return set >> id & 1;
}

const char *options_name(option_id id) {
    return table[id].name;
}

static bool refuse_unknown(const char *word, uint64_t taken) {
    console_fail("unknown option %s; this command takes:", word);
    options_print_help(stderr, taken);
    return false;
}

static bool add_operand(cli_arguments *arguments, const char *word) {
    if (arguments->operand) {
        console_fail("unexpected '%s' after '%s'", word, arguments->operand);
        return false;
    }
    arguments->operand = word;
    return true;
}

static bool add_option(cli_arguments *arguments, int id, const char *value) {
    arguments->option[id] = value ? value : "";
    if (id != OPTION_ALGORITHM) return true;
    if (arguments->algorithm_count == OPTIONS_MAX_ALGORITHMS) {
        console_fail("--algorithm can be given at most %d times", OPTIONS_MAX_ALGORITHMS);
        return false;
    }
    if (value && !strcasecmp(value, "auto")) arguments->option[id] = NULL;
    arguments->algorithms[arguments->algorithm_count++] = arguments->option[id];
    return true;
}

/* getopt_long takes any unique prefix, which a later option could make mean something else. */
static bool is_spelled_out(const char *word, int id) {
    return word[1] != '-' || strcspn(word + 2, "=") == strlen(table[id].name);
}

bool options_read(int argc, char **argv, uint64_t taken, cli_arguments *arguments) {
    struct option known[OPTION_COUNT + 1] = {{0}};
    for (int id = 0; id < OPTION_COUNT; id++)
        known[id] = (struct option){table[id].name, table[id].value != NULL, NULL, FIRST_CODE + id};

    *arguments = (cli_arguments){0};
    optind = 0;
    for (;;) {
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, "-:ho:", known, NULL);
        if (code == -1) break;
        if (code == OPERAND_CODE) {
            if (!add_operand(arguments, optarg)) return false;
            continue;
        }
        bool lacks_value = code == ':';
        if (lacks_value) code = optopt;
        int id = code == 'h' ? OPTION_HELP : code == 'o' ? OPTION_OUTPUT : code - FIRST_CODE;
        if (id < 0 || !contains(taken, id) || !is_spelled_out(word, id))
            return refuse_unknown(word, taken);
        if (lacks_value) {
            console_fail("%s needs a value: %s", word, table[id].help);
            return false;
        }
        if (!add_option(arguments, id, optarg)) return false;
    }
    for (; optind < argc; optind++)
        if (!add_operand(arguments, argv[optind])) return false;
    return true;
}

bool options_at_most_one(const cli_arguments *arguments, uint64_t among) {
    const char *first = NULL;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!contains(among, id) || !arguments->option[id]) continue;
        if (first) {
            console_fail("--%s and --%s do not go together; give one", first, table[id].name);
            return false;
        }
        first = table[id].name;
    }
    return true;
}

void options_print_help(FILE *stream, uint64_t taken) {
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!contains(taken, id)) continue;
        const char *letter = id == OPTION_OUTPUT ? "-o, " : id == OPTION_HELP ? "-h, " : "";
        char usage[32];
        snprintf(usage, sizeof usage, "%s--%s %s", letter, table[id].name,
                 table[id].value ? table[id].value : "");
        fprintf(stream, "  %-18s %s\n", usage, table[id].help);
    }
}
