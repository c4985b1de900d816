_kiln_require_libraries()

function(_kiln_llvm_config result)
  execute_process(COMMAND ${KILN_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${result} ${output} PARENT_SCOPE)
endfunction()

_kiln_llvm_config(llvm_include --includedir)
if(KILN_STATIC_LLVM)
  _kiln_llvm_config(llvm_libraries --link-static --libfiles nvptxcodegen x86codegen
                    aarch64codegen passes linker bitreader irreader)
  list(APPEND llvm_libraries libz.a libzstd.a libyaml.a stdc++)
else()
  _kiln_llvm_config(llvm_libraries --link-shared --libfiles)
  list(APPEND llvm_libraries yaml)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/driver/main\\.c$")
add_library(kiln_compiler STATIC ${sources})
target_include_directories(kiln_compiler PUBLIC .)
target_include_directories(kiln_compiler SYSTEM PUBLIC ${llvm_include})
target_link_libraries(kiln_compiler PUBLIC kiln_runtime ${llvm_libraries})
set_source_files_properties(lower/host.c PROPERTIES
  COMPILE_DEFINITIONS KILN_IDENTITY_TEXT="${KILN_IDENTITY}")
include(prelude.cmake)

add_executable(kiln driver/main.c)
# `kiln run` links objects against the executable itself, so it holds and exports all of libkiln.
target_link_libraries(kiln PRIVATE -Wl,--whole-archive kiln_runtime -Wl,--no-whole-archive
                                   kiln_compiler)
# The cache knows the compiler by its build id.
target_link_options(kiln PRIVATE LINKER:--gc-sections LINKER:--build-id=sha1
                    "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/driver/exports.list")
