add_executable(run_passes run_passes.c)
target_link_libraries(run_passes PRIVATE kiln_compiler)

file(GLOB cases CONFIGURE_DEPENDS cases/*.ir)
kiln_add_test(passes.cases COMMAND run_passes ${cases})
kiln_add_test(passes.options
              COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support"
                      "RUN_PASSES=$<TARGET_FILE:run_passes>"
                      "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/test_options.py" -v)
