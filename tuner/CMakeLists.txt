# aktune. Everything but main() is a library, so that tests can link to it.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(akscan_tuner STATIC ${sources})
target_include_directories(akscan_tuner PUBLIC . PRIVATE ../codegen/include)
target_compile_definitions(akscan_tuner PUBLIC AKTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(akscan_tuner PUBLIC akscan_tooling m PRIVATE PkgConfig::AkscanLua)

file(GLOB scripts CONFIGURE_DEPENDS *.lua */*.lua)
akscan_embed(akscan_tuner tuner_scripts ${CMAKE_CURRENT_SOURCE_DIR} ${scripts})

add_executable(aktune cli/main.c)
target_link_libraries(aktune PRIVATE akscan_tuner)

find_program(AKSCAN_MD2MAN go-md2man)
if(AKSCAN_MD2MAN) # The x lets a table's second column fill the line.
  set(head "% AKTUNE 1\\n\\n# NAME\\naktune - tune, explain, check and run parallel scans\\n\\n# DESCRIPTION")
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/aktune.1 DEPENDS ${PROJECT_SOURCE_DIR}/docs/aktune.md VERBATIM
    COMMAND sed "1s/.*/${head}/" ${PROJECT_SOURCE_DIR}/docs/aktune.md | ${AKSCAN_MD2MAN} | sed "s/^l l /l lx /" > ../aktune.1)
  add_custom_target(akscan_man_page ALL DEPENDS ${PROJECT_BINARY_DIR}/aktune.1)
endif()
