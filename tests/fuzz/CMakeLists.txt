# Fuzzing of our own parsers, by libFuzzer. As tests they run on the same mutations every time;
# README.md says how to search by coverage.
file(GLOB clang_libraries /usr/lib/clang/*/lib/linux)
find_library(AKSCAN_FUZZER_LIBRARY clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} HINTS ${clang_libraries})
if(NOT AKSCAN_FUZZER_LIBRARY)
  akscan_skip(fuzz "no libFuzzer; on Debian, install libclang-rt-dev")
  return()
endif()

function(akscan_fuzz name runs)
  add_executable(fuzz_${name} ${name}.c input.c)
  target_link_libraries(fuzz_${name} PRIVATE akscan_tuner ${AKSCAN_FUZZER_LIBRARY} stdc++ m)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  list(JOIN seeds "," seeds)
  akscan_test(fuzz_${name} COMMAND fuzz_${name} -runs=${runs} -seed=1 -seed_inputs=${seeds}
              -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict -detect_leaks=0 -close_fd_mask=2 -verbosity=0)
  set_tests_properties(fuzz_${name} PROPERTIES FAIL_REGULAR_EXPRESSION "accepted: 1?[0-9] inputs")
endfunction()

akscan_fuzz(npy 20000)
akscan_fuzz(words 20000)
akscan_fuzz(algorithm 2000)
akscan_fuzz(import 2000)

target_include_directories(fuzz_algorithm PRIVATE ${PROJECT_SOURCE_DIR}/core
  $<TARGET_PROPERTY:akscan_backends,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:akscan_codegen,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(fuzz_import PRIVATE ${PROJECT_SOURCE_DIR}/tunedb)
target_link_libraries(fuzz_import PRIVATE PkgConfig::AkscanSQLite)

# No target runs a kernel, and with instruments the host's take very long to compile.
if(CMAKE_C_FLAGS MATCHES fuzzer)
  target_compile_options(akscan_backends PRIVATE -fno-sanitize=all)
endif()
