file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/python/[^/]*$")
add_library(kiln_runtime_parts OBJECT ${sources})
set_target_properties(kiln_runtime_parts PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(kiln_runtime_parts PRIVATE -fno-lto)
target_include_directories(kiln_runtime_parts PRIVATE . include)

# libkiln is one object, so that a link takes all of it or none. A program and its shared libraries
# may each hold a copy, and were those partial, calls would be split between the copies' states.
set(whole "${CMAKE_CURRENT_BINARY_DIR}/kiln.o")
add_custom_command(
  OUTPUT "${whole}"
  COMMAND "${CMAKE_LINKER}" -r -o "${whole}" "$<TARGET_OBJECTS:kiln_runtime_parts>"
  DEPENDS kiln_runtime_parts "$<TARGET_OBJECTS:kiln_runtime_parts>"
  COMMENT "Joining the parts of libkiln"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(kiln_runtime STATIC "${whole}")
add_library(Kiln::runtime ALIAS kiln_runtime)
set_target_properties(kiln_runtime PROPERTIES OUTPUT_NAME kiln LINKER_LANGUAGE C)
target_include_directories(kiln_runtime
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(kiln_runtime INTERFACE m pthread dl)

# What Python loads. It keeps to its own copy of libkiln, whatever else the process holds.
if(NOT CMAKE_CROSSCOMPILING)
  file(GLOB python_sources CONFIGURE_DEPENDS python/*.c)
  add_library(kiln_python MODULE ${python_sources})
  set_target_properties(kiln_python PROPERTIES C_VISIBILITY_PRESET hidden)
  target_link_libraries(kiln_python PRIVATE kiln_runtime)
  target_link_options(kiln_python PRIVATE LINKER:-Bsymbolic)
endif()

# Every object names this symbol and only this libkiln defines it, so two whose headers differ at
# all do not link, and nobody has to remember to raise a number.
file(GLOB headers CONFIGURE_DEPENDS include/*.h include/kiln/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(digest "")
foreach(header IN LISTS headers)
  file(SHA256 "${header}" next)
  string(SHA256 digest "${digest}${next}")
endforeach()
string(SUBSTRING ${digest} 0 8 digest)
string(MAKE_C_IDENTIFIER "kiln_rt_libkiln_of_version_${PROJECT_VERSION}_build_${digest}" identity)
set_source_files_properties(identity.c PROPERTIES COMPILE_DEFINITIONS KILN_IDENTITY=${identity})
set(KILN_IDENTITY ${identity} PARENT_SCOPE)
