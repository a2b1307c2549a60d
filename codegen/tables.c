/* Carries plain data between JSON and Lua. */
#include "internal.h"

#include <lauxlib.h>

enum { MAX_DEPTH = 16 };

void codegen_push_json(lua_State *lua, const json_t *value) {
    const char *key;
    size_t index;
    json_t *member;
    luaL_checkstack(lua, 3, "request");
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        lua_newtable(lua);
        json_object_foreach((json_t *)value, key, member) {
            codegen_push_json(lua, member);
            lua_setfield(lua, -2, key);
        }
        break;
    case JSON_ARRAY:
        lua_newtable(lua);
        json_array_foreach(value, index, member) {
            codegen_push_json(lua, member);
            lua_rawseti(lua, -2, (lua_Integer)index + 1);
        }
        break;
    case JSON_STRING: lua_pushstring(lua, json_string_value(value)); break;
    case JSON_INTEGER: lua_pushinteger(lua, json_integer_value(value)); break;
    case JSON_REAL: lua_pushnumber(lua, json_real_value(value)); break;
    case JSON_NULL: lua_pushnil(lua); break;
    default: lua_pushboolean(lua, json_is_true(value));
    }
}

static json_t *to_json(lua_State *lua, bool with_floats, int depth);

static json_t *to_object_or_array(lua_State *lua, bool with_floats, int depth) {
    json_t *object = json_object(), *array = json_array();
    bool failed = !object || !array;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        if (!failed && lua_type(lua, -2) == LUA_TSTRING)
            failed = json_object_set_new_nocheck(object, lua_tostring(lua, -2),
                                                 to_json(lua, with_floats, depth));
    json_t *result = json_object_size(object) ? object : array;
    for (lua_Unsigned i = 1; !failed && result == array && i <= lua_rawlen(lua, -1); i++) {
        lua_rawgeti(lua, -1, (lua_Integer)i);
        failed = json_array_append_new(array, to_json(lua, with_floats, depth));
        lua_pop(lua, 1);
    }
    json_decref(result == array ? object : array);
    if (failed) json_decref(result);
    return failed ? NULL : result;
}

static json_t *to_json(lua_State *lua, bool with_floats, int depth) {
    if (depth == MAX_DEPTH || !lua_checkstack(lua, 3)) return NULL;
    switch (lua_type(lua, -1)) {
    case LUA_TTABLE: return to_object_or_array(lua, with_floats, depth + 1);
    case LUA_TSTRING: return json_string_nocheck(lua_tostring(lua, -1));
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(lua, -1));
    case LUA_TUSERDATA:
    case LUA_TLIGHTUSERDATA: return json_null();
    case LUA_TNUMBER:
        if (lua_isinteger(lua, -1)) return json_integer(lua_tointeger(lua, -1));
        return with_floats ? json_real(lua_tonumber(lua, -1)) : NULL;
    default: return NULL;
    }
}

json_t *codegen_to_json(lua_State *lua, bool with_floats) {
    return to_json(lua, with_floats, 0);
}
