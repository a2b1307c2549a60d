target_sources(akscan_backends PRIVATE
  cuda/compiler.c cuda/device.c cuda/driver.c cuda/facts.c cuda/memory.c cuda/program.c
  cuda/streams.c)
target_link_libraries(akscan_backends PRIVATE ${CMAKE_DL_LIBS})
