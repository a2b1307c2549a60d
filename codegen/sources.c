/* Where Lua text comes from: the embedded templates, and the user's folder of variants. */
#include "internal.h"

#include <dirent.h>
#include <errno.h>
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { MAX_VARIANT_BYTES = 1 << 20 };

extern const char *const codegen_templates[];

/* Pushes the module's path, and returns its text. */
static const char *find_embedded(lua_State *lua, const char *name) {
    const char *path = lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, name, ".", "/"));
    const char *const *file = codegen_templates;
    while (*file && strcmp(*file, path) != 0) file += 2;
    if (!*file) luaL_error(lua, "there is no template %s", path);
    return file[1];
}

/* sources.template(name): the text of an embedded module. */
static int read_embedded(lua_State *lua) {
    lua_pushstring(lua, find_embedded(lua, luaL_checkstring(lua, 1)));
    return 1;
}

/* sources.version(): the hash of them all. */
static int push_version(lua_State *lua) {
    lua_pushfstring(lua, "%I", (lua_Integer)(codegen_templates_hash() >> 24));
    return 1;
}

/* require(name), for embedded modules only. Its upvalue holds those that are loaded. */
static int require_embedded(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    if (lua_getfield(lua, lua_upvalueindex(1), name) != LUA_TNIL) return 1;

    const char *text = find_embedded(lua, name);
    const char *chunk = lua_pushfstring(lua, "=templates/%s", lua_tostring(lua, -1));
    if (luaL_loadbufferx(lua, text, strlen(text), chunk, "t")) return lua_error(lua);
    lua_call(lua, 0, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, lua_upvalueindex(1), name);
    return 1;
}

static int close_folder(lua_State *lua) {
    DIR **folder = lua_touserdata(lua, 1);
    if (*folder) closedir(*folder);
    return 0;
}

/* sources.list(folder): its entries, or nil and the reason. */
static int list_folder(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    /* Lua owns the handle, so that an error while the list grows does not leak it. */
    DIR **folder = lua_newuserdatauv(lua, sizeof *folder, 0);
    *folder = NULL;
    lua_newtable(lua);
    lua_pushcfunction(lua, close_folder);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    if (!(*folder = opendir(path))) return luaL_fileresult(lua, 0, path);

    lua_newtable(lua);
    lua_Integer count = 0;
    for (const struct dirent *entry; (entry = readdir(*folder));) {
        lua_pushstring(lua, entry->d_name);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

/* sources.read(path): the file's text and its hash, or nil and the reason. */
static int read_file(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    struct stat about;
    if (stat(path, &about)) return luaL_fileresult(lua, 0, path);
    if (!S_ISREG(about.st_mode) || about.st_size > MAX_VARIANT_BYTES) {
        lua_pushnil(lua);
        lua_pushfstring(lua, "%s: a variant must be a file of at most 1 MiB", path);
        return 2;
    }
    luaL_Buffer buffer;
    char *text = luaL_buffinitsize(lua, &buffer, (size_t)about.st_size);
    FILE *file = fopen(path, "rbe");
    if (!file) return luaL_fileresult(lua, 0, path);
    size_t size = fread(text, 1, (size_t)about.st_size, file);
    fclose(file);

    char hash[17];
    snprintf(hash, sizeof hash, "%016llx", (unsigned long long)XXH3_64bits(text, size));
    luaL_pushresultsize(&buffer, size);
    lua_pushstring(lua, hash);
    return 2;
}

/* sources.embedded(prefix): the rest of each embedded path that begins so. */
static int list_embedded(lua_State *lua) {
    const char *prefix = luaL_checkstring(lua, 1);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (const char *const *file = codegen_templates; *file; file += 2) {
        if (strncmp(*file, prefix, strlen(prefix)) != 0) continue;
        lua_pushstring(lua, *file + strlen(prefix));
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

/* sources.say(text): for the `print` of an outside variant. */
static int say(lua_State *lua) {
    fprintf(stderr, "%s\n", luaL_checkstring(lua, 1));
    return 0;
}

uint64_t codegen_templates_hash(void) {
    uint64_t hash = 0;
    for (const char *const *text = codegen_templates; *text; text++)
        hash = XXH3_64bits_withSeed(*text, strlen(*text), hash);
    return hash;
}

void codegen_open_sources(lua_State *lua, const char *variants) {
    static const luaL_Reg functions[] = {{"list", list_folder},
                                         {"read", read_file},
                                         {"embedded", list_embedded},
                                         {"template", read_embedded},
                                         {"version", push_version},
                                         {"say", say},
                                         {NULL, NULL}};
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    lua_pushstring(lua, variants);
    lua_setfield(lua, -2, "folder");
    lua_setfield(lua, -2, "sources");
    lua_pushcclosure(lua, require_embedded, 1);
    lua_setglobal(lua, "require");
}
