# The library under strain: failing allocations, many threads, many problems, a foreign locale.
add_library(faults_spy OBJECT spy.c spy_opencl.c)
target_include_directories(faults_spy SYSTEM PRIVATE ${AKSCAN_OPENCL_HEADERS})
target_link_libraries(faults_spy PUBLIC akscan_tooling PkgConfig::CMocka PkgConfig::AkscanLua
                                        PkgConfig::AkscanSQLite)
foreach(function malloc calloc realloc strdup posix_memalign open_memstream pthread_create
                 lua_pcallk sqlite3_open_v2 sqlite3_step dlsym)
  target_link_options(faults_spy INTERFACE LINKER:--wrap=${function})
endforeach()

foreach(name allocation endurance locale memory threads warm_call)
  add_executable(${name}_test ${name}_test.c counting.c)
  target_link_libraries(${name}_test PRIVATE faults_spy)
endforeach()

foreach(device host opencl)
  foreach(name allocation endurance memory threads warm_call)
    akscan_test(faults_${name}_${device} COMMAND ${name}_test ${device})
  endforeach()
endforeach()

foreach(name fork host_calls)
  add_executable(${name}_test ${name}_test.c counting.c)
  target_link_libraries(${name}_test PRIVATE akscan PkgConfig::CMocka PkgConfig::AkscanSQLite Threads::Threads)
endforeach()
akscan_test(faults_fork_host COMMAND fork_test host ${PROJECT_SOURCE_DIR}/tests/tuner/fixtures/database-1.db)
akscan_test(faults_fork_opencl COMMAND fork_test opencl)
akscan_test(faults_host_calls COMMAND host_calls_test)

add_executable(exit_test exit_test.c)
target_link_libraries(exit_test PRIVATE akscan)
akscan_test(faults_exit COMMAND exit_test ENV POCL_KERNEL_CACHE=0)

set(surroundings ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/surroundings_test.py)
set(library LIBRARY=$<TARGET_FILE:akscan>)
akscan_test(faults_surroundings COMMAND ${surroundings} Loader Rounding Environment ENV ${library})
akscan_test(faults_surroundings_opencl COMMAND ${surroundings} OpenCL ENV ${library})
execute_process(COMMAND gdb -nx -batch -ex run true RESULT_VARIABLE gdb_fails OUTPUT_QUIET ERROR_QUIET)
if(NOT gdb_fails)
  akscan_test(faults_debugger COMMAND ${surroundings} Debugger ENV ${library})
else()
  akscan_skip(faults_debugger "gdb is not installed, or may not trace programs here")
endif()

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  foreach(name buffers queues)
    add_executable(${name}_test ${name}_test.c counting.c)
    target_link_libraries(${name}_test PRIVATE akscan PkgConfig::CMocka OpenCL::OpenCL Threads::Threads)
  endforeach()
  akscan_test(faults_buffers COMMAND buffers_test)
  akscan_test(faults_queues COMMAND queues_test
              ENV "POCL_DEVICES=pthread pthread" AK_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernels)
else()
  foreach(name buffers queues)
    akscan_skip(faults_${name} "no OpenCL library to link to; on Debian, install ocl-icd-opencl-dev")
  endforeach()
endif()

find_program(AKSCAN_LOCALEDEF localedef)
if(AKSCAN_LOCALEDEF AND EXISTS /usr/share/i18n/locales/de_DE)
  add_custom_command(OUTPUT de_DE/LC_NUMERIC VERBATIM
                     COMMAND ${AKSCAN_LOCALEDEF} -i de_DE -f ISO-8859-1 ./de_DE)
  target_sources(locale_test PRIVATE de_DE/LC_NUMERIC)
  akscan_test(faults_locale COMMAND locale_test opencl
              ENV LOCPATH=${CMAKE_CURRENT_BINARY_DIR} AK_VARIANTS=${CMAKE_CURRENT_SOURCE_DIR}/variants)
else()
  akscan_skip(faults_locale "no sources of locales; on Debian, install locales")
endif()
