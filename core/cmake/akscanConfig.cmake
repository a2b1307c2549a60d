# find_package(akscan) gives akscan::akscan and akscan::akscan_static; COMPONENTS mpi, akscan::mpi.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/akscanTargets.cmake")

if("mpi" IN_LIST akscan_FIND_COMPONENTS AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/akscanMpiTargets.cmake")
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/akscanMpiTargets.cmake")
    set(akscan_mpi_FOUND TRUE)
  endif()
endif()

foreach(_akscan_component IN LISTS akscan_FIND_COMPONENTS)
  if(akscan_FIND_REQUIRED_${_akscan_component} AND NOT akscan_${_akscan_component}_FOUND)
    set(akscan_FOUND FALSE)
    string(CONCAT akscan_NOT_FOUND_MESSAGE "akscan lacks the component ${_akscan_component}. Its only "
           "one is mpi, which needs an MPI for C both here and where akscan was built.")
  endif()
endforeach()
