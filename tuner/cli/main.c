/* aktune's entry: finds the command, reads its options and runs it. */
#include "command.h"
#include "workbench.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Those that are all in stored.lua. */
static int command_in_lua(const cli_arguments *arguments) {
    return script_status(
        script_call("cli.stored", member_text(arguments, "command"), "[O]", arguments));
}

/* The code of the commands in commands.lua. Each has one of the two functions. */
static const struct {
    const char *name;
    cli_command *run;
    problem_action *act; /* Gets the problem, or each call of --workload. */
} commands[] = {{"tune", .run = command_tune},       {"devices", .run = command_in_lua},
                {"doctor", .run = command_doctor},   {"show", .run = command_in_lua},
                {"explain", .act = command_explain}, {"scan", .run = command_scan},
                {"bench", .act = command_bench},     {"variants", .act = command_variants},
                {"emit", .act = command_emit},       {"check", .run = command_check},
                {"report", .run = command_report},   {"export", .run = command_export},
                {"import", .run = command_import},   {"worker", .run = command_worker}};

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

static int run_command(const cli_arguments *arguments) {
    if (given(arguments, "parent")) follow_parent(given(arguments, "parent"));
    /* Through the environment a setting reaches every device, and every process that we start. */
    const char *database = given(arguments, "db"), *folder = given(arguments, "variants");
    if ((database && setenv("AK_TUNEDB", database, 1)) ||
        (folder && setenv("AK_VARIANTS", folder, 1)))
        return console_fail("out of memory");
    if (member_flag(arguments, "takes_device")) look_at_variants(getenv("AK_VARIANTS"));
    size_t k = 0;
    while (!member_is(arguments, "command", commands[k].name)) k++;
    return commands[k].act ? problem_run(arguments, commands[k].act) : commands[k].run(arguments);
}

static int dispatch(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--version")) {
        printf("aktune %s\n", console_version());
        return EXIT_DONE;
    }
    json_t *words = json_array();
    for (int k = 1; k < argc; k++) json_array_append_new(words, json_string_nocheck(argv[k]));
    json_auto_t *arguments = script_call("cli.usage", "read", "[oi]", words, MOST_ALGORITHMS);
    if (json_is_string(arguments)) console_misuse("%s", json_string_value(arguments));
    return arguments ? run_command(arguments) : EXIT_DONE;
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
