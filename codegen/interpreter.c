/* The restricted Lua state. Its limits guard against mistakes; templates are trusted code. */
#include "internal.h"

#include <lauxlib.h>
#include <locale.h>
#include <lualib.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 128 << 20, MAX_TICKS = 2000, INSTRUCTIONS_PER_TICK = 50000 };

/* Loading the templates takes far longer than a question does, so states that are in good order
 * wait on a shelf for the next. It has no lock, so a child of fork can use it too. */
enum { SHELF_PLACES = 8, MAX_SHELVED_BYTES = 16 << 20 };
typedef struct codegen codegen;
static codegen *_Atomic shelf[SHELF_PLACES];

struct codegen {
    lua_State *lua;
    locale_t c_locale; /* Numbers in kernel text must not follow the user's locale. */
    size_t bytes;
    int ticks;
    bool over_budget, out_of_memory;
    /* The latest outside variant; Lua tells no line for lack of memory. */
    char running[LUA_IDSIZE];
    char variants[];
};

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    codegen *state = context;
    size_t others = state->bytes - (block ? old_size : 0);
    if (!size) {
        free(block);
        state->bytes = others;
        return NULL;
    }
    if (size > MAX_BYTES - others) {
        state->over_budget = true;
        return NULL;
    }
    void *resized = realloc(block, size);
    if (resized) state->bytes = others + size;
    state->out_of_memory |= !resized;
    return resized;
}

static void watch(lua_State *lua, lua_Debug *where) {
    void *context;
    lua_getallocf(lua, &context);
    codegen *state = context;
    lua_getinfo(lua, "Sl", where);
    if (where->source[0] == '@') memcpy(state->running, where->short_src, sizeof state->running);
    if (where->event != LUA_HOOKCOUNT || ++state->ticks <= MAX_TICKS) return;
    lua_pushfstring(lua, "%s:%d: the template does not finish", where->short_src,
                    where->currentline);
    lua_error(lua);
}

/* Leads an error's text with the line of the outside variant that was running, if one was.
 * Only their chunks are named as files. */
static int blame_variant(lua_State *lua) {
    if (lua_istable(lua, 1)) return 1;
    const char *message = luaL_tolstring(lua, 1, NULL);
    lua_Debug where;
    for (int level = 1; lua_getstack(lua, level, &where); level++) {
        lua_getinfo(lua, "Sl", &where);
        if (where.source[0] != '@') continue;
        if (!strstr(message, where.short_src))
            lua_pushfstring(lua, "%s:%d: %s", where.short_src, where.currentline, message);
        break;
    }
    return 1;
}

static int open_libraries(lua_State *lua) {
    static const char *const withheld[] = {"collectgarbage", "dofile", "loadfile", "pcall",
                                           "print",          "warn",   "xpcall"};
    const codegen *state = lua_touserdata(lua, 1);
    luaL_requiref(lua, LUA_GNAME, luaopen_base, true);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, true);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, true);
    luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, true);
    for (size_t i = 0; i < sizeof withheld / sizeof *withheld; i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, withheld[i]);
    }
    codegen_open_sources(lua, state->variants);
    return 0;
}

static int ask_main(lua_State *lua) {
    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "main");
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, lua_touserdata(lua, 1));
    codegen_push_json(lua, lua_touserdata(lua, 2));
    lua_call(lua, 1, 1);
    return 1;
}

/* A template refuses by raising {status, message}; any other error is a mistake. */
static codegen_status report_error(codegen *state, int outcome) {
    lua_State *lua = state->lua;
    if (state->out_of_memory) return failure_set(CODEGEN_MEMORY, "out of memory in a template");
    if (outcome == LUA_ERRMEM && state->over_budget)
        return failure_set(CODEGEN_MISTAKE, "%s: the template uses more than %d MiB of memory",
                           state->running, MAX_BYTES >> 20);
    if (lua_type(lua, -1) == LUA_TSTRING)
        return failure_set(CODEGEN_MISTAKE, "%s", lua_tostring(lua, -1));
    if (lua_istable(lua, -1) && lua_rawgeti(lua, -1, 1) == LUA_TNUMBER &&
        lua_rawgeti(lua, -2, 2) == LUA_TSTRING) {
        bool anywhere = lua_tointeger(lua, -2) == CODEGEN_ARGUMENT;
        return failure_set(anywhere ? CODEGEN_ARGUMENT : CODEGEN_UNSUPPORTED, "%s",
                           lua_tostring(lua, -1));
    }
    return failure_set(CODEGEN_MISTAKE, "a template raised an error that is not text");
}

/* Leaves the function's result on top of the stack. */
static codegen_status run_protected(codegen *state, lua_CFunction function, const void *first,
                                    const void *second) {
    lua_State *lua = state->lua;
    state->ticks = 0;
    state->over_budget = state->out_of_memory = false;
    lua_settop(lua, 0);
    lua_pushcfunction(lua, blame_variant);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, (void *)first);
    lua_pushlightuserdata(lua, (void *)second);
    locale_t callers = uselocale(state->c_locale);
    int outcome = lua_pcall(lua, 2, 1, 1);
    uselocale(callers);
    return outcome == LUA_OK ? CODEGEN_OK : report_error(state, outcome);
}

static void destroy(codegen *state) {
    if (!state) return;
    if (state->lua) lua_close(state->lua);
    if (state->c_locale) freelocale(state->c_locale);
    free(state);
}

/* After a failure too, a `result` that is not NULL is the caller's. */
static codegen_status obtain(const char *variants, codegen **result) {
    for (int place = 0; place < SHELF_PLACES; place++) {
        *result = atomic_exchange(&shelf[place], NULL);
        if (*result && !strcmp((*result)->variants, variants)) return CODEGEN_OK;
        destroy(*result);
    }
    size_t size = strlen(variants) + 1;
    codegen *state = *result = calloc(1, sizeof *state + size);
    if (!state || !(state->c_locale = newlocale(LC_ALL_MASK, "C", NULL)) ||
        !(state->lua = lua_newstate(allocate, state)))
        return failure_set(CODEGEN_MEMORY, "out of memory");
    memcpy(state->variants, variants, size);
    lua_sethook(state->lua, watch, LUA_MASKCOUNT | (*variants ? LUA_MASKCALL : 0),
                INSTRUCTIONS_PER_TICK);
    return run_protected(state, open_libraries, state, NULL);
}

__attribute__((destructor)) static void clear_shelf(void) {
    for (int place = 0; place < SHELF_PLACES; place++)
        destroy(atomic_exchange(&shelf[place], NULL));
}

codegen_status codegen_ask(const char *variants, const char *question, json_t *request,
                           json_t **answer) {
    if (!request) return failure_set(CODEGEN_MEMORY, "out of memory");
    codegen *state;
    codegen_status status = obtain(variants, &state);
    if (!status) status = run_protected(state, ask_main, question, request);
    if (!status && !(*answer = codegen_to_json(state->lua, false)))
        status = failure_set(CODEGEN_MEMORY, "out of memory");
    json_decref(request);

    /* Any failure but a refusal spoils the state. */
    bool is_fit = state && status <= CODEGEN_UNSUPPORTED && state->bytes <= MAX_SHELVED_BYTES;
    for (int place = 0; is_fit && state && place < SHELF_PLACES; place++)
        state = atomic_exchange(&shelf[place], state);
    destroy(state);
    return status;
}
