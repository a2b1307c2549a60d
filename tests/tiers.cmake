# Patterns for the names of the tests that take long. `./quickstart quick` runs all the others,
# `./quickstart test` adds the medium ones, and .ci/run the slow ones too.
set(medium_tests
    "conformance_opencl_(algorithms|property|rounding|values)" "conformance_(host|host_source_opencl|cc)"
    conformance_oclgrind_cases
    conformance_cuda_random "cuda_(compile|settings)" "cli_(scan|check)"
    "tuner_(faults|tune|variants_.*)" "docs_(aktune|tuning|cuda)" faults_threads_opencl
    "host_conformance_.*" "host_emulated_.*" "faults_(memory|surroundings)_opencl")
set(slow_tests
    ".*_huge" ".*_thorough" "cli_slow_.*" "faults_endurance_.*" "install_(installed|fetched)"
    conformance_oclgrind "conformance_oclgrind_(gpu|sort)" conformance_opencl_sort
    docs_variants faults_allocation_opencl
    mpi_opencl_and_host "conformance_sub_groups_.*" cuda_bundle cuda_counts
    # These repeat a medium test under another scheduler, compiler or instruction set.
    "conformance_cuda_(in_order|reversed|starving)" conformance_cc_clang host_emulated_conformance)
