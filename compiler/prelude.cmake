# Writes the files of specs/prelude as C data, so that the compiler needs no file to find them.
# Included, this adds the build step to kiln_compiler; the step then runs it as a script.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(prelude_folder ${PROJECT_SOURCE_DIR}/specs/prelude)
  set(prelude_source ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.c)
  file(GLOB prelude_files CONFIGURE_DEPENDS ${prelude_folder}/*.yaml)
  add_custom_command(
    OUTPUT ${prelude_source}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${prelude_folder} -DOUTPUT=${prelude_source}
            -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${prelude_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the prelude"
    VERBATIM)
  target_sources(kiln_compiler PRIVATE ${prelude_source})
  return()
endif()

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*.yaml)
string(REPEAT "." 48 line)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} digits HEX)
  file(SIZE ${FOLDER}/${name} size)
  string(REGEX REPLACE "(${line})" "\\1\"\n\"" digits "${digits}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" escapes "${digits}")
  string(APPEND rows "{\"prelude/${name}\", {\n\"${escapes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "// Made by prelude.cmake.\n#include \"check/common/prelude.h\"\n\n"
                     "const PreludeFile prelude_files[] = {\n${rows}{0}};\n")
