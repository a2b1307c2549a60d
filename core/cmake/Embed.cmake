# akscan_embed(TARGET SYMBOL BASE FILE...) compiles the files into TARGET as
#     const char *const SYMBOL[] = {name, text, name, text, ..., NULL};
# where a name is the file's path below BASE. This file is also the script that writes that source.
if(CMAKE_SCRIPT_MODE_FILE)
  set(texts "")
  set(rows "")
  set(index 0)
  foreach(path IN LISTS FILES)
    file(RELATIVE_PATH name "${BASE}" "${path}")
    file(READ "${path}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND texts "static const unsigned char text${index}[] = {${bytes}0};\n")
    string(APPEND rows "    \"${name}\", (const char *)text${index},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  file(WRITE "${OUTPUT}" "${texts}const char *const ${SYMBOL}[] = {\n${rows}    0};\n")
  return()
endif()

function(akscan_embed target symbol base)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} -DBASE=${base} "-DFILES=${ARGN}"
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${symbol}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
