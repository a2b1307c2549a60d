# akscan_mpi: built where there is an MPI, and on the public API alone.
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  return()
endif()

add_library(akscan_mpi SHARED scan.c doubling.c floats.c spread.c verdict.c)
add_library(akscan::mpi ALIAS akscan_mpi)
target_include_directories(akscan_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(akscan_mpi PUBLIC akscan MPI::MPI_C)
set_target_properties(akscan_mpi PROPERTIES EXPORT_NAME mpi
                      PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/include/akscan_mpi.h
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
