# The whole-array functions against NumPy, through the harness of tests/execute.
set(run "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py")
foreach(name reduce scan sort stats hostile plain)
  kiln_add_device_test("library.${name}" LABELS memcheck
                       COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
  # The check device runs the GPU's algorithms, so this tests those where there is no GPU.
  kiln_add_device_test("library.${name}" DEVICES check
                       COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()
kiln_add_device_test(library.sizes DEVICES cuda
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_sizes.py")
kiln_add_device_test(library.narrow COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_narrow.py")
