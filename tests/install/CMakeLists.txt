# What dependants see: the API as released, and akscan as installed or fetched.
akscan_test(api_snapshot COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_api.py
            ENV CC=${CMAKE_C_COMPILER} NM=${CMAKE_NM} LIBRARY=$<TARGET_FILE:akscan>)

# Each of these builds a copy of the sources anew.
akscan_test(install_rebuild COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_rebuild.py
            ENV CMAKE=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR})
find_program(AKSCAN_SHLIBDEPS dpkg-shlibdeps)
if(NOT AKSCAN_SHLIBDEPS)
  akscan_skip(install_deb "no dpkg-shlibdeps; on Debian, install dpkg-dev")
endif()
foreach(way Installed Fetched)
  string(TOLOWER install_${way} name)
  akscan_test(${name} COMMAND ${AKSCAN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py ${way}
              ENV CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR}
                  WITH_DEB=$<BOOL:${AKSCAN_SHLIBDEPS}> WITH_MPI=$<TARGET_EXISTS:akscan_mpi>)
endforeach()
