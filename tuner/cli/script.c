/* Runs aktune's own Lua files, which hold its wording and its layout. */
#include "codegen.h"
#include "console.h"
#include "summary.h"
#include "tunedb.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdarg.h>
#include <stdlib.h>

extern const char *const tuner_scripts[];

static int give_up(lua_State *lua) {
    console_give_up("%s", lua_tostring(lua, -1));
}

/* The module "aktune" has what the scripts need to know from C. */
static lua_State *open_scripts(void) {
    lua_State *lua = console_allocated(luaL_newstate());
    lua_atpanic(lua, give_up);
    luaL_openlibs(lua);
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    for (const char *const *file = tuner_scripts; *file; file += 2) {
        const char *name = luaL_gsub(lua, luaL_gsub(lua, file[0], ".lua", ""), "/", ".");
        if (luaL_loadbuffer(lua, file[1], strlen(file[1]), name)) lua_error(lua);
        lua_setfield(lua, 1, name);
        lua_settop(lua, 1);
    }
    const char *refusal = getenv("NO_COLOR");
    bool has_colour = console_is_terminal(stdout) && !(refusal && *refusal);
    json_auto_t *facts = json_pack("{sb sf ss}", "has_colour", has_colour, "limit_reached",
                                   LIMIT_REACHED, "limit_stage", LIMIT_STAGE);
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    codegen_push_json(lua, facts);
    lua_setfield(lua, -2, "aktune");
    return lua;
}

json_t *script_call(const char *module, const char *function, const char *format, ...) {
    static lua_State *lua;
    va_list values;
    va_start(values, format);
    json_auto_t *arguments = json_vpack_ex(NULL, 0, format, values);
    va_end(values);
    if (!arguments) console_give_up("cannot show text that is not UTF-8");
    if (!lua) lua = open_scripts();
    lua_settop(lua, 0);
    lua_getglobal(lua, "require");
    lua_pushstring(lua, module);
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, function);
    FOR_EACH_ITEM(argument, arguments) codegen_push_json(lua, argument);
    lua_call(lua, (int)json_array_size(arguments), 1);
    return codegen_to_json(lua);
}
