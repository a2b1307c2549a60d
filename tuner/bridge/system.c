/* The clock, signals, processors, the environment and the terminal, for Lua. */
#include "bridge.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static sigset_t stops;

/* hold_stops() blocks SIGINT and SIGTERM, to be waited for. Call it before any driver starts a
 * thread: signals that are blocked never reach the handlers that PoCL installs. */
static int hold_stops(lua_State *lua) {
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    return luaL_fileresult(lua, !sigprocmask(SIG_BLOCK, &stops, NULL), NULL);
}

/* wait_for_stop(seconds, less than one): whether the user has asked to stop. */
static int wait_for_stop(lua_State *lua) {
    struct timespec wait = {.tv_nsec = (long)(lua_tonumber(lua, 1) * 1e9)};
    lua_pushboolean(lua, sigtimedwait(&stops, NULL, &wait) > 0);
    return 1;
}

/* follow_parent() has SIGTERM come when that ends, and gives its ID. */
static int follow_parent(lua_State *lua) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    lua_pushinteger(lua, getppid());
    return 1;
}

/* setenv(name, value or nil) raises an error if it fails. */
static int set_variable(lua_State *lua) {
    const char *name = lua_tostring(lua, 1), *value = lua_tostring(lua, 2);
    return bridge_require(lua, !(value ? setenv(name, value, 1) : unsetenv(name)), "out of memory");
}

/* now(): seconds on a clock that only goes forward. */
static int now(lua_State *lua) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    lua_pushnumber(lua, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
    return 1;
}

/* processors(): the numbers of those that aktune may use. */
static int list_processors(lua_State *lua) {
    cpu_set_t allowed = {0};
    json_t *numbers = json_array();
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int number = 0; number < CPU_SETSIZE; number++)
        if (CPU_ISSET(number, &allowed)) json_array_append_new(numbers, json_integer(number));
    return bridge_return(lua, numbers, NULL);
}

/* terminal_width(file): nil if progress may not be drawn there, nor colour used. */
static int terminal_width(lua_State *lua) {
    int file = fileno(((luaL_Stream *)lua_touserdata(lua, 1))->f);
    const char *terminal = getenv("TERM");
    struct winsize size;
    if (!isatty(file) || (terminal && !strcmp(terminal, "dumb"))) return 0;
    lua_pushinteger(lua, !ioctl(file, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 80);
    return 1;
}

/* Lua's tables have no order, so the keys are sorted. */
static int print_json(lua_State *lua) {
    json_auto_t *result = bridge_argument(lua, 1);
    json_dumpf(result, stdout, JSON_INDENT(2) | JSON_SORT_KEYS);
    putchar('\n');
    return 0;
}

static int quit(lua_State *lua) {
    console_quit((int)lua_tointeger(lua, 1));
}

const luaL_Reg bridge_system[] = {
    {"hold_stops", hold_stops},
    {"wait_for_stop", wait_for_stop},
    {"follow_parent", follow_parent},
    {"setenv", set_variable},
    {"now", now},
    {"processors", list_processors},
    {"terminal_width", terminal_width},
    {"print_json", print_json},
    {"quit", quit},
    {NULL, NULL},
};
