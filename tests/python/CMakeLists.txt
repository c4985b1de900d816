# Kiln from Python. One package of `kiln build --python` is built here, and most tests import it.
set(KILN_TORCH_PYTHON "${Python3_EXECUTABLE}" CACHE FILEPATH "A Python with PyTorch, for the tests")

set(spec "${PROJECT_SOURCE_DIR}/tests/support/kinds.yaml")
file(GLOB_RECURSE support CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/python/*.py")
list(JOIN KILN_ARCHS "," architectures)
add_custom_command(
  OUTPUT kinds/__init__.py
  COMMAND "${CMAKE_COMMAND}" -E env "KILN_CACHE=${KILN_CACHE}"
          "$<TARGET_FILE:kiln>" build "${spec}" --python --arch ${architectures}
  DEPENDS kiln kiln_python "${spec}" ${support}
  VERBATIM)
add_custom_target(python_package ALL DEPENDS kinds/__init__.py)

set(run "${CMAKE_CURRENT_SOURCE_DIR}/run" "${Python3_EXECUTABLE}")
set(run_with_torch "${CMAKE_CURRENT_SOURCE_DIR}/run" "${KILN_TORCH_PYTHON}")
kiln_add_test(python.package COMMAND ${run} test_package)
kiln_add_device_test(python.numpy COMMAND ${run} test_numpy)
kiln_add_device_test(python.load COMMAND ${run} test_load)
kiln_add_device_test(python.cupy DEVICES cuda COMMAND ${run} test_cupy)
foreach(name torch gradients operators training)
  kiln_add_device_test(python.${name} COMMAND ${run_with_torch} test_${name})
endforeach()
if(simulator IN_LIST kinds)
  kiln_add_test(python.streams.simulated LABELS simulated COMMAND
    "${PROJECT_SOURCE_DIR}/tests/simulator/simulate" $<TARGET_FILE_DIR:simulator>
    ${run} test_streams)
endif()
if(KILN_STATIC_LLVM)
  kiln_add_test(python.wheel TIMEOUT 600 COMMAND env "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support"
    "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/test_wheel.py" "${PROJECT_BINARY_DIR}/packaging")
endif()
