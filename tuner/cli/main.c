/* aktune's entry: finds the command, reads its options and runs it. */
#include "console.h"
#include "workbench.h"
#include "worker/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The value of an option, as usage.lua has read it; NULL if it is absent. */
static const char *given(const json_t *arguments, const char *name) {
    return json_string_value(json_object_get(arguments, name));
}

/* Ends aktune if the user's folder of variants cannot be used. */
static void look_at_variants(const char *folder) {
    json_auto_t *sentences = NULL;
    if (!folder || !*folder) return;
    if (ak_device_set(NULL, "variants", folder) || workbench_passed_over(&sentences))
        console_give_up("%s", ak_error());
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

static int run_command(const json_t *arguments) {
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
    json_auto_t *status =
        script_call(given(arguments, "module"), given(arguments, "command"), "[O]", arguments);
    return (int)json_integer_value(status); /* None is EXIT_DONE. */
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
