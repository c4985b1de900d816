# A simulated GPU, as a libcuda.so.1. It is built for speed whatever the rest is built for.
add_library(simulator SHARED barrier.c bulk.c copy.c driver.c integer.c matrix.c mbarrier.c memory.c
                             parse.c print.c real.c run.c schedule.c shared.c tensor_map.c warp.c
                             wgmma.c)
set_target_properties(simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden)
target_include_directories(simulator PRIVATE "${PROJECT_SOURCE_DIR}/runtime"
                                             "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_options(simulator PRIVATE -O2 -frounding-math -fno-sanitize=all)
target_link_options(simulator PRIVATE -fno-sanitize=all)
target_link_libraries(simulator PRIVATE m pthread)

# The toolkit that `simulate` builds with, whose cubins carry their PTX.
if(KILN_PTXAS)
  configure_file(ptxas.in toolkit/bin/ptxas @ONLY)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/toolkit/nvvm/libdevice")
  file(CREATE_LINK "${libdevice}" "${CMAKE_CURRENT_BINARY_DIR}/toolkit/nvvm/libdevice/libdevice.10.bc"
       SYMBOLIC)
endif()

# simulated_test(NAME SCRIPT ARGUMENT...) runs a Python test of the CUDA device on it.
function(simulated_test name script)
  kiln_add_test("${name}.simulated" LABELS simulated
                COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/simulate" "$<TARGET_FILE_DIR:simulator>"
                        "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/${script}" ${ARGN})
endfunction()

simulated_test(execute.tuning execute/run.py "${PROJECT_SOURCE_DIR}/tests/execute/test_tuning.py")
simulated_test(execute.schedules execute/run.py
               "${PROJECT_SOURCE_DIR}/tests/execute/test_schedules.py")
simulated_test(nn.layers execute/run.py "${PROJECT_SOURCE_DIR}/tests/nn/test_layers.py")
simulated_test(pipelines.products execute/run.py
               "${PROJECT_SOURCE_DIR}/tests/pipelines/test_products.py" any_sizes)
# The oracle judges the language's rules, which are the same on each device.
simulated_test(differential differential/compare.py --seed 40 --count 30 --batch 30 --reduce 0
               --oracle 0)
simulated_test(execute.fp8 execute/run.py "${PROJECT_SOURCE_DIR}/tests/execute/test_fp8.py")
simulated_test(execute.strided_loops execute/run.py
               "${PROJECT_SOURCE_DIR}/tests/execute/test_strided_loops.py")
simulated_test(execute.branching_warps execute/run.py
               "${PROJECT_SOURCE_DIR}/tests/execute/test_branching_warps.py")
# The first nine reach each schedule between them. The rest are near misses.
simulated_test(differential.schedules differential/schedules.py --count 1
               --seed 15 32 48 64 2001 2006 2007 2011 2056 3086 3146 3175 3298 3316)
simulated_test(differential.tiles differential/tiles.py --seed 8 --count 3 --calls 2 --vary)
set_tests_properties(execute.schedules.simulated PROPERTIES COST 100)
foreach(name tiles tile_products)
  simulated_test(execute.${name} execute/run.py "${PROJECT_SOURCE_DIR}/tests/execute/test_${name}.py")
endforeach()
