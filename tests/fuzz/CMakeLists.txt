# Fuzzing of our own parsers. Each target runs under mutate.c as a quick test, or with
# -DAKSCAN_LIBFUZZER=ON under Clang's libFuzzer; README.md says how.
option(AKSCAN_LIBFUZZER "Link the fuzz targets to libFuzzer" OFF)

function(akscan_fuzz name rounds)
  add_executable(fuzz_${name} ${name}.c input.c)
  target_link_libraries(fuzz_${name} PRIVATE akscan_tuner)
  if(AKSCAN_LIBFUZZER)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE mutate.c)
    file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
    akscan_test(fuzz_${name} COMMAND fuzz_${name} ${rounds} ${seeds})
  endif()
endfunction()

akscan_fuzz(npy 20000)
akscan_fuzz(words 20000)
akscan_fuzz(algorithm 5000)
akscan_fuzz(import 2000)

target_include_directories(fuzz_algorithm PRIVATE ${PROJECT_SOURCE_DIR}/core
  $<TARGET_PROPERTY:akscan_backends,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:akscan_codegen,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(fuzz_import PRIVATE ${PROJECT_SOURCE_DIR}/tunedb)
target_link_libraries(fuzz_import PRIVATE PkgConfig::AkscanSQLite)

# No target runs a kernel, and with instruments the host's take very long to compile.
if(AKSCAN_LIBFUZZER)
  target_compile_options(akscan_backends PRIVATE -fno-sanitize=all)
endif()
