# The system's libraries. Drivers are not among them: they are loaded at run time.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_search_module(AkscanLua IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
  pkg_check_modules(AkscanSQLite IMPORTED_TARGET sqlite3>=3.37)
  pkg_check_modules(AkscanJansson IMPORTED_TARGET jansson>=2.13)
  pkg_check_modules(AkscanXxHash IMPORTED_TARGET libxxhash>=0.8)
endif()

# This Lua makes the host's kernels on the machine that builds, which need not be the one that is built for.
find_program(AKSCAN_LUA NAMES lua5.4 lua-5.4 lua54 lua NO_CMAKE_FIND_ROOT_PATH)
find_path(AKSCAN_OPENCL_HEADERS CL/cl.h)

set(found PKG_CONFIG_FOUND AkscanLua_FOUND AkscanSQLite_FOUND AkscanJansson_FOUND AkscanXxHash_FOUND
          AKSCAN_LUA AKSCAN_OPENCL_HEADERS)
set(names pkg-config "Lua 5.4" "SQLite 3.37" "Jansson 2.13" "xxHash 0.8" "the program lua" "OpenCL's headers")
set(missing "")
foreach(variable name IN ZIP_LISTS found names)
  if(NOT ${variable})
    list(APPEND missing ${name})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "akscan cannot be built without ${missing}. To install all that it needs:\n"
    "  apt install pkg-config lua5.4 liblua5.4-dev libsqlite3-dev libjansson-dev libxxhash-dev opencl-c-headers\n"
    "  dnf install pkgconf lua lua-devel sqlite-devel jansson-devel xxhash-devel opencl-headers")
endif()
