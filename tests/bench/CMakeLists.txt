# The benchmark. Its peers are built at their best, for this machine.
enable_language(CXX)
include(cuda.cmake)
if(AKSCAN_BENCHMARKS STREQUAL gpu)
  return()
endif()

find_package(Boost REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)

add_executable(akbench main.cpp race.cpp bench.cpp yardstick.cpp scans.cpp rows_scan.cpp rows_everyday.cpp
                       rows_operations.cpp rows_overhead.cpp rows_cliffs.cpp rows_text.cpp rows_groups.cpp peers_host.cpp
                       peers_opencl.cpp rows_sort.cpp)
set_target_properties(akbench PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(akbench PRIVATE -O3 -march=native -fopenmp-simd -Wall -Wextra -Wshadow)
target_compile_definitions(akbench PRIVATE CL_TARGET_OPENCL_VERSION=120
                           SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}"
                           PYTHON="${AKSCAN_PYTHON}")
target_link_libraries(akbench PRIVATE akscan Boost::headers OpenCL::OpenCL TBB::tbb
                                      Threads::Threads)

add_executable(akbench_builds builds.cpp race.cpp)
set_target_properties(akbench_builds PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_include_directories(akbench_builds PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(akbench_builds PRIVATE ${CMAKE_DL_LIBS})

add_executable(akbench_ordinary ordinary.cpp bench.cpp race.cpp)
set_target_properties(akbench_ordinary PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_definitions(akbench_ordinary PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(akbench_ordinary PRIVATE akscan OpenCL::OpenCL)
