# The whole-array functions against NumPy, through the harness of tests/execute.
set(run "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py")
foreach(name reduce scan sort stats plain)
  kiln_add_device_test("library.${name}" LABELS memcheck
                       COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
  # The check device runs the GPU's algorithms, so this tests those where there is no GPU.
  kiln_add_device_test("library.${name}" DEVICES check
                       COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()

set(hostile "${CMAKE_CURRENT_SOURCE_DIR}/test_hostile.py")
kiln_add_device_test(library.hostile DEVICES cpu LABELS memcheck COMMAND ${run} "${hostile}")
kiln_add_device_test(library.hostile DEVICES check COMMAND ${run} "${hostile}")
# A GPU gets far longer lines, which take long to judge, so there each function is one test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${hostile}")
file(STRINGS "${hostile}" definitions REGEX "^def test_")
foreach(definition IN LISTS definitions)
  string(REGEX REPLACE "def test_(.*)\\(.*" "\\1" name "${definition}")
  kiln_add_device_test("library.hostile.${name}" DEVICES cuda LABELS memcheck
                       COMMAND ${run} "${hostile}" "test_${name}")
endforeach()

kiln_add_device_test(library.sizes DEVICES cuda
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_sizes.py")
kiln_add_device_test(library.narrow COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_narrow.py")
kiln_add_device_test(library.spellings LABELS memcheck
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_spellings.py")
