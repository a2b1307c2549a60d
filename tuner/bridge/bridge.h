/* The module "aktune": what the tuner's Lua files can ask of C. A function that fails there returns
 * nil and the reason, unless it says that it raises an error. */
#ifndef AKTUNE_BRIDGE_H
#define AKTUNE_BRIDGE_H

#include "cli/console.h"
#include "verify/owned_call.h"

#include <lauxlib.h>

extern const luaL_Reg bridge_library[], bridge_arrays[], bridge_files[], bridge_system[],
    bridge_processes[];

/* A new reference to an argument as JSON. */
json_t *bridge_argument(lua_State *lua, int index);

/* Takes `result` and returns it to Lua; if it is NULL, nil and `failure`. */
int bridge_return(lua_State *lua, json_t *result, const char *failure);

/* Returns nothing to Lua, or raises `failure`. */
int bridge_require(lua_State *lua, bool has_succeeded, const char *failure);

/* The call of the first argument, a note or a draft, until the next is read. It raises an error. */
owned_call *bridge_call(lua_State *lua, ak_device *device);

/* An argument that is an array with elements, and the bytes of those. */
const ak_array *bridge_array(lua_State *lua, int index);
size_t bridge_array_bytes(const ak_array *array);

#endif
