# std/nn against NumPy, through the harness of tests/execute.
foreach(name layers attention)
  kiln_add_device_test(nn.${name} DEVICES cpu check cuda LABELS memcheck
    COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py"
            "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()
