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
target_compile_definitions(cuda_driver_test PRIVATE VARIANTS="${CMAKE_CURRENT_SOURCE_DIR}/variants")
akscan_test(cuda_driver COMMAND cuda_driver_test ENV ${toolkit} ${cache})

add_executable(cuda_settings_test settings_test.c)
target_link_libraries(cuda_settings_test PRIVATE akscan_tuner PkgConfig::CMocka)
akscan_test(cuda_settings COMMAND cuda_settings_test ENV ${simulator})

add_executable(cuda_counts counts.c)
target_link_libraries(cuda_counts PRIVATE akscan_tooling ptxsim)
set_target_properties(cuda_counts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
akscan_test(cuda_counts COMMAND cuda_counts ENV ${toolkit} ${cache})

akscan_test(faults_fork_cuda COMMAND fork_test cuda ENV ${simulator} ${cache})

akscan_test(cuda_absence ENV ${toolkit}
            COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/absence_test.py
                    $<TARGET_FILE:aktune> $<TARGET_FILE:ptxsim> ${AKSCAN_CUDA_STUB})

set(AKSCAN_CUDA_SAMPLES 7 CACHE STRING "Random settings that the cuda_compile test assembles")
akscan_test(cuda_compile ENV ${simulator}
            COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/compile_test.py
                    $<TARGET_FILE:aktune> ${CUDAToolkit_NVCC_EXECUTABLE} ${AKSCAN_CUDA_SAMPLES})

# The first run compiles; the others find its kernels in the cache.
akscan_test(conformance_cuda_random COMMAND conformance cuda:0 --small ENV ${simulator} ${cache})
set_tests_properties(conformance_cuda_random PROPERTIES FIXTURES_SETUP cuda_kernels)
foreach(scheduler in_order reversed starving)
  akscan_test(conformance_cuda_${scheduler} COMMAND conformance cuda:0 --small
              ENV ${simulator} ${cache} PTXSIM_SCHEDULER=${scheduler})
  set_tests_properties(conformance_cuda_${scheduler} PROPERTIES FIXTURES_REQUIRED cuda_kernels)
endforeach()
akscan_test(conformance_cuda_thorough COMMAND conformance cuda:0 --small --thorough algorithms plans
            --only "*_block_s*" ENV ${simulator} ${cache})
