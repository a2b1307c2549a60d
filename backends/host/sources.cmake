# The host backend, and the kernels that templates/host generates for it.
file(GLOB host_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c
     ${CMAKE_CURRENT_LIST_DIR}/partitioned/*.c ${CMAKE_CURRENT_LIST_DIR}/partitioned/*/*.c
     ${CMAKE_CURRENT_LIST_DIR}/sort/*.c)
target_sources(akscan_backends PRIVATE ${host_sources})
target_link_libraries(akscan_backends PRIVATE m)

set(host_templates ${PROJECT_SOURCE_DIR}/templates)
set(depfile_writer ${PROJECT_SOURCE_DIR}/core/cmake/depfile.lua)

# akscan_host_kernels(PART ISA FLAG...) adds one generated file. It is optimised in every build
# type: unoptimised, vector code is huge and says nothing to a debugger.
function(akscan_host_kernels part isa)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/host_${part}_${isa}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${AKSCAN_LUA} ${depfile_writer} ${host_templates}/host/generate.lua ${part} ${isa} ${output}
    DEPENDS ${depfile_writer}
    DEPFILE ${output}.d
    COMMENT "Generating the host's ${part} for ${isa}"
    VERBATIM)
  target_sources(akscan_backends PRIVATE ${output})
  set_property(SOURCE ${output} PROPERTY COMPILE_OPTIONS
               -O2 -g1 -fno-strict-aliasing -fno-math-errno ${ARGN})
  if(isa STREQUAL sse2 AND AKSCAN_AVX2 AND CMAKE_C_FLAGS MATCHES "-fsanitize=address")
    # Only old processors run these. To check them, build with -DAKSCAN_AVX2=OFF.
    set_property(SOURCE ${output} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
  elseif(part STREQUAL spans AND CMAKE_C_FLAGS MATCHES "-fsanitize=address")
    # These checks would make it four times as long to compile. Every access is still checked.
    set_property(SOURCE ${output} APPEND PROPERTY COMPILE_OPTIONS
                 -fno-sanitize-address-use-after-scope -fno-sanitize=null,object-size,pointer-overflow)
  endif()
  if(part STREQUAL spans)
    set_property(TARGET akscan_backends APPEND PROPERTY AKSCAN_HOST_ISAS ${isa})
  endif()
endfunction()

set(narrowest baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(narrowest sse2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(narrowest neon)
endif()
set(vectorise -ftree-vectorize -fno-trapping-math)
akscan_host_kernels(serial baseline)
akscan_host_kernels(spans ${narrowest})
akscan_host_kernels(moves ${narrowest} ${vectorise})
akscan_host_kernels(sort ${narrowest} ${vectorise})
if(narrowest STREQUAL sse2 AND AKSCAN_AVX2)
  akscan_host_kernels(spans avx2 -mavx2 -mf16c -mfma)
  akscan_host_kernels(moves avx2 -mavx2 -mf16c ${vectorise})
  akscan_host_kernels(sort avx2 -mavx2 ${vectorise})
  set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/isa.c APPEND PROPERTY COMPILE_DEFINITIONS HAS_AVX2)
  if(AKSCAN_AVX512)
    akscan_host_kernels(spans avx512 -mavx512bw -mavx512dq -mavx512vl)
    akscan_host_kernels(sort avx512 -mavx512bw -mavx512dq -mavx512vl ${vectorise})
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/isa.c APPEND PROPERTY COMPILE_DEFINITIONS HAS_AVX512)
  endif()
endif()
