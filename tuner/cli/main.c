/* aktune's entry: finds the command, reads its options and runs it. */
#include "command.h"
#include "workbench.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The first runs when none is named. */
static const cli_command *const commands[] = {
    &command_tune,   &command_devices, &command_doctor,   &command_show,   &command_explain,
    &command_scan,   &command_bench,   &command_variants, &command_emit,   &command_check,
    &command_report, &command_export,  &command_import,   &command_worker,
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_commands(FILE *stream) {
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (commands[i]->summary)
            fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
}

static int print_overview(void) {
    puts("Usage: aktune [COMMAND] [OPTIONS]\n\n"
         "Tunes, explains, checks and runs akscan's parallel scans, reductions and "
         "sorts.\n\nCommands:");
    print_commands(stdout);
    printf("\nWith no command, aktune runs %s. Each command has its own --help; aktune --version\n"
           "prints the version.\n\nExample:\n  %s\n",
           commands[0]->name, commands[0]->example);
    return EXIT_DONE;
}

static int print_help(const cli_command *command) {
    printf("Usage: aktune %s [OPTIONS]%s%s\n\n%s\n", command->name, command->operand ? " " : "",
           command->operand ? command->operand : "", command->summary ? command->summary : "");
    if (command->details) puts(command->details);
    puts("\nOptions:");
    options_print_help(stdout, command->options | TAKES_ALWAYS);
    if (command->example) printf("\nExample:\n  %s\n", command->example);
    return EXIT_DONE;
}

static int print_version(void) {
    int version = ak_version();
    printf("aktune %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
    return EXIT_DONE;
}

static const cli_command *find_command(const char *name) {
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (!strcasecmp(name, commands[i]->name)) return commands[i];
    console_fail("unknown command '%s'; the commands are:", name);
    print_commands(stderr);
    console_quit(EXIT_USAGE);
}

/* Ends aktune if the user's folder of variants cannot be used. */
static void look_at_variants(const char *folder) {
    json_auto_t *sentences = NULL;
    if (!folder || !*folder) return;
    console_require(ak_device_set(NULL, "variants", folder));
    console_require(workbench_passed_over(&sentences));
    for (size_t k = 0; k < json_array_size(sentences); k++)
        console_warn("%s", json_string_value(json_array_get(sentences, k)));
}

/* The parent may have ended before we asked to be told, so its ID is compared afterwards. */
static void follow_parent(const char *id) {
    char *end;
    long parent = strtol(id, &end, 10);
    if (*end || parent <= 0) console_misuse("--parent takes a process ID, not '%s'", id);
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        console_give_up("process %ld has ended, or did not start aktune", parent);
}

static int run_command(const cli_command *command, int argc, char **argv) {
    cli_arguments arguments;
    options_read(argc, argv, command->options | TAKES_ALWAYS, &arguments);
    if (arguments.option[OPTION_HELP]) return print_help(command);
    if (arguments.operand && !command->operand)
        console_misuse("unexpected '%s': a command comes before its options, and %s takes no file",
                       arguments.operand, command->name);
    if (!arguments.operand && command->operand && command->operand[0] != '[')
        console_misuse("%s needs %s, as in: %s", command->name, command->operand, command->example);
    if (arguments.option[OPTION_PARENT]) follow_parent(arguments.option[OPTION_PARENT]);
    /* Through the environment a setting reaches every device, and every process that we start. */
    const char *database = arguments.option[OPTION_DB], *folder = arguments.option[OPTION_VARIANTS];
    if ((database && setenv("AK_TUNEDB", database, 1)) ||
        (folder && setenv("AK_VARIANTS", folder, 1)))
        return console_fail("out of memory");
    if (command->options & TAKES(DEVICE)) look_at_variants(getenv("AK_VARIANTS"));
    return command->act ? problem_run(&arguments, command->act) : command->run(&arguments);
}

static int dispatch(int argc, char **argv) {
    const char *first = argc > 1 ? argv[1] : "-";
    if (!strcmp(first, "--version")) return print_version();
    if (!strcmp(first, "--help") || !strcmp(first, "-h")) return print_overview();
    if (first[0] == '-') return run_command(commands[0], argc, argv);

    bool wants_help = !strcasecmp(first, "help");
    if (wants_help && argc == 2) return print_overview();
    const cli_command *command = find_command(wants_help ? argv[2] : first);
    return wants_help ? print_help(command) : run_command(command, argc - 1, argv + 1);
}

static void leave(int number) {
    (void)number;
    _exit(EXIT_INTERRUPTED);
}

static void *allocate(size_t size) {
    return console_allocated(malloc(size));
}

int main(int argc, char **argv) {
    json_set_alloc_funcs(allocate, free);
    /* A command with something to save sets a handler of its own. */
    if (signal(SIGINT, leave) == SIG_IGN) signal(SIGINT, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* Were it ignored, we could not learn how a worker died. */
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE)
        return console_fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
