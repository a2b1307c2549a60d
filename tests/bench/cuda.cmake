# The GPU benchmark, and the bundle that takes it and aktune to a machine with a GPU.
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA 13 toolkit: akbench_cuda and gpu_bundle are left out")
  return()
endif()

set(AKSCAN_CUB_ARCHITECTURE sm_90 CACHE STRING "The GPU that the benchmark's CUB is built for")
set(bundle ${PROJECT_BINARY_DIR}/gpu-bundle)

add_custom_command(
  OUTPUT cub_peer.o
  COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -O3 -std=c++17
          -arch=${AKSCAN_CUB_ARCHITECTURE} -Xcompiler -fPIC
          -c ${CMAKE_CURRENT_LIST_DIR}/cuda/cub_peer.cu -o cub_peer.o
  DEPENDS cuda/cub_peer.cu cuda/cub_peer.hpp VERBATIM)

# The archives come first and whole, so that the shared forms which follow are not needed.
add_library(akscan_portable INTERFACE)
target_link_options(akscan_portable INTERFACE -s LINKER:--as-needed)
foreach(package Lua SQLite Jansson XxHash)
  list(GET Akscan${package}_LIBRARIES 0 name)
  find_library(AKSCAN_${package}_ARCHIVE lib${name}.a HINTS ${Akscan${package}_LIBDIR} REQUIRED)
  target_link_options(akscan_portable INTERFACE
                      "LINKER:--whole-archive,${AKSCAN_${package}_ARCHIVE},--no-whole-archive")
endforeach()

add_executable(aktune_portable ${PROJECT_SOURCE_DIR}/tuner/cli/main.c)
target_link_libraries(aktune_portable PRIVATE akscan_portable akscan_tuner)

add_executable(akbench_cuda cuda/bridge.c cuda/main.cpp cuda/rows.cpp cuda/track.cpp race.cpp cub_peer.o)
set_target_properties(akbench_cuda PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(akbench_cuda PRIVATE -Wall -Wextra -Wshadow)
target_include_directories(akbench_cuda PRIVATE ${PROJECT_SOURCE_DIR}/tuner ${PROJECT_SOURCE_DIR}/core)
target_link_options(akbench_cuda PRIVATE -static-libstdc++ -static-libgcc)
target_link_libraries(akbench_cuda PRIVATE akscan_portable akscan_tuner CUDA::cudart_static)

set_target_properties(aktune_portable PROPERTIES OUTPUT_NAME aktune)
set_target_properties(aktune_portable akbench_cuda PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${bundle})
configure_file(cuda/run ${bundle}/run COPYONLY)
configure_file(cuda/frameworks.py ${bundle}/frameworks.py COPYONLY)
add_custom_target(gpu_bundle DEPENDS aktune_portable akbench_cuda)

if(TARGET ptxsim)
  akscan_test(cuda_bundle
              COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/cuda/rehearsal_test.py ${bundle}
              ENV LD_LIBRARY_PATH=$<TARGET_FILE_DIR:ptxsim> CUDA_HOME=${CUDAToolkit_BIN_DIR}/..)
  akscan_test(cuda_counts COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/cuda/counts.py $<TARGET_FILE:aktune> sum/f32
              ENV CUDA_HOME=${CUDAToolkit_BIN_DIR}/.. "PATH=$ENV{PATH}:$ENV{AKSCAN_TOOLS}/bin")
endif()
