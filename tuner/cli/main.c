/* aktune's entry: finds the command, reads its options and runs it. */
#include "command.h"
#include "worker/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The code of the commands in commands.lua. Each has a Lua module with a function of its name, or
 * an action, which gets the problem or each call of --workload. */
static const struct {
    const char *name, *module;
    problem_action *act;
} commands[] = {{"tune", .module = "cli.tune"},      {"devices", .module = "cli.stored"},
                {"doctor", .module = "cli.doctor"},  {"show", .module = "cli.stored"},
                {"explain", .act = command_explain}, {"scan", .module = "cli.scan"},
                {"bench", .act = command_bench},     {"variants", .act = command_variants},
                {"emit", .act = command_emit},       {"check", .module = "cli.check"},
                {"report", .module = "cli.export"},  {"export", .module = "cli.export"},
                {"import", .module = "cli.export"}};

/* Ends aktune if the user's folder of variants cannot be used. */
static void look_at_variants(const char *folder) {
    json_auto_t *sentences = NULL;
    if (!folder || !*folder) return;
    console_require(ak_device_set(NULL, "variants", folder));
    console_require(workbench_passed_over(&sentences));
    FOR_EACH_ITEM(sentence, sentences) console_say(0, "warning: %s", json_string_value(sentence));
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
    if (member_is(arguments, "command", "worker")) return serve_tuner();
    /* The tuner's own calls are no program's workload. */
    if (member_is(arguments, "command", "tune")) unsetenv("AK_RECORD");
    if (member_flag(arguments, "takes_device")) look_at_variants(getenv("AK_VARIANTS"));
    size_t k = 0;
    while (!member_is(arguments, "command", commands[k].name)) k++;
    if (commands[k].act) return problem_run(arguments, commands[k].act);
    return script_status(script_call(commands[k].module, commands[k].name, "[O]", arguments));
}

static int dispatch(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--version")) {
        puts("aktune " AKTUNE_VERSION);
        return EXIT_DONE;
    }
    json_t *words = json_array();
    for (int k = 1; k < argc; k++) json_array_append_new(words, json_string_nocheck(argv[k]));
    json_auto_t *arguments = script_call("cli.usage", "read", "[oi]", words, MOST_ALGORITHMS);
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
