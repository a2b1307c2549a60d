# aktune. Everything but main() is a library, so that tests can link to it.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(akscan_tuner STATIC ${sources})
target_include_directories(akscan_tuner PUBLIC .)
akscan_list_operations(akscan_tuner)
target_link_libraries(akscan_tuner PUBLIC akscan_tooling m)

add_executable(aktune cli/main.c)
target_link_libraries(aktune PRIVATE akscan_tuner)
