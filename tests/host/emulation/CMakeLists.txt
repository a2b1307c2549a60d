# The library once more, with its AVX-512 kernels compiled for AVX2, so that they are tested on
# processors that cannot run them. Tests preload it in place of the real one.
find_path(AKSCAN_SIMDE simde/x86/avx512.h)
file(STRINGS /proc/cpuinfo has_avx2 REGEX "^flags.* fma .* avx2" LIMIT_COUNT 1)
if(NOT AKSCAN_SIMDE OR NOT has_avx2)
  akscan_skip(host_emulated "it needs AVX2 and SIMDe; on Debian, install libsimde-dev")
  return()
endif()

set(backends ${PROJECT_SOURCE_DIR}/backends)
get_target_property(kernels akscan_backends SOURCES)
list(FILTER kernels INCLUDE REGEX "_avx512\\.c$")
# Optimised, they would take five times as long to compile. The real build has heard their warnings.
set_source_files_properties(${kernels} PROPERTIES GENERATED ON COMPILE_OPTIONS
                            "-Og;-g0;-w;-Wno-psabi;-mavx2;-mf16c;-mfma;-fno-strict-aliasing")
set_source_files_properties(${backends}/host/isa.c PROPERTIES COMPILE_OPTIONS
                            "-DHAS_AVX2;-DHAS_AVX512;-D__builtin_cpu_supports(feature)=1")

add_library(akscan_emulated SHARED ${kernels} ${backends}/host/isa.c)
add_dependencies(akscan_emulated akscan_backends)
target_include_directories(akscan_emulated PRIVATE . ${backends} ${backends}/include ${AKSCAN_SIMDE})
get_target_property(libraries akscan LINK_LIBRARIES)
target_link_libraries(akscan_emulated PRIVATE akscan_core akscan_codegen akscan_tunedb akscan_failure ${libraries}
                      "$<FILTER:$<TARGET_OBJECTS:akscan_backends>,EXCLUDE,(_avx512|/isa)\\.c\\.o$>")

foreach(name IN LISTS tests_for_each_isa)
  akscan_test(host_emulated_${name} COMMAND ${command_for_${name}}
              ENV AK_ISA=avx512 LD_PRELOAD=$<TARGET_FILE:akscan_emulated>)
endforeach()
