# Kiln as other projects get it. Each function test_NAME of the two scripts is one test.
if(NOT KILN_INSTALL)
  return()
endif()

foreach(script IN ITEMS builds packages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script}.py)
  file(STRINGS ${script}.py names REGEX "^def test_")
  list(TRANSFORM names REPLACE "^def test_([a-z0-9_]+).*" "\\1")
  foreach(name IN LISTS names)
    kiln_add_test(consumer.${name} TIMEOUT 600 COMMAND
      "${CMAKE_COMMAND}" -E env "KILN_BUILD=${PROJECT_BINARY_DIR}" "CMAKE=${CMAKE_COMMAND}"
      "KILN_STATIC_LLVM=$<BOOL:${KILN_STATIC_LLVM}>"
      "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py" ${name})
    if(NOT name STREQUAL "install")
      set_tests_properties(consumer.${name} PROPERTIES FIXTURES_REQUIRED installed)
    endif()
  endforeach()
endforeach()
set_tests_properties(consumer.install PROPERTIES FIXTURES_SETUP installed)

# The users' C is also built here, so that the project's warnings and linter see it.
set(example "${PROJECT_SOURCE_DIR}/specs/examples/project")
kiln_add_library(consumer_specs SPECS "${example}/blas.yaml" project/first.yaml project/second.yaml
                 IMPORT_DIRS project/imports)
add_library(consumer_app OBJECT project/app.c)
add_executable(consumer_example "${example}/saxpy.c")
target_link_libraries(consumer_app PRIVATE consumer_specs)
target_link_libraries(consumer_example PRIVATE consumer_specs)
add_executable(consumer_link link.c)
add_library(consumer_load OBJECT load.c)
target_link_libraries(consumer_link PRIVATE kiln_compiler)
target_link_libraries(consumer_load PRIVATE kiln_compiler)
kiln_add_device_test(consumer.example COMMAND consumer_example)
