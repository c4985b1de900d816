# The loops step needs a GPU and PyTorch, so only its specs and its report are checked here.
file(GLOB loop_specs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/bench/loops/*.yaml"
     "${PROJECT_SOURCE_DIR}/tools/bench/operator/*.yaml"
     "${PROJECT_SOURCE_DIR}/tools/bench/tensor/*.yaml")
kiln_add_test(benchmarks.loop_specs COMMAND "$<TARGET_FILE:kiln>" check -Werror ${loop_specs})
kiln_add_test(benchmarks.loop_report
              COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/test_loop_report.py")

# Each benchmark's kernel must agree with its twin, at small and odd sizes. Nothing is timed.
if(NOT KILN_BENCHMARKS)
  return()
endif()
add_subdirectory("${PROJECT_SOURCE_DIR}/tools/bench" "${PROJECT_BINARY_DIR}/bench")
kiln_add_device_test(benchmarks DEVICES cpu COMMAND bench_cpu --quick)
if(TARGET bench_gpu)
  kiln_add_device_test(benchmarks DEVICES cuda LABELS memcheck COMMAND bench_gpu --quick)
endif()
