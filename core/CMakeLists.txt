file(GLOB sources CONFIGURE_DEPENDS *.c call/*.c device/*.c operations/*.c plan/*.c workload/*.c)
add_library(akscan_core OBJECT ${sources})
target_include_directories(akscan_core PUBLIC include tooling PRIVATE .)
akscan_list_operations(akscan_core)
target_link_libraries(akscan_core PRIVATE akscan_codegen akscan_backends akscan_tunedb
                                          PkgConfig::AkscanXxHash Threads::Threads)

add_library(akscan SHARED)
add_library(akscan_static STATIC)
foreach(library akscan akscan_static)
  foreach(part core codegen backends tunedb failure)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:akscan_${part}>)
  endforeach()
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE
    ${AkscanLua_LINK_LIBRARIES} ${AkscanSQLite_LINK_LIBRARIES} ${AkscanJansson_LINK_LIBRARIES}
    ${AkscanXxHash_LINK_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS} m)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME akscan LINKER_LANGUAGE C)
  add_library(akscan::${library} ALIAS ${library})
endforeach()
# The soname changes only with a release that compiled programs cannot use. The library is never
# unloaded, because the host's threads and the drivers may outlive their caller.
set_target_properties(akscan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(akscan PRIVATE LINKER:-z,nodelete)

# The library with its inner headers, for aktune and the unit tests.
add_library(akscan_tooling INTERFACE)
target_include_directories(akscan_tooling INTERFACE tooling
                           $<TARGET_PROPERTY:akscan_tunedb,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(akscan_tooling INTERFACE akscan_static PkgConfig::AkscanJansson)

add_subdirectory(mpi)
