# The system's libraries. Drivers are not among them: they are loaded at run time.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(AkscanLua REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(AkscanSQLite REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_check_modules(AkscanJansson REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(AkscanXxHash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
