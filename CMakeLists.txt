cmake_minimum_required(VERSION 3.21)
include(tools/cmake/Requirements.cmake)
_kiln_require_c_compiler()
project(Kiln VERSION 0.2.0 LANGUAGES C DESCRIPTION "An ahead-of-time GPU kernel compiler")

option(KILN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BENCHMARKS "With the tests, build the benchmarks" OFF)
option(KILN_INSTALL "Add Kiln's files to cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(KILN_STATIC_LLVM "Link LLVM statically, so that the compiler runs where there is none" ON)
option(KILN_WERROR "Treat warnings as errors" OFF)
set(KILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(KILN_COMPILER "" CACHE FILEPATH "A kiln of this version to use, instead of building one")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
# Static names repeat from file to file, so a parent project's unity build must not merge them.
set(CMAKE_UNITY_BUILD OFF)
add_compile_definitions(_GNU_SOURCE KILN_VERSION_TEXT="${PROJECT_VERSION}")
# Members left out of an initialiser are zero, and the code relies on that.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KILN_WERROR}>:-Werror>)
if(KILN_SANITIZE)
  set(KILN_SANITIZER_FLAGS
      -fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(${KILN_SANITIZER_FLAGS})
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

add_subdirectory(runtime)
if(KILN_COMPILER)
  add_executable(kiln IMPORTED GLOBAL)
  set_target_properties(kiln PROPERTIES IMPORTED_LOCATION "${KILN_COMPILER}")
else()
  add_subdirectory(compiler)
endif()
add_executable(Kiln::kiln ALIAS kiln)
set(laid_out kiln kiln_runtime)
if(TARGET kiln_python)
  add_dependencies(kiln kiln_python)
  list(APPEND laid_out kiln_python)
endif()

# The build tree has the installed layout, so the compiler finds its files the same way in both.
# A parent project's folders and suffixes for each configuration must not disturb it.
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES ITEMS "")
  string(TOUPPER "${configuration}" configuration)
  string(REGEX REPLACE "_$" "" folder "OUTPUT_DIRECTORY_${configuration}")
  set_target_properties(${laid_out} PROPERTIES "${configuration}_POSTFIX" ""
    RUNTIME_${folder} "${PROJECT_BINARY_DIR}/bin" ARCHIVE_${folder} "${PROJECT_BINARY_DIR}/lib"
    LIBRARY_${folder} "${PROJECT_BINARY_DIR}/libexec/kiln")
endforeach()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kiln")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/specs/std" "${PROJECT_BINARY_DIR}/share/kiln/std" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/python" "${PROJECT_BINARY_DIR}/share/kiln/python"
     SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

set_property(GLOBAL PROPERTY KILN_STD_DIR "${PROJECT_SOURCE_DIR}/specs/std")
include(tools/cmake/KilnAddLibrary.cmake)

if(KILN_INSTALL)
  include(tools/cmake/Install.cmake)
endif()

if(KILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
