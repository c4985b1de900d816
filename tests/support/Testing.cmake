# What every kind of test shares: the tools it may use, and two ways to add a test.

function(kiln_python_has_numpy result interpreter)
  execute_process(COMMAND "${interpreter}" -c "import numpy, mpmath"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# The system's Python goes first: it has what tools/test installs, and no more. Another on the PATH
# could pass tests that fail on a fresh machine.
if(NOT Python3_EXECUTABLE)
  set(KILN_FIRST_PYTHON /usr/bin/python3)
  set(usable TRUE)
  kiln_python_has_numpy(usable "${KILN_FIRST_PYTHON}")
  if(NOT usable)
    find_program(KILN_PATH_PYTHON python3 NO_CACHE)
    set(KILN_FIRST_PYTHON "${KILN_PATH_PYTHON}")
    set(usable TRUE)
    kiln_python_has_numpy(usable "${KILN_FIRST_PYTHON}")
  endif()
  if(NOT usable)
    message(FATAL_ERROR "The tests need Python 3 with NumPy and mpmath. Run tools/test, which "
                        "installs them, or configure with -DKILN_TESTS=OFF.")
  endif()
  # Asking it for its own path gets past launchers such as pyenv's, which are slow to start.
  execute_process(COMMAND "${KILN_FIRST_PYTHON}" -c "import sys; print(sys.executable)"
                  OUTPUT_VARIABLE interpreter OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(Python3_EXECUTABLE "${interpreter}" CACHE FILEPATH "A Python with NumPy, for the tests")
endif()

# Tests build for one architecture, to be quick: this machine's, if it has a GPU.
find_program(KILN_PTXAS ptxas HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda
             PATH_SUFFIXES bin)
if(KILN_PTXAS)
  # Python packages bring a ptxas with no toolkit around it.
  file(REAL_PATH "${KILN_PTXAS}" ptxas)
  cmake_path(GET ptxas PARENT_PATH folder)
  find_file(libdevice libdevice.10.bc NO_CACHE NO_DEFAULT_PATH
            PATHS "${folder}/.." /usr/local/cuda /opt/cuda
            PATH_SUFFIXES nvvm/libdevice lib/nvidia-cuda-toolkit/libdevice)
  if(NOT libdevice)
    set(KILN_PTXAS "")
  endif()
endif()
if(NOT KILN_PTXAS)
  message(STATUS "No CUDA toolkit: tests of GPU code will be skipped")
  set(KILN_ARCHS none)
elseif(NOT KILN_ARCHS)
  _kiln_architectures(KILN_ARCHS native)
  if(NOT KILN_ARCHS)
    set(KILN_ARCHS sm_90)
  endif()
endif()

# The tests, and the modules that are built for them, keep out of the user's own cache.
set(KILN_CACHE "${PROJECT_BINARY_DIR}/cache")

set(KILN_TEST_TIMEOUT "" CACHE STRING "Seconds for each test, in place of its own limit")
find_program(KILN_CXX NAMES c++ g++ clang++)
add_executable(has_gpu "${CMAKE_CURRENT_LIST_DIR}/has_gpu.c")
target_link_libraries(has_gpu PRIVATE dl)

# kiln_add_test(NAME [TIMEOUT seconds] [LABELS label...] COMMAND program argument...)
#
# Exit status 77 is a skip. The environment says where things are; see docs/development.md.
function(kiln_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "LABELS;COMMAND")
  if(KILN_TEST_TIMEOUT)
    set(arg_TIMEOUT ${KILN_TEST_TIMEOUT})
  elseif(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 300)
  endif()
  add_test(NAME "${name}" COMMAND ${arg_COMMAND})
  list(JOIN KILN_SANITIZER_FLAGS " " flags)
  list(JOIN KILN_ARCHS "," architectures)
  set(environment
      "KILN=$<TARGET_FILE:kiln>"
      "KILN_LIBRARY=$<TARGET_FILE:kiln_runtime>"
      "KILN_INCLUDE=${PROJECT_SOURCE_DIR}/runtime/include"
      "KILN_SOURCE=${PROJECT_SOURCE_DIR}"
      "KILN_ARCH=${architectures}"
      "KILN_CACHE=${KILN_CACHE}"
      "KILN_VERIFY_IR=1"
      "KILN_CFLAGS=${flags}"
      "CC=${CMAKE_C_COMPILER}"
      "CXX=${KILN_CXX}"
      "PYTHONDONTWRITEBYTECODE=1"
      "PYTHONUNBUFFERED=1")
  set_tests_properties("${name}" PROPERTIES
    ENVIRONMENT "${environment}" LABELS "${arg_LABELS}" SKIP_RETURN_CODE 77 TIMEOUT ${arg_TIMEOUT})
endfunction()

# kiln_add_device_test(NAME [DEVICES device...] [TIMEOUT seconds] [LABELS label...] COMMAND ...)
#
# Adds NAME.cpu and NAME.cuda, which run the command with KILN_DEVICE set.
function(kiln_add_device_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "DEVICES;LABELS;COMMAND")
  if(NOT arg_DEVICES)
    set(arg_DEVICES cpu cuda)
  endif()
  if(arg_TIMEOUT)
    list(PREPEND arg_TIMEOUT TIMEOUT)
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  foreach(device IN LISTS arg_DEVICES)
    kiln_add_test("${name}.${device}" ${arg_TIMEOUT} LABELS ${device} ${arg_LABELS}
                  COMMAND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/on_device" "$<TARGET_FILE:has_gpu>"
                          ${device} "${program}" ${arg_COMMAND})
  endforeach()
endfunction()
