# Installation and packages. What is installed holds no absolute path of its own, and can be moved.
option(AKSCAN_INSTALL "Add the rules that install akscan" ${PROJECT_IS_TOP_LEVEL})
if(NOT AKSCAN_INSTALL)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/akscan)

install(TARGETS akscan akscan_static EXPORT akscanTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT akscanTargets NAMESPACE akscan:: DESTINATION ${package_folder})
install(FILES core/include/akscan.h TYPE INCLUDE)
install(TARGETS aktune)
install(FILES ${PROJECT_BINARY_DIR}/aktune.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
install(FILES tuner/cli/completion.bash RENAME aktune
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES LICENSE TYPE DOC)

if(TARGET akscan_mpi)
  set_target_properties(akscan_mpi PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS akscan_mpi EXPORT akscanMpiTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT akscanMpiTargets NAMESPACE akscan:: DESTINATION ${package_folder})
endif()

write_basic_package_version_file(akscanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES core/cmake/akscanConfig.cmake ${PROJECT_BINARY_DIR}/akscanConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_private ${AkscanLua_STATIC_LDFLAGS} ${AkscanSQLite_STATIC_LDFLAGS}
               ${AkscanJansson_STATIC_LDFLAGS} ${AkscanXxHash_STATIC_LDFLAGS})
list(JOIN pc_private " " pc_private)
configure_file(core/cmake/akscan.pc.in akscan.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/akscan.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The akscan project")
  set(CPACK_PACKAGE_VENDOR "The akscan project")
  set(CPACK_PACKAGE_DESCRIPTION "The library libakscan, its header, and the tuner aktune.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ ^${PROJECT_BINARY_DIR}/)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
