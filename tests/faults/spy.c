/* Wrappers around the C library, Lua and SQLite. */
#include "spy.h"

#include <errno.h>
#include <jansson.h>
#include <lua.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct spy spy;

bool spy_denies(void) {
    long number = spy.allocations++;
    if (!spy.should_fail || !spy.should_fail(number)) return false;
    errno = ENOMEM;
    return true;
}

/* Defines the wrapper that the linker puts in the place of `name`. */
#define WRAP(name, result, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters

WRAP(malloc, void *, (size_t size)) {
    return spy_denies() ? NULL : __real_malloc(size);
}

WRAP(calloc, void *, (size_t count, size_t size)) {
    return spy_denies() ? NULL : __real_calloc(count, size);
}

WRAP(realloc, void *, (void *block, size_t size)) {
    return spy_denies() ? NULL : __real_realloc(block, size);
}

WRAP(strdup, char *, (const char *text)) {
    return spy_denies() ? NULL : __real_strdup(text);
}

WRAP(posix_memalign, int, (void **block, size_t alignment, size_t size)) {
    return spy_denies() ? ENOMEM : __real_posix_memalign(block, alignment, size);
}

WRAP(open_memstream, FILE *, (char **text, size_t *size)) {
    return spy_denies() ? NULL : __real_open_memstream(text, size);
}

WRAP(pthread_create, int,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)) {
    return spy_denies() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

WRAP(lua_pcallk, int,
     (lua_State * lua, int arguments, int results, int handler, lua_KContext context,
      lua_KFunction next)) {
    spy.lua_calls++;
    return __real_lua_pcallk(lua, arguments, results, handler, context, next);
}

WRAP(sqlite3_open_v2, int, (const char *path, sqlite3 **database, int flags, const char *system)) {
    spy.sql_calls++;
    return __real_sqlite3_open_v2(path, database, flags, system);
}

WRAP(sqlite3_step, int, (sqlite3_stmt * statement)) {
    spy.sql_calls++;
    return __real_sqlite3_step(statement);
}

__attribute__((constructor)) static void watch_jansson(void) {
    json_set_alloc_funcs(__wrap_malloc, free);
}
