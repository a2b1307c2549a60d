file(GLOB sources CONFIGURE_DEPENDS *.c cc/*.c cuda/*.c opencl/*.c)
add_library(akscan_backends OBJECT ${sources})
target_include_directories(akscan_backends PUBLIC include PRIVATE .)
# Only the headers are needed to build: the ICD loader is opened at run time.
target_include_directories(akscan_backends SYSTEM PRIVATE ${AKSCAN_OPENCL_HEADERS})
target_link_libraries(akscan_backends PUBLIC akscan_failure
                      PRIVATE PkgConfig::AkscanJansson PkgConfig::AkscanXxHash Threads::Threads ${CMAKE_DL_LIBS})

include(host/sources.cmake)
