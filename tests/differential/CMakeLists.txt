# A quick run. docs/trust.md says how to make a long one.
kiln_add_device_test(differential
                     COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/compare.py"
                             --count 40 --jobs 2 --reduce 0)
kiln_add_device_test(differential.schedules DEVICES cuda TIMEOUT 600
                     COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/schedules.py"
                             --seed 2256 --count 128 --batch 8 --jobs 8)
# These reach each of the CPU's schedules between them.
kiln_add_device_test(differential.schedules DEVICES cpu
                     COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/schedules.py"
                             --no-large --count 1 --seed 3001 3003 3005 3011 3016 3038 3088)
kiln_add_device_test(differential.tiles DEVICES cpu check
                     COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/tiles.py"
                             --count 3 --calls 3)
kiln_add_device_test(differential.tiles DEVICES cuda TIMEOUT 600
                     COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/tiles.py"
                             --count 16 --jobs 2 --vary)

# trial.py builds it; this gives clang-tidy the compile command.
add_library(differential_witness OBJECT EXCLUDE_FROM_ALL witness.c)
target_link_libraries(differential_witness PRIVATE kiln_runtime)
