/* Makes the compiler's folder, has a janitor watch over it, and starts programs there. */
#include "cc.h"
#include "search_path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN_VARIABLES = 2, LIFELINE_IN_PROGRAMS = 3 };

/* Ours, but a compiler can always find its assembler and linker, and keeps its files in `folder`.
 */
static char **make_environment(const char *folder) {
    const char *path = getenv("PATH");
    if (!path) path = "";
    size_t count = 0, used = OWN_VARIABLES,
           path_bytes = sizeof "PATH=:" SYSTEM_SEARCH_PATH + strlen(path);
    while (environ && environ[count]) count++;
    size_t places = OWN_VARIABLES + count + 1;
    char **variables = calloc(1, places * sizeof *variables + path_bytes + PATH_MAX);
    if (!variables) return NULL;
    variables[0] = (char *)(variables + places);
    variables[1] = variables[0] + path_bytes;
    snprintf(variables[0], path_bytes, "PATH=%s%s" SYSTEM_SEARCH_PATH, path, *path ? ":" : "");
    snprintf(variables[1], PATH_MAX, "TMPDIR=%s", folder);
    for (size_t at = 0; at < count; at++)
        if (strncmp(environ[at], "PATH=", 5) != 0 && strncmp(environ[at], "TMPDIR=", 7) != 0)
            variables[used++] = environ[at];
    return variables;
}

/* A program stays in our process group, so that it is paused or killed with us. The janitor, which
 * has to outlive that, does not. Neither inherits blocked signals, nor an ignored SIGCHLD. */
static backend_status spawn(const workshop *self, char *const *words, bool is_janitor,
                            pid_t *child) {
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (is_janitor ? POSIX_SPAWN_SETPGROUP : 0));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int error =
        is_janitor
            ? posix_spawn_file_actions_adddup2(&files, self->lifeline[0], STDIN_FILENO)
            : posix_spawn_file_actions_adddup2(&files, self->lifeline[1], LIFELINE_IN_PROGRAMS);
    if (!error && !is_janitor)
        error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO,
                                                 is_janitor ? "/dev/null" : self->log,
                                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error) error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    if (!error) error = posix_spawn(child, *words, &files, &attributes, words, self->environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (!error) return BACKEND_OK;
    return failure_set(error == ENOMEM ? BACKEND_MEMORY : BACKEND_UNSUPPORTED,
                       "cannot start %s: %s", *words, strerror(error));
}

/* No handler of ours would run after a signal, _exit or exec. So another process removes the
 * folder: when it gets a line, or when we and our programs have all let go of the pipe. */
static backend_status start_janitor(workshop *self) {
    char *const words[] = {"/bin/sh", "-c", "read -r line; exec rm -rf \"$TMPDIR\"", NULL};
    if (pipe2(self->lifeline, O_CLOEXEC))
        return failure_set(BACKEND_UNSUPPORTED, "cannot start the C compiler: %m");
    backend_status status = spawn(self, words, true, &self->janitor);
    for (int end = 0; status && end < 2; end++) close(self->lifeline[end]);
    return status;
}

backend_status workshop_open(workshop *self) {
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/') parent = "/tmp";
    snprintf(self->folder, sizeof self->folder, "%s/akscan-XXXXXX", parent);
    if (!mkdtemp(self->folder))
        return failure_set(BACKEND_UNSUPPORTED,
                           "the C compiler has no room in %s (%m); set TMPDIR to another folder",
                           parent);
    snprintf(self->log, sizeof self->log, "%s/log", self->folder);
    self->environment = make_environment(self->folder);
    backend_status status = self->environment
                                ? start_janitor(self)
                                : failure_set(BACKEND_MEMORY, "out of memory for the C compiler");
    if (status) {
        free(self->environment);
        rmdir(self->folder);
    }
    return status;
}

/* The line is for when a child of fork holds the pipe too. Our own reading end rules out SIGPIPE.
 */
void workshop_close(workshop *self) {
    bool is_told = TEMP_FAILURE_RETRY(write(self->lifeline[1], "\n", 1)) == 1;
    for (int end = 0; end < 2; end++) close(self->lifeline[end]);
    if (is_told) TEMP_FAILURE_RETRY(waitpid(self->janitor, NULL, 0));
    free(self->environment);
}

backend_status workshop_run(const workshop *self, char *const *words, int *outcome) {
    pid_t child = 0;
    *outcome = 0;
    backend_status status = spawn(self, words, false, &child);
    if (!status) TEMP_FAILURE_RETRY(waitpid(child, outcome, 0));
    return status;
}
