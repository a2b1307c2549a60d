add_library(akscan_tunedb OBJECT connection.c document.c explain.c export.c lookup.c statement.c
                                 store.c)
target_include_directories(akscan_tunedb PUBLIC include)
target_link_libraries(akscan_tunedb PUBLIC akscan_failure PkgConfig::AkscanJansson
                      PRIVATE PkgConfig::AkscanSQLite Threads::Threads)

file(GLOB_RECURSE statements CONFIGURE_DEPENDS sql/*.sql)
akscan_embed(akscan_tunedb tunedb_sql ${CMAKE_CURRENT_SOURCE_DIR}/sql ${statements})

file(GLOB shipped CONFIGURE_DEPENDS shipped/*.json)
akscan_embed(akscan_tunedb tunedb_shipped ${CMAKE_CURRENT_SOURCE_DIR}/shipped ${shipped})
