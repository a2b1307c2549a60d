# aktune. Everything but main() is a library, so that tests can link to it.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(akscan_tuner STATIC ${sources})
target_include_directories(akscan_tuner PUBLIC . PRIVATE ../codegen/include)
target_compile_definitions(akscan_tuner PUBLIC AKTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(akscan_tuner PUBLIC akscan_tooling m PRIVATE PkgConfig::AkscanLua)

file(GLOB scripts CONFIGURE_DEPENDS *.lua */*.lua)
list(FILTER scripts EXCLUDE REGEX "/man_page\\.lua$")
akscan_embed(akscan_tuner tuner_scripts ${CMAKE_CURRENT_SOURCE_DIR} ${scripts})

add_executable(aktune cli/main.c)
target_link_libraries(aktune PRIVATE akscan_tuner)

set(man_page ${PROJECT_BINARY_DIR}/aktune.1)
set(man_sources ${CMAKE_CURRENT_SOURCE_DIR}/cli/man_page.lua ${PROJECT_SOURCE_DIR}/docs/aktune.md)
add_custom_command(OUTPUT ${man_page} DEPENDS ${man_sources}
                   COMMAND ${AKSCAN_LUA} ${man_sources} ${man_page} ${PROJECT_VERSION} VERBATIM)
add_custom_target(akscan_man_page ALL DEPENDS ${man_page})
