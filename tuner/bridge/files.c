/* What Lua's own io library cannot do with files. */
#include "bridge.h"
#include "workbench.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- A file that appears whole or not at all: a draft beside it is renamed */

/* These wait until the draft is renamed or removed, so that none is left behind. */
static const int held_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
enum { HELD_COUNT = sizeof held_signals / sizeof *held_signals };
static struct sigaction usual_actions[HELD_COUNT];
static volatile sig_atomic_t held_signal;

static void hold(int number) {
    if (number != SIGXFSZ) held_signal = number; /* That one also makes the write fail. */
}

static void hold_signals(void) {
    struct sigaction holding = {.sa_handler = hold, .sa_flags = SA_RESTART};
    for (int k = 0; k < HELD_COUNT; k++) sigaction(held_signals[k], &holding, &usual_actions[k]);
}

static void release_signals(void) {
    for (int k = 0; k < HELD_COUNT; k++) sigaction(held_signals[k], &usual_actions[k], NULL);
    if (held_signal) raise(held_signal);
    held_signal = 0;
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is the file that will be replaced, if any: a link to it and its permissions are kept. */
static FILE *open_draft(const char *path, const struct stat *old, char target[PATH_MAX],
                        char draft[PATH_MAX]) {
    snprintf(target, PATH_MAX, "%s", path);
    if (old && (access(path, W_OK) != 0 || !realpath(path, target))) return NULL;
    const char *slash = strrchr(target, '/');
    snprintf(draft, PATH_MAX, "%.*s.aktune-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target);
    int descriptor = mkstemp(draft);
    if (descriptor < 0) return NULL;
    fchmod(descriptor, old ? old->st_mode & 0777 : default_mode());
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) unlink(draft);
    return stream;
}

/* write_file(path, text, an array whose elements follow or nil) ends aktune if it fails. A pipe or
 * a device is written directly. */
static int write_file(lua_State *lua) {
    size_t head_size;
    const char *path = lua_tostring(lua, 1), *head = lua_tolstring(lua, 2, &head_size);
    const ak_array *body = lua_istable(lua, 3) ? bridge_array(lua, 3) : NULL;
    size_t body_size = body ? bridge_array_bytes(body) : 0;
    struct stat old;
    char target[PATH_MAX], draft[PATH_MAX];
    bool exists = stat(path, &old) == 0, direct = exists && !S_ISREG(old.st_mode);
    FILE *stream = direct ? fopen(path, "wb") : NULL; /* A pipe may wait here for its reader. */
    hold_signals();
    if (!direct) stream = open_draft(path, exists ? &old : NULL, target, draft);
    bool ok = stream && fwrite(head, 1, head_size, stream) == head_size &&
              (!body || fwrite(body->data, 1, body_size, stream) == body_size) && !fflush(stream) &&
              (direct || !fsync(fileno(stream)));
    if (stream && fclose(stream)) ok = false;
    ok = ok && (direct || !rename(draft, target));
    if (!ok) console_fail("cannot write %s: %s", path, strerror(errno));
    if (!ok && stream && !direct) unlink(draft);
    release_signals();
    if (!ok) console_quit(EXIT_FAILED);
    return 0;
}

/* ---- Questions about paths ---------------------------------------------- */

static int is_same_file(lua_State *lua) {
    struct stat a, b;
    lua_pushboolean(lua, !stat(lua_tostring(lua, 1), &a) && !stat(lua_tostring(lua, 2), &b) &&
                             a.st_dev == b.st_dev && a.st_ino == b.st_ino);
    return 1;
}

/* can_write_in(folder): whether files can be made there, once it has been made itself. */
static int can_write_in(lua_State *lua) {
    char path[PATH_MAX], *nearest = path;
    snprintf(path, sizeof path, "%s", lua_tostring(lua, 1));
    struct stat facts;
    while (stat(nearest, &facts) != 0) {
        if (errno != ENOENT || !strcmp(nearest, ".")) return luaL_fileresult(lua, false, NULL);
        nearest = dirname(nearest);
    }
    errno = ENOTDIR;
    return luaL_fileresult(lua, S_ISDIR(facts.st_mode) && !access(nearest, W_OK | X_OK), NULL);
}

static int is_shared(lua_State *lua) {
    lua_pushboolean(lua, workbench_cache_is_shared(lua_tostring(lua, 1)));
    return 1;
}

const luaL_Reg bridge_files[] = {
    {"write_file", write_file},
    {"is_same_file", is_same_file},
    {"can_write_in", can_write_in},
    {"is_shared", is_shared},
    {NULL, NULL},
};
