/* Reads a command line against the table of options. */
#include "options.h"

#include "console.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>

#define ROW(id, name, value, help) {name, value, help},
static const struct {
    const char *name, *value, *help;
} table[OPTION_COUNT] = {FOR_EACH_OPTION(ROW)};

/* getopt_long's codes for long options lie past those of the letters. */
enum { FIRST_CODE = 256, OPERAND_CODE = 1 };

static bool contains(uint64_t set, int id) {
    return set >> id & 1;
}

const char *options_name(option_id id) {
    return table[id].name;
}

static _Noreturn void refuse_unknown(const char *word, uint64_t taken) {
    console_fail("unknown option %s; this command takes:", word);
    options_print_help(stderr, taken);
    console_quit(EXIT_USAGE);
}

static void add_operand(cli_arguments *arguments, const char *word) {
    if (arguments->operand) console_misuse("unexpected '%s' after '%s'", word, arguments->operand);
    arguments->operand = word;
}

static void add_option(cli_arguments *arguments, int id, const char *value) {
    arguments->option[id] = value ? value : "";
    if (id != OPTION_ALGORITHM) return;
    if (arguments->algorithm_count == OPTIONS_MAX_ALGORITHMS)
        console_misuse("--algorithm can be given at most %d times", OPTIONS_MAX_ALGORITHMS);
    if (value && !strcasecmp(value, "auto")) arguments->option[id] = NULL;
    arguments->algorithms[arguments->algorithm_count++] = arguments->option[id];
}

/* getopt_long takes any unique prefix, which a later option could make mean something else. */
static bool is_spelled_out(const char *word, int id) {
    return word[1] != '-' || strcspn(word + 2, "=") == strlen(table[id].name);
}

void options_read(int argc, char **argv, uint64_t taken, cli_arguments *arguments) {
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
            add_operand(arguments, optarg);
            continue;
        }
        bool lacks_value = code == ':';
        if (lacks_value) code = optopt;
        int id = code == 'h' ? OPTION_HELP : code == 'o' ? OPTION_OUTPUT : code - FIRST_CODE;
        if (id < 0 || !contains(taken, id) || !is_spelled_out(word, id))
            refuse_unknown(word, taken);
        if (lacks_value) console_misuse("%s needs a value: %s", word, table[id].help);
        add_option(arguments, id, optarg);
    }
    for (; optind < argc; optind++) add_operand(arguments, argv[optind]);
}

void options_at_most_one(const cli_arguments *arguments, uint64_t among) {
    const char *first = NULL;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!contains(among, id) || !arguments->option[id]) continue;
        if (first)
            console_misuse("--%s and --%s do not go together; give one", first, table[id].name);
        first = table[id].name;
    }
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
