foreach(subject search confirm)
  akscan_test(tuner_${subject} COMMAND ${AKSCAN_LUA} ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.lua)
endforeach()

add_executable(padding_test padding_test.c)
target_link_libraries(padding_test PRIVATE akscan_tuner PkgConfig::CMocka)
akscan_test(tuner_padding COMMAND padding_test)

add_executable(recorded_program recorded_program.c)
target_link_libraries(recorded_program PRIVATE akscan)

# tuner_script(NAME SUBJECT [KEY=VALUE...]) runs SUBJECT_test.py.
function(tuner_script name subject)
  akscan_test(tuner_${name}
    COMMAND ${AKSCAN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
    ENV AKTUNE=$<TARGET_FILE:aktune> RECORDED_PROGRAM=$<TARGET_FILE:recorded_program>
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli ${ARGN})
endfunction()

foreach(subject tune faults workload database choices limits)
  tuner_script(${subject} ${subject})
endforeach()
tuner_script(variants_opencl variants DEVICE=opencl:0)

if(NOT TARGET ptxsim)
  akscan_skip(tuner_cuda "no CUDA 13 toolkit")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
set(simulator LD_LIBRARY_PATH=$<TARGET_FILE_DIR:ptxsim> CUDA_HOME=${CUDAToolkit_BIN_DIR}/..)
tuner_script(cuda cuda ${simulator})
tuner_script(variants_cuda variants DEVICE=cuda:0 ${simulator})

add_executable(cold_buffers_test cold_buffers_test.c)
target_link_libraries(cold_buffers_test PRIVATE akscan_tuner PkgConfig::CMocka)
target_link_options(cold_buffers_test PRIVATE LINKER:--wrap=ak_plan_run,--wrap=workbench_copy)
akscan_test(tuner_cold_buffers COMMAND cold_buffers_test ENV ${simulator})
