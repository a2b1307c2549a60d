# Each example checks its own result, so running it is a test. tests/mpi runs mpi_scan.c.
function(add_example name)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE akscan::akscan m ${ARGN})
endfunction()

add_example(running_sum)
akscan_test(example_running_sum COMMAND example_running_sum)

foreach(name first_scan box_filter compaction csr_offsets group_by queue_length recurrence
             recurrent_cell sort stream_file)
  add_example(${name})
  foreach(device host opencl)
    set(files "")
    if(name STREQUAL box_filter)
      set(files ${CMAKE_CURRENT_SOURCE_DIR}/rings.pgm blurred_${device}.pgm)
    elseif(name STREQUAL stream_file)
      set(files $<TARGET_FILE:example_${name}> sums_${device}.bin)
    endif()
    akscan_test(example_${name}_${device} COMMAND example_${name} ${device} ${files})
  endforeach()
endforeach()

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_example(opencl_queue OpenCL::OpenCL)
  akscan_test(example_opencl_queue COMMAND example_opencl_queue)
else()
  akscan_skip(example_opencl_queue "no OpenCL headers; on Debian, install ocl-icd-opencl-dev")
endif()

# The tests have no GPU, so this one is linked to the simulator that stands in for the driver.
if(TARGET ptxsim)
  find_package(CUDAToolkit REQUIRED)
  add_example(cuda_stream ptxsim)
  akscan_test(example_cuda_stream COMMAND example_cuda_stream ENV CUDA_HOME=${CUDAToolkit_BIN_DIR}/..)
else()
  akscan_skip(example_cuda_stream "no CUDA 13 toolkit")
endif()
