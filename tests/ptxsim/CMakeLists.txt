# A libcuda.so.1 that interprets PTX. It is for tests alone and is never installed.
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  akscan_skip(ptxsim "no CUDA 13 toolkit")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS
     finding.c settings.c driver/*.c instructions/*.c machine/*.c ptx/*.c)
add_library(ptxsim SHARED ${sources})
target_include_directories(ptxsim PUBLIC .)
target_include_directories(ptxsim SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(ptxsim PRIVATE -O3 -frounding-math -fno-semantic-interposition)
target_link_options(ptxsim PRIVATE
                    "LINKER:-Bsymbolic,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(ptxsim PRIVATE m Threads::Threads)
# A folder of its own keeps it from being found by a program that did not ask for it.
set_target_properties(ptxsim PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ptxsim)

add_executable(ptxsim_test planted/planted_test.c)
target_include_directories(ptxsim_test PRIVATE ${PROJECT_SOURCE_DIR}/backends/include)
target_link_libraries(ptxsim_test PRIVATE ptxsim akscan_tooling PkgConfig::CMocka)
akscan_test(ptxsim COMMAND ptxsim_test ${CMAKE_CURRENT_SOURCE_DIR}/planted/scan.cu
            ENV CUDA_HOME=${CUDAToolkit_BIN_DIR}/..)
