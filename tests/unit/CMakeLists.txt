file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/core
    $<TARGET_PROPERTY:akscan_backends,INTERFACE_INCLUDE_DIRECTORIES>
    $<TARGET_PROPERTY:akscan_codegen,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${name} PRIVATE akscan_tuner PkgConfig::AkscanSQLite PkgConfig::CMocka)
  string(REGEX REPLACE "_test$" "" subject ${name})
  akscan_test(unit_${subject} COMMAND ${name})
endforeach()
