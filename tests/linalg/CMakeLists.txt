# std/linalg against NumPy, on the harness of tests/execute.
set(run "${CMAKE_COMMAND}" -E env "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}"
        "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py")

# A machine with a GPU has cores to spare, so there each file builds its own part of the library.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name "${file}")
  kiln_add_device_test("linalg.${name}" DEVICES cuda COMMAND ${run} "${file}")
endforeach()
kiln_add_device_test(linalg.together DEVICES cpu
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/together.py")
kiln_add_device_test(linalg.gpu_paths DEVICES check cuda LABELS memcheck
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/gpu_paths.py")
# The longest tests start first, so that no core is left alone with one.
set_tests_properties(linalg.together.cpu PROPERTIES COST 100)
