file(GLOB cc_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(akscan_backends PRIVATE ${cc_sources})
target_link_libraries(akscan_backends PRIVATE ${CMAKE_DL_LIBS})
