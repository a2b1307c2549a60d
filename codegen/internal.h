/* What the files of codegen share. */
#ifndef AKSCAN_CODEGEN_INTERNAL_H
#define AKSCAN_CODEGEN_INTERNAL_H

#include "codegen.h"

#include <lua.h>

/* Gives the state `require` for the embedded templates, and the module "sources" for variants. */
void codegen_open_sources(lua_State *lua, const char *variants);

#endif
