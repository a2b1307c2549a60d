/* The module "aktune": what the tuner's Lua files can ask of C. A function that fails there returns
 * nil and the reason, unless it says that it raises an error. */
#ifndef AKTUNE_BRIDGE_H
#define AKTUNE_BRIDGE_H

#include <jansson.h>
#include <lauxlib.h>

extern const luaL_Reg bridge_library[], bridge_system[], bridge_processes[];

/* A new reference to an argument as JSON. */
json_t *bridge_argument(lua_State *lua, int index);

/* Takes `result` and returns it to Lua; if it is NULL, nil and `failure`. */
int bridge_return(lua_State *lua, json_t *result, const char *failure);

#endif
