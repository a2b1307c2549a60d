find_program(AKSCAN_CLANG clang)
if(AKSCAN_CLANG)
  akscan_test(opencl_compile COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/compile_test.py
              ENV AKTUNE=$<TARGET_FILE:aktune> CLANG=${AKSCAN_CLANG} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
else()
  akscan_skip(opencl_compile "no clang")
endif()
