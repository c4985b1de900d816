# The programs of specs/examples, each of which compares its results with the host's.
set(examples "${PROJECT_SOURCE_DIR}/specs/examples")

function(add_example name)
  kiln_add_library(example_${name}_kernels SPECS "${examples}/${name}/${name}.yaml"
                   OPTIONS -Werror --sanitize)
  add_executable(example_${name} "${examples}/${name}/main.c")
  target_link_libraries(example_${name} PRIVATE example_${name}_kernels m)
endfunction()

foreach(name powmod functions sobol_states characters vectors
             matmul softmax csr histogram nbody compact scan conjugate option_price)
  add_example(${name})
  kiln_add_device_test(examples.${name} DEVICES cpu check cuda LABELS memcheck COMMAND example_${name})
endforeach()

kiln_add_test(examples.mistakes
              COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.py" Compiling)
kiln_add_device_test(examples.running LABELS memcheck
  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.py" Running)
kiln_add_test(examples.any_device
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/any_device" $<TARGET_FILE:has_gpu> $<TARGET_FILE:example_vectors>)

# Code for the check device would double this one's build.
kiln_add_library(example_gpt2_kernels SPECS "${examples}/gpt2/gpt2.yaml" OPTIONS -Werror)
file(GLOB gpt2_sources CONFIGURE_DEPENDS "${examples}/gpt2/*.c")
add_executable(example_gpt2 ${gpt2_sources})
target_link_libraries(example_gpt2 PRIVATE example_gpt2_kernels m dl)
set(gpt2 "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/gpt2.py" $<TARGET_FILE:example_gpt2>)
kiln_add_device_test(examples.gpt2 LABELS memcheck COMMAND ${gpt2})
if("sm_90" IN_LIST KILN_ARCHS AND (NOT KILN_TEST_KINDS OR "simulator" IN_LIST KILN_TEST_KINDS))
  kiln_add_test(examples.gpt2.simulated LABELS simulated
    COMMAND "${PROJECT_SOURCE_DIR}/tests/simulator/simulate" "$<TARGET_FILE_DIR:simulator>" ${gpt2})
endif()

find_program(KILN_MPIEXEC mpiexec.mpich)
find_library(KILN_MPI_LIBRARY mpich)
find_path(KILN_MPI_INCLUDE mpi.h PATH_SUFFIXES mpich)
if(KILN_MPIEXEC AND KILN_MPI_LIBRARY AND KILN_MPI_INCLUDE)
  add_example(heat)
  target_include_directories(example_heat SYSTEM PRIVATE "${KILN_MPI_INCLUDE}")
  target_link_libraries(example_heat PRIVATE "${KILN_MPI_LIBRARY}")
  # The ranks talk through shared memory. hwloc's plugins leak, so it is given a folder with none.
  foreach(ranks 2 3)
    kiln_add_device_test(examples.heat_${ranks}_ranks DEVICES cpu check cuda
      COMMAND env UCX_TLS=sm,self "HWLOC_PLUGINS_PATH=${CMAKE_CURRENT_SOURCE_DIR}"
              "${KILN_MPIEXEC}" -n ${ranks} $<TARGET_FILE:example_heat>)
    # Started by another MPI's mpiexec, each process would be alone, and agree with itself.
    set_tests_properties(examples.heat_${ranks}_ranks.cpu examples.heat_${ranks}_ranks.check
                         examples.heat_${ranks}_ranks.cuda
                         PROPERTIES FAIL_REGULAR_EXPRESSION "With 1 ranks")
  endforeach()
else()
  kiln_add_test(examples.heat COMMAND sh -c "echo 'skipped: install mpich and libmpich-dev' && exit 77")
endif()
