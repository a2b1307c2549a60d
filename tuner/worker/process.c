/* Starts, hears and ends a worker process, for Lua. */
#include "process.h"

#include "bridge/bridge.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* All zero until it is first asked, and again once it is killed. */
typedef struct {
    pid_t pid;
    int socket, log;
} worker_process;

static bool send_bytes(int socket, const char *bytes, size_t count) {
    while (count) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes, count, MSG_NOSIGNAL));
        if (sent < 0) return false;
        bytes += sent;
        count -= (size_t)sent;
    }
    return true;
}

bool process_send(int socket, const json_t *message) {
    char *text = json_dumps(message, JSON_COMPACT);
    bool ok = text && send_bytes(socket, text, strlen(text));
    free(text);
    return ok;
}

json_t *process_receive(int socket) {
    return json_loadfd(socket, JSON_DISABLE_EOF_CHECK, NULL);
}

json_t *process_reply(const char *status, const char *reason) {
    char text[4000];
    snprintf(text, sizeof text, "%s", reason);
    return json_pack("{ss so}", "status", status, "reason", tunedb_text(text));
}

/* In a process group of its own, the worker does not hear Ctrl-C, which would pass for a crash.
 * Returns an error number. */
static int spawn(pid_t *pid, int socket, int log) {
    char *const words[] = {"aktune", "worker", NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t settings;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &none);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    bool prepared = !posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO) &&
                    !posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO) &&
                    !posix_spawn_file_actions_adddup2(&files, socket, PROCESS_SOCKET);
    int error =
        prepared ? posix_spawn(pid, "/proc/self/exe", &files, &settings, words, environ) : ENOMEM;
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&settings);
    return error;
}

static bool start(worker_process *child) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return false;
    pid_t pid = 0;
    int log = memfd_create("aktune-worker-log", MFD_CLOEXEC);
    int error = log < 0 ? errno : spawn(&pid, ends[1], log);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        if (log >= 0) close(log);
    } else {
        *child = (worker_process){pid, ends[0], log};
    }
    errno = error;
    return !error;
}

/* A signal to its group also reaches whatever the worker has started, such as a linker. */
static int reap(worker_process *child) {
    int status = 0;
    kill(-child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    close(child->socket);
    close(child->log);
    *child = (worker_process){0};
    return status;
}

/* How the worker ended, and the last that it printed. */
static json_t *inquest(worker_process *child) {
    char words[400] = "", reason[sizeof words + 100];
    off_t end = lseek(child->log, 0, SEEK_END), most = (off_t)sizeof words - 1;
    ssize_t length = pread(child->log, words, (size_t)most, end > most ? end - most : 0);
    while (length > 0 && words[length - 1] == '\n') words[--length] = '\0';
    int status = reap(child);
    const char *colon = words[0] ? ": " : "";
    if (WIFSIGNALED(status))
        snprintf(reason, sizeof reason, "the worker died of signal %d (%s)%s%s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)), colon, words);
    else
        snprintf(reason, sizeof reason, "the worker exited with status %d%s%s", WEXITSTATUS(status),
                 colon, words);
    return process_reply("crash", reason);
}

static int new_process(lua_State *lua) {
    *(worker_process *)lua_newuserdatauv(lua, sizeof(worker_process), 0) = (worker_process){0};
    return 1;
}

/* ask(process, request) starts it if need be. One that cannot be written to has died, which
 * listen() will tell. */
static int ask(lua_State *lua) {
    worker_process *child = lua_touserdata(lua, 1);
    if (!child->pid && !start(child)) return luaL_fileresult(lua, 0, "cannot start a worker");
    json_auto_t *request = bridge_argument(lua, 2);
    process_send(child->socket, request);
    return luaL_fileresult(lua, 1, NULL);
}

/* listen(process, seconds): its reply, or nil if it is still busy. If it died it is cleared away,
 * and the status is "crash". */
static int listen_to(lua_State *lua) {
    worker_process *child = lua_touserdata(lua, 1);
    struct pollfd watched = {.fd = child->socket, .events = POLLIN};
    if (poll(&watched, 1, (int)ceil(lua_tonumber(lua, 2) * 1e3)) <= 0) return 0;
    json_t *reply = process_receive(child->socket);
    return bridge_return(lua, reply ? reply : inquest(child), NULL);
}

/* pause(process, is_paused) */
static int pause_process(lua_State *lua) {
    const worker_process *child = lua_touserdata(lua, 1);
    if (child->pid) kill(-child->pid, lua_toboolean(lua, 2) ? SIGSTOP : SIGCONT);
    return 0;
}

static int kill_process(lua_State *lua) {
    worker_process *child = lua_touserdata(lua, 1);
    if (child->pid) reap(child);
    return 0;
}

/* processor_seconds(process): what it has used; NaN if it is gone. */
static int processor_seconds(lua_State *lua) {
    const worker_process *child = lua_touserdata(lua, 1);
    clockid_t clock;
    struct timespec used;
    bool is_known =
        child->pid && !clock_getcpuclockid(child->pid, &clock) && !clock_gettime(clock, &used);
    lua_pushnumber(lua, is_known ? (double)used.tv_sec + (double)used.tv_nsec * 1e-9 : NAN);
    return 1;
}

/* answer(request): a worker's reply, but from this very process. */
static int answer(lua_State *lua) {
    json_auto_t *request = bridge_argument(lua, 1);
    return bridge_return(lua, serve_request(request), NULL);
}

const luaL_Reg bridge_processes[] = {{"new_process", new_process},
                                     {"answer", answer},
                                     {"ask", ask},
                                     {"listen", listen_to},
                                     {"pause", pause_process},
                                     {"kill", kill_process},
                                     {"processor_seconds", processor_seconds},
                                     {NULL, NULL}};
