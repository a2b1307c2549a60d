/* Runs aktune's own Lua files, which hold its policy, its wording and its layout. */
#include "bridge.h"
#include "codegen.h"
#include "tunedb.h"

#include <lualib.h>
#include <stdarg.h>

extern const char *const tuner_scripts[];

json_t *bridge_argument(lua_State *lua, int index) {
    lua_pushvalue(lua, index);
    json_t *value = codegen_to_json(lua, true);
    lua_pop(lua, 1);
    return value;
}

int bridge_return(lua_State *lua, json_t *result, const char *failure) {
    codegen_push_json(lua, result ? result : json_null());
    if (!result) lua_pushstring(lua, failure);
    json_decref(result);
    return result ? 1 : 2;
}

/* Unlike luaL_error, this puts no place in the script before the message. */
int bridge_require(lua_State *lua, bool has_succeeded, const char *failure) {
    if (has_succeeded) return 0;
    lua_pushstring(lua, failure);
    return lua_error(lua);
}

/* Lua's own assert would put its place before a message that is meant for the user. */
static int assert_plainly(lua_State *lua) {
    if (lua_toboolean(lua, 1)) return lua_gettop(lua);
    if (!lua_isstring(lua, 2)) return luaL_error(lua, "assertion failed");
    return bridge_require(lua, false, lua_tostring(lua, 2));
}

/* A script is compiled only when it is first required. */
static int run_script(lua_State *lua) {
    const char *text = lua_touserdata(lua, lua_upvalueindex(1));
    if (luaL_loadbuffer(lua, text, strlen(text), lua_tostring(lua, 1))) return lua_error(lua);
    lua_call(lua, 0, 1);
    return 1;
}

static lua_State *open_scripts(void) {
    lua_State *lua = console_allocated(luaL_newstate());
    luaL_openlibs(lua);
    lua_register(lua, "assert", assert_plainly);
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    for (const char *const *file = tuner_scripts; *file; file += 2) {
        const char *name = luaL_gsub(lua, luaL_gsub(lua, file[0], ".lua", ""), "/", ".");
        lua_pushlightuserdata(lua, (void *)file[1]);
        lua_pushcclosure(lua, run_script, 1);
        lua_setfield(lua, 1, name);
        lua_settop(lua, 1);
    }
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, NULL);
    lua_setfield(lua, -2, "null");
    luaL_setfuncs(lua, bridge_library, 0);
    luaL_setfuncs(lua, bridge_arrays, 0);
    luaL_setfuncs(lua, bridge_files, 0);
    luaL_setfuncs(lua, bridge_system, 0);
    luaL_setfuncs(lua, bridge_processes, 0);
    lua_setfield(lua, -2, "aktune");
    return lua;
}

static void call(lua_State *lua, int argument_count) {
    if (lua_pcall(lua, argument_count, 1, 0)) console_give_up("%s", lua_tostring(lua, -1));
}

json_t *script_call(const char *module, const char *function, const char *format, ...) {
    static lua_State *lua;
    va_list values;
    va_start(values, format);
    json_auto_t *arguments = json_vpack_ex(NULL, 0, format, values);
    va_end(values);
    if (!arguments) console_give_up("cannot show text that is not UTF-8");
    if (!lua) lua = open_scripts();
    int top = lua_gettop(lua); /* The caller may be a function of the bridge. */
    lua_getglobal(lua, "require");
    lua_pushstring(lua, module);
    call(lua, 1);
    lua_getfield(lua, -1, function);
    FOR_EACH_ITEM(argument, arguments) codegen_push_json(lua, argument);
    call(lua, (int)json_array_size(arguments));
    json_t *result = codegen_to_json(lua, true);
    lua_settop(lua, top);
    return result;
}
