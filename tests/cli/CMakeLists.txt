# Each test_NAME.py is the test cli_NAME.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM stem)
  string(REGEX REPLACE "^test_" "cli_" name ${stem})
  akscan_test(${name} COMMAND ${AKSCAN_PYTHON} ${script}
              ENV AKTUNE=$<TARGET_FILE:aktune> MAN_PAGE=${PROJECT_BINARY_DIR}/aktune.1)
endforeach()
