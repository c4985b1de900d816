# The C API as programs use it, on each real device.
kiln_add_library(api_kernels SPECS api.yaml)

function(add_api_test name library)
  add_executable(api_${name} ${name}.c)
  target_link_libraries(api_${name} PRIVATE ${library})
  kiln_add_device_test(api.${name} ${ARGN} COMMAND api_${name})
endfunction()

function(skip_api_test name reason)
  kiln_add_test(api.${name} COMMAND sh -c "echo 'skipped: ${reason}' && exit 77")
endfunction()

add_api_test(buffers Kiln::runtime)
add_api_test(stubs api_kernels LABELS memcheck)

kiln_add_library(stress_kernels SPECS stress.yaml OPTIONS --sanitize)
add_api_test(threads stress_kernels)
add_api_test(waits stress_kernels DEVICES cpu check cuda)
add_api_test(recovery stress_kernels LABELS memcheck)
add_api_test(overflow stress_kernels LABELS memcheck)
add_api_test(memory stress_kernels)
# It measures the whole GPU's memory, and then fills it.
set_tests_properties(api.memory.cuda PROPERTIES RUN_SERIAL TRUE)

# Those with threads again, with a libkiln under ThreadSanitizer, whatever the rest is under.
get_target_property(runtime kiln_runtime_parts SOURCES)
add_library(sanitized_runtime OBJECT ${runtime})
target_include_directories(sanitized_runtime PRIVATE "${PROJECT_SOURCE_DIR}/runtime"
                                                     "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_definitions(sanitized_runtime PRIVATE KILN_IDENTITY=${KILN_IDENTITY})
target_compile_options(sanitized_runtime PUBLIC -O0 -g -fno-sanitize=all -fsanitize=thread)
target_link_options(sanitized_runtime PUBLIC -fno-sanitize=all -fsanitize=thread)
set(simulate "${PROJECT_SOURCE_DIR}/tests/simulator/simulate" $<TARGET_FILE_DIR:simulator>)
foreach(name IN ITEMS threads waits)
  add_executable(api_${name}_sanitized ${name}.c)
  target_link_libraries(api_${name}_sanitized PRIVATE sanitized_runtime stress_kernels)
  set(sanitized "${CMAKE_CURRENT_SOURCE_DIR}/thread_sanitizer" $<TARGET_FILE:api_${name}_sanitized>)
  kiln_add_device_test(api.${name}_sanitized DEVICES cpu check cuda COMMAND ${sanitized})
  if(simulator IN_LIST kinds)
    kiln_add_test(api.${name}_sanitized.simulated LABELS simulated COMMAND ${simulate} ${sanitized})
  endif()
endforeach()
if(simulator IN_LIST kinds)
  foreach(name buffers recovery)
    kiln_add_test(api.${name}.simulated LABELS simulated
                  COMMAND ${simulate} $<TARGET_FILE:api_${name}>)
  endforeach()
endif()

find_path(KILN_DLPACK_INCLUDE dlpack/dlpack.h)
if(KILN_DLPACK_INCLUDE)
  add_api_test(dlpack Kiln::runtime)
  target_include_directories(api_dlpack SYSTEM PRIVATE "${KILN_DLPACK_INCLUDE}")
  kiln_add_test(api.dlpack.as_cpp
                COMMAND "${KILN_CXX}" -std=c++17 -Wall -Wextra -pedantic -Werror -fsyntax-only
                        "-I${PROJECT_SOURCE_DIR}/runtime/include" -idirafter "${KILN_DLPACK_INCLUDE}"
                        -xc++ "${CMAKE_CURRENT_SOURCE_DIR}/dlpack.c")
else()
  skip_api_test(dlpack "install libdlpack-dev")
endif()

find_package(CUDAToolkit QUIET)
if(NOT TARGET CUDA::cublas OR KILN_ARCHS STREQUAL none)
  skip_api_test(cuda_runtime "no CUDA toolkit with cuBLAS")
  return()
endif()

kiln_add_library(api_pipelines SPECS graph.yaml)

# Calling nvcc directly keeps the project's C flags away from it.
string(REGEX MATCH "sm_[0-9]+" architecture "${KILN_ARCHS}")
add_custom_command(OUTPUT cuda_runtime.o DEPFILE cuda_runtime.d
  DEPENDS cuda_runtime.cu api_kernels api_pipelines
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -arch ${architecture} -MD -MF cuda_runtime.d
          "-I${PROJECT_SOURCE_DIR}/runtime/include" "-I${CMAKE_CURRENT_BINARY_DIR}/api_kernels.kiln"
          "-I${CMAKE_CURRENT_BINARY_DIR}/api_pipelines.kiln"
          -c "${CMAKE_CURRENT_SOURCE_DIR}/cuda_runtime.cu" -o cuda_runtime.o
  COMMENT "Building CUDA object cuda_runtime.o" VERBATIM)
add_executable(api_cuda_runtime "${CMAKE_CURRENT_BINARY_DIR}/cuda_runtime.o")
set_target_properties(api_cuda_runtime PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(api_cuda_runtime PRIVATE api_kernels api_pipelines
                      CUDA::cublas CUDA::cudart_static stdc++ rt)
kiln_add_device_test(api.cuda_runtime DEVICES cuda COMMAND api_cuda_runtime)
