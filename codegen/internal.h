/* What the files of codegen share. */
#ifndef AKSCAN_CODEGEN_INTERNAL_H
#define AKSCAN_CODEGEN_INTERNAL_H

#include "codegen.h"

#include <lua.h>

/* Sets the text of codegen_error() and returns `status`. */
codegen_status codegen_fail(codegen_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives the state `require` for the embedded templates, and the module "sources" for variants. */
void codegen_open_sources(lua_State *lua, const char *variants);

#endif
