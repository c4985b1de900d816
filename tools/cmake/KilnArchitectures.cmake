# Turns CMake's ways of naming GPU architectures into Kiln's.
cmake_policy(VERSION 3.21)

# The compute capabilities of this machine's GPUs, such as 86; empty if it has none.
function(_kiln_native_capabilities result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE output RESULT_VARIABLE status ERROR_QUIET)
  set(capabilities "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${output}")
    list(TRANSFORM capabilities REPLACE "\\." "")
  endif()
  set(${result} "${capabilities}" PARENT_SCOPE)
endfunction()

# The value of --arch for names such as sm_90, 90, 90a-real or native. It is empty where the
# compiler's default should apply. Other names are left to the compiler, which asks its toolkit
# what `all` and `all-major` are.
function(_kiln_architectures result)
  set(names "")
  foreach(item IN LISTS ARGN)
    if(item STREQUAL "native")
      _kiln_native_capabilities(item)
    endif()
    foreach(name IN LISTS item)
      if(NOT name MATCHES "^([0-9]+)[af]?(-real|-virtual)?$")
        list(APPEND names "${name}")
      elseif(CMAKE_MATCH_1 LESS 75)
        message(STATUS "Kiln: leaving out architecture ${name}; the oldest supported is sm_75")
      else()
        list(APPEND names "sm_${CMAKE_MATCH_1}")
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES names)
  list(JOIN names "," joined)
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()
