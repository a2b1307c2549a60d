# The contract, tested through the public API alone. One executable serves every device.
file(GLOB kit CONFIGURE_DEPENDS kit/*.c)
add_library(conformance_kit OBJECT ${kit})
target_include_directories(conformance_kit PUBLIC kit)
target_link_libraries(conformance_kit PUBLIC akscan PkgConfig::CMocka m)
# These touch only the tests' own copies of arrays, and under a sanitizer would take most of the time.
list(FILTER kit INCLUDE REGEX "/(arrays|element|float_[a-z]*|oracle|samples|sort_oracle)\\.c$")
set_source_files_properties(${kit} PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

file(GLOB suites CONFIGURE_DEPENDS suites/*.c)
add_executable(conformance main.c ${suites})
target_link_libraries(conformance PRIVATE conformance_kit)

akscan_test(conformance_host COMMAND conformance host --no-source --thorough --calls 400)
foreach(suite algorithms cases values rounding floats vectors refusals plans operations groups grouped sort
        texts fused property)
  akscan_test(conformance_opencl_${suite} COMMAND conformance opencl:0 ${suite})
endforeach()

akscan_test(conformance_of_nothing
            COMMAND sh -c "\"$0\" host algorithms --only 'no_such*'; echo status $?" $<TARGET_FILE:conformance>)
set_tests_properties(conformance_of_nothing PROPERTIES
                     PASS_REGULAR_EXPRESSION "no test of algorithms matches no_such.*status 1")

# Source text on host arrays: by the C compiler with no OpenCL, and by OpenCL with no compiler.
set(no_opencl OCL_ICD_VENDORS=/nonexistent)
set(text_suites plans operations refusals texts)
akscan_test(conformance_host_source COMMAND conformance host --forked ${text_suites} property ENV ${no_opencl})
akscan_test(conformance_host_source_opencl COMMAND conformance host ${text_suites} ENV CC=/nonexistent)
akscan_test(conformance_cc_simd COMMAND conformance cc:0 functions ENV ${no_opencl})
akscan_test(conformance_cc_bands COMMAND conformance cc:0 bands fused ENV ${no_opencl})
akscan_test(conformance_cc COMMAND conformance cc:0 algorithms rounding floats vectors groups grouped sort
            ENV ${no_opencl})
akscan_test(conformance_cc_sse2 COMMAND conformance cc:0 property ENV AK_ISA=baseline)
find_program(AKSCAN_CLANG clang)
if(AKSCAN_CLANG)
  akscan_test(conformance_cc_clang COMMAND conformance cc:0 functions texts operations property --seed 500
              ENV CC=${AKSCAN_CLANG})
else()
  akscan_skip(conformance_cc_clang "clang is not installed")
endif()

akscan_test(conformance_host_huge COMMAND conformance host huge)
akscan_test(conformance_opencl_huge COMMAND conformance opencl:0 huge)
set_tests_properties(conformance_host_huge conformance_opencl_huge PROPERTIES RUN_SERIAL ON)
akscan_test(conformance_opencl_thorough COMMAND conformance opencl:0 plans vectors --thorough)

foreach(shim oclgrind_shim gpu_shim)
  add_library(${shim} MODULE ${shim}.c)
  target_include_directories(${shim} SYSTEM PRIVATE ${AKSCAN_OPENCL_HEADERS})
  target_link_libraries(${shim} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

# The kernels for OpenCL GPUs, on a runtime for CPUs that has real sub-groups. .ci/install fetches it.
find_file(AKSCAN_INTEL_OPENCL intel-ocl-cpu.icd HINTS ENV AKSCAN_TOOLS PATH_SUFFIXES etc/OpenCL/vendors)
if(AKSCAN_INTEL_OPENCL)
  cmake_path(GET AKSCAN_INTEL_OPENCL PARENT_PATH vendors)
  set(pose OCL_ICD_VENDORS=${vendors} LD_PRELOAD=$<TARGET_FILE:gpu_shim>:libOpenCL.so.1)
  akscan_test(conformance_sub_groups_8 COMMAND conformance opencl:0 --small --lanes 8 algorithms fused property
              ENV ${pose} SUB_GROUP_WIDTH=8)
  akscan_test(conformance_sub_groups_32 COMMAND conformance opencl:0 --lanes 32 algorithms operations --only "a*"
              ENV ${pose} SUB_GROUP_WIDTH=32)
else()
  akscan_skip(conformance_sub_groups "no intel-opencl-rt; set AKSCAN_TOOLS to a conda prefix that has it")
endif()

# Oclgrind finds races and stray accesses that still give right results. It exits with 0 even then,
# so anything that it writes fails the test.
find_program(AKSCAN_OCLGRIND oclgrind)
if(AKSCAN_OCLGRIND)
  set(under ${CMAKE_CURRENT_SOURCE_DIR}/under_oclgrind $<TARGET_FILE:oclgrind_shim>)
  set(run $<TARGET_FILE:conformance> opencl:0 --small)
  akscan_test(conformance_oclgrind_cases COMMAND ${under} ${run} cases)
  # The block scans are the same on a GPU, which has no streaming stores.
  akscan_test(conformance_oclgrind COMMAND ${under} ${run}
              algorithms vectors operations groups grouped property --calls 12 --skip "every_block_scan*")
  akscan_test(conformance_oclgrind_gpu COMMAND ${under}:$<TARGET_FILE:gpu_shim> ${run}
              algorithms grouped property --calls 12 --seed 1000 --skip "*streamed*")
  akscan_test(conformance_oclgrind_sort COMMAND ${under} ${run} sort --only "slices_*")
  set_tests_properties(conformance_oclgrind_gpu PROPERTIES COST 2 TIMEOUT 1200)
else()
  akscan_skip(conformance_oclgrind "Oclgrind is not installed")
endif()
