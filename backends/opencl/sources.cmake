# Only the headers are needed to build: the ICD loader is opened at run time.
target_include_directories(akscan_backends SYSTEM PRIVATE ${AKSCAN_OPENCL_HEADERS})
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(akscan_backends PRIVATE ${sources})
