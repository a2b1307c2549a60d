if(NOT TARGET akscan_mpi)
  akscan_skip(mpi "no MPI; on Debian, install mpich and libmpich-dev")
  return()
endif()

add_executable(mpi_test mpi_test.c)
target_link_libraries(mpi_test PRIVATE conformance_kit akscan_mpi ${CMAKE_DL_LIBS})
set_target_properties(mpi_test PROPERTIES ENABLE_EXPORTS ON)
add_executable(example_mpi_scan ${PROJECT_SOURCE_DIR}/docs/examples/mpi_scan.c)
target_link_libraries(example_mpi_scan PRIVATE akscan_mpi)

# Keep the ranks on this machine's loopback, and allow more of them than there are cores.
find_package(MPI REQUIRED COMPONENTS C)
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
if(launcher MATCHES "HYDRA")
  set(launch ${MPIEXEC_EXECUTABLE} -launcher fork -hosts 127.0.0.1 -iface lo -n)
else()
  set(launch ${MPIEXEC_EXECUTABLE} --oversubscribe --mca btl self,vader -n)
endif()
set(environment UCX_TLS=self,sm OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

foreach(ranks 1 3 4)
  akscan_test(mpi_host_${ranks} COMMAND ${launch} ${ranks} $<TARGET_FILE:mpi_test> ${ranks} host
              ENV ${environment})
endforeach()
# With these, MPICH would call an operator on a thread of its own.
akscan_test(mpi_progress_thread COMMAND ${launch} 3 $<TARGET_FILE:mpi_test> 3 host
            ENV ${environment} MPIR_CVAR_ASYNC_PROGRESS=1 MPIR_CVAR_EXSCAN_INTRA_ALGORITHM=nb)
akscan_test(mpi_opencl_and_host COMMAND ${launch} 3 $<TARGET_FILE:mpi_test> 3 host opencl:0
            ENV ${environment})
akscan_test(example_mpi_scan COMMAND ${launch} 3 $<TARGET_FILE:example_mpi_scan> host
            ENV ${environment})
