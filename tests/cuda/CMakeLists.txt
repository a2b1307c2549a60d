# The CUDA path without a GPU: compiled by the real NVRTC, and run on the simulator.
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  akscan_skip(cuda "no CUDA 13 toolkit")
  return()
endif()

set(toolkit CUDA_HOME=${CUDAToolkit_BIN_DIR}/..)
set(simulator LD_LIBRARY_PATH=$<TARGET_FILE_DIR:ptxsim> ${toolkit})
# Runs that differ only in their schedule compile each kernel once.
set(cache AK_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernels)

add_executable(cuda_declarations_test declarations_test.c)
target_include_directories(cuda_declarations_test PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(cuda_declarations_test PRIVATE CUDA::toolkit ${CMAKE_DL_LIBS})
find_file(AKSCAN_CUDA_STUB stubs/libcuda.so REQUIRED
          HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_BIN_DIR}/../lib64)
akscan_test(cuda_declarations COMMAND cuda_declarations_test ${AKSCAN_CUDA_STUB})

add_executable(cuda_driver_test driver_test.c)
target_link_libraries(cuda_driver_test PRIVATE akscan ptxsim PkgConfig::CMocka Threads::Threads)
akscan_test(cuda_driver COMMAND cuda_driver_test ENV ${toolkit} ${cache})
