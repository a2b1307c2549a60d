option(AKSCAN_REQUIRE_ALL "Fail, rather than skip a test, if an optional tool is missing" OFF)

pkg_check_modules(CMocka REQUIRED IMPORTED_TARGET cmocka)

# A pyenv or conda python3 may come before the system's and lack NumPy.
if(NOT AKSCAN_PYTHON)
  foreach(candidate python3 /usr/bin/python3)
    find_program(python_${candidate} ${candidate} NO_CACHE)
    execute_process(COMMAND ${python_${candidate}} -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
      set(AKSCAN_PYTHON ${python_${candidate}} CACHE FILEPATH "A Python 3 with NumPy")
      break()
    endif()
  endforeach()
endif()
if(NOT AKSCAN_PYTHON)
  message(FATAL_ERROR "The tests need a python3 with NumPy; -DAKSCAN_TESTS=OFF leaves them out")
endif()

# The library needs only OpenCL's headers, but many tests need a platform.
execute_process(RESULT_VARIABLE AKSCAN_LACKS_OPENCL ERROR_QUIET COMMAND ${AKSCAN_PYTHON} -c
  "import ctypes as c; n = c.c_uint(); c.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, c.byref(n)); exit(not n)")

# akscan_test(NAME COMMAND argument... [ENV KEY=VALUE...]): a test that sees none of the user's tuning.
function(akscan_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENV")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set(environment AK_TUNEDB= AK_CACHE= AK_DEVICE= AK_VARIANTS= AK_RECORD= PYTHONDONTWRITEBYTECODE=1
                  POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache ${test_ENV})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tiers.cmake) # Here, since the benchmarks call from outside this folder.
  foreach(tier medium slow)
    list(JOIN ${tier}_tests "|" pattern)
    if(name MATCHES "^(${pattern})$")
      set_tests_properties(${name} PROPERTIES LABELS ${tier})
    endif()
  endforeach()
  if(NOT AKSCAN_REQUIRE_ALL)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  if(AKSCAN_LACKS_OPENCL) # A test that needs one stops with the library's own words for its absence.
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no OpenCL (ICD loader|platform is)")
  endif()
endfunction()

# akscan_skip(NAME REASON): a test that cannot run here, and says so.
function(akscan_skip name reason)
  if(AKSCAN_REQUIRE_ALL)
    message(FATAL_ERROR "${name} cannot run: ${reason}")
  endif()
  message(STATUS "Skipping ${name}: ${reason}")
  akscan_test(${name} COMMAND sh -c "echo \"$0\" && exit 77" "${reason}")
endfunction()

if(AKSCAN_LACKS_OPENCL)
  akscan_skip(opencl "no OpenCL platform, so each test that needs one is skipped; install pocl-opencl-icd")
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  if(NOT folder MATCHES "/bench$")
    add_subdirectory(${folder})
  endif()
endforeach()
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples examples)
