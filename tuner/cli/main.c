/* aktune's entry. usage.lua finds the command, reads its options and runs it. */
#include "console.h"
#include "worker/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int dispatch(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "worker")) return serve_tuner();
    json_t *words = json_array();
    for (int k = 1; k < argc; k++) json_array_append_new(words, json_string_nocheck(argv[k]));
    json_auto_t *status = script_call("cli.usage", "run", "[os]", words, AKTUNE_VERSION);
    return (int)json_integer_value(status); /* None is EXIT_DONE. */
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
