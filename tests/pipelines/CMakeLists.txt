# Pipelines, through the harness of tests/execute.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name "${file}")
  kiln_add_device_test("pipelines.${name}" LABELS memcheck
    COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py" "${file}")
endforeach()

kiln_add_test(pipelines.cost COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/cost.py")

# The check device runs the GPU's side of the library.
foreach(name columns indexing products selections width)
  kiln_add_device_test("pipelines.${name}" DEVICES check
    COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py"
            "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()
