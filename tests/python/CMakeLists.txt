# Packages from `kiln build --python`. One is built here, and every test imports it.
set(spec "${PROJECT_SOURCE_DIR}/tests/support/kinds.yaml")
file(GLOB_RECURSE support CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/python/*.[ch]"
     "${PROJECT_SOURCE_DIR}/runtime/python/*.py")
list(JOIN KILN_ARCHS "," architectures)
list(JOIN KILN_SANITIZER_FLAGS " " flags)
add_custom_command(
  OUTPUT kinds/__init__.py
  COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER} ${flags}"
          "$<TARGET_FILE:kiln>" build "${spec}" --python --arch ${architectures}
  DEPENDS kiln kiln_runtime "${spec}" ${support}
  VERBATIM)
add_custom_target(python_package ALL DEPENDS kinds/__init__.py)

# Compiled here too, for the warnings and the linter.
add_library(python_launch OBJECT "${PROJECT_SOURCE_DIR}/runtime/python/launch.c")
target_link_libraries(python_launch PRIVATE Kiln::runtime)

set(run "${CMAKE_CURRENT_SOURCE_DIR}/run" "${Python3_EXECUTABLE}")
kiln_add_test(python.package COMMAND ${run} test_package)
kiln_add_device_test(python.numpy COMMAND ${run} test_numpy)
kiln_add_device_test(python.torch COMMAND ${run} test_torch)
kiln_add_device_test(python.cupy DEVICES cuda COMMAND ${run} test_cupy)
if(simulator IN_LIST kinds)
  kiln_add_test(python.streams.simulated LABELS simulated COMMAND
    "${PROJECT_SOURCE_DIR}/tests/simulator/simulate" $<TARGET_FILE_DIR:simulator>
    ${run} test_streams)
endif()
