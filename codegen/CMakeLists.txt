add_library(akscan_codegen OBJECT interpreter.c recipe.c sources.c tables.c)
target_include_directories(akscan_codegen PUBLIC include)
target_link_libraries(akscan_codegen PUBLIC akscan_failure PkgConfig::AkscanJansson
                                     PRIVATE PkgConfig::AkscanLua PkgConfig::AkscanXxHash)

# templates/host runs at build time only.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/*.lua)
file(GLOB_RECURSE host_templates ${PROJECT_SOURCE_DIR}/templates/host/*.lua)
list(REMOVE_ITEM templates ${host_templates} "")
akscan_embed(akscan_codegen codegen_templates ${PROJECT_SOURCE_DIR}/templates ${templates})
