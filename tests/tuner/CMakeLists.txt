foreach(subject search padding)
  add_executable(${subject}_test ${subject}_test.c)
  target_link_libraries(${subject}_test PRIVATE akscan_tuner PkgConfig::CMocka)
  akscan_test(tuner_${subject} COMMAND ${subject}_test)
endforeach()
target_compile_definitions(search_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_executable(recorded_program recorded_program.c)
target_link_libraries(recorded_program PRIVATE akscan)

foreach(subject tune faults workload database)
  akscan_test(tuner_${subject}
    COMMAND ${AKSCAN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
    ENV AKTUNE=$<TARGET_FILE:aktune> RECORDED_PROGRAM=$<TARGET_FILE:recorded_program>
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()
