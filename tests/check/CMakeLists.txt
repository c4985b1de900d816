# The check device: what it finds, and that it finds nothing in the kernels of other tests.
set(run "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/execute/run.py")
kiln_add_device_test(check.seeded DEVICES check cuda
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_seeded.py")
kiln_add_device_test(check.findings DEVICES check
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_findings.py")
kiln_add_device_test(check.random_races DEVICES check
                     COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/test_random_races.py")
foreach(name meaning branching_warps refusals)
  kiln_add_device_test(execute.${name} DEVICES check
                       COMMAND ${run} "${PROJECT_SOURCE_DIR}/tests/execute/test_${name}.py")
endforeach()
