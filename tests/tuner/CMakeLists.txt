add_executable(search_test search_test.c)
target_link_libraries(search_test PRIVATE akscan_tuner PkgConfig::CMocka)
target_compile_definitions(search_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
akscan_test(tuner_search COMMAND search_test)

add_executable(recorded_program recorded_program.c)
target_link_libraries(recorded_program PRIVATE akscan)

foreach(subject tune faults workload database)
  akscan_test(tuner_${subject}
    COMMAND ${AKSCAN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
    ENV AKTUNE=$<TARGET_FILE:aktune> RECORDED_PROGRAM=$<TARGET_FILE:recorded_program>
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()
