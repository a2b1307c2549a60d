foreach(name pool schedules)
  add_executable(host_${name}_test ${name}_test.c)
  target_link_libraries(host_${name}_test PRIVATE akscan PkgConfig::CMocka Threads::Threads m)
endforeach()
akscan_test(host_pool COMMAND host_pool_test)

get_target_property(isas akscan_backends AKSCAN_HOST_ISAS)
foreach(isa IN LISTS isas)
  akscan_test(host_schedules_${isa} COMMAND host_schedules_test ENV AK_ISA=${isa})
  akscan_test(host_conformance_${isa} COMMAND conformance host --no-source ENV AK_ISA=${isa})
  set_tests_properties(host_schedules_${isa} host_conformance_${isa} PROPERTIES
                       SKIP_REGULAR_EXPRESSION "AK_ISA=${isa} is not an instruction set of this")
endforeach()
