# kiln_add_library(NAME SPECS spec... [ARCHS arch...] [DEFINES NAME=VALUE...]
#                  [IMPORT_DIRS folder...] [OPTIONS flag...] [EXCLUDE_FROM_ALL])
#
# Makes a static library of the specs' objects. Linking it brings their headers and libkiln.
cmake_policy(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/KilnArchitectures.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KilnModuleName.cmake")

# The flags that say what a spec means, from the arg_ variables of kiln_add_library.
function(_kiln_reading_flags result)
  set(flags "")
  foreach(definition IN LISTS arg_DEFINES)
    if(definition MATCHES "^\\$<")
      # It may come to no definition, or to several.
      list(APPEND flags "$<$<BOOL:${definition}>:-D$<JOIN:${definition},$<SEMICOLON>-D>>")
    else()
      list(APPEND flags -D "${definition}")
    endif()
  endforeach()
  foreach(import_folder IN LISTS arg_IMPORT_DIRS)
    cmake_path(ABSOLUTE_PATH import_folder NORMALIZE)
    list(APPEND flags -I "${import_folder}")
  endforeach()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Likewise those that say what to make of it.
function(_kiln_building_flags result)
  set(flags "")
  if(arg_ARCHS)
    _kiln_architectures(architectures ${arg_ARCHS})
  elseif(KILN_ARCHS)
    _kiln_architectures(architectures ${KILN_ARCHS})
  elseif(CMAKE_CUDA_ARCHITECTURES)
    _kiln_architectures(architectures ${CMAKE_CUDA_ARCHITECTURES})
  else()
    set(architectures "")
  endif()
  if(architectures)
    list(APPEND flags --arch "${architectures}")
  endif()
  if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    list(APPEND flags --host aarch64)
  endif()
  set(${result} ${flags} ${arg_OPTIONS} PARENT_SCOPE)
endfunction()

# A spec is a path, or std/NAME.
function(_kiln_locate_spec result spec)
  cmake_path(ABSOLUTE_PATH spec NORMALIZE OUTPUT_VARIABLE path)
  if(NOT EXISTS "${path}" AND spec MATCHES "^std/([A-Za-z0-9_]+)$")
    get_property(std GLOBAL PROPERTY KILN_STD_DIR)
    set(path "${std}/${CMAKE_MATCH_1}.yaml")
  endif()
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "kiln_add_library: there is no spec ${spec} (looked for ${path})")
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(kiln_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" ""
                        "SPECS;ARCHS;DEFINES;IMPORT_DIRS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SPECS)
    message(FATAL_ERROR "kiln_add_library(${name}) takes SPECS and at least one spec, then any of "
                        "ARCHS, DEFINES, IMPORT_DIRS, OPTIONS and EXCLUDE_FROM_ALL")
  endif()
  _kiln_reading_flags(reading)
  _kiln_building_flags(building)
  set(paths "")
  foreach(spec IN LISTS arg_SPECS)
    _kiln_locate_spec(path "${spec}")
    list(APPEND paths "${path}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kiln")
  set(stamp "${folder}/modules.stamp")
  if(NOT EXISTS "${stamp}")
    file(WRITE "${stamp}" "")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stamp}")

  # CMake's Makefiles only ever add to what they know of a depfile, so an import that was dropped
  # and deleted would rebuild its module forever. Without this cache they read the depfiles afresh.
  set(forget_imports "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget_imports COMMAND "${CMAKE_COMMAND}" -E rm -f
        "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  endif()

  # A definition is for those specs that have its constant. One that suits none is a mistake, which
  # takes a check of them all together.
  set(checked "")
  list(LENGTH paths count)
  if(arg_DEFINES AND count GREATER 1)
    list(APPEND building --loose-defines)
    set(checked "${folder}/definitions.checked")
  endif()

  set(with_cache "")
  if(KILN_CACHE)
    cmake_path(ABSOLUTE_PATH KILN_CACHE BASE_DIRECTORY "${CMAKE_BINARY_DIR}" OUTPUT_VARIABLE cache)
    set(with_cache "${CMAKE_COMMAND}" -E env "KILN_CACHE=${cache}")
  endif()

  set(objects "")
  set(headers "")
  foreach(spec path IN ZIP_LISTS arg_SPECS paths)
    _kiln_module_name(module "${path}")
    set(output "${folder}/${module}")
    if("${output}.o" IN_LIST objects)
      message(FATAL_ERROR "kiln_add_library(${name}): ${spec} and an earlier spec are both module "
                          "${module}. Give one of them another name with its `module:` key.")
    endif()
    # The flags are quoted, so that a generator expression with a list in it stays whole.
    add_custom_command(
      OUTPUT "${output}.o" "${output}.h"
      COMMAND "${CMAKE_COMMAND}" "-DSPEC=${path}" "-DMODULE=${module}" "-DSTAMP=${stamp}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/KilnModuleName.cmake"
      COMMAND ${with_cache} "$<TARGET_FILE:Kiln::kiln>" build "${path}" -o "${folder}"
              --depfile "${output}.d" "${reading}" "${building}"
      ${forget_imports}
      DEPENDS "${path}" Kiln::kiln "$<TARGET_FILE:Kiln::kiln>"
      DEPFILE "${output}.d"
      COMMENT "Building Kiln module ${module}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${output}.o")
    list(APPEND headers "${output}.h")
  endforeach()

  # It follows the objects, so that it is done again when an edit may have taken a constant away.
  if(checked)
    add_custom_command(
      OUTPUT "${checked}"
      COMMAND Kiln::kiln check ${paths} "${reading}"
      COMMAND "${CMAKE_COMMAND}" -E touch "${checked}"
      DEPENDS ${objects}
      COMMENT "Checking the definitions of ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
  endif()

  # CMake archives with the rules of some language, and a project may have enabled only one.
  set(language C)
  foreach(candidate IN ITEMS CUDA CXX C)
    if(CMAKE_${candidate}_COMPILER_LOADED)
      set(language ${candidate})
    endif()
  endforeach()
  add_library(${name} STATIC ${objects} ${headers} ${checked})
  set_target_properties(${name} PROPERTIES
    LINKER_LANGUAGE ${language} PUBLIC_HEADER "${headers}" EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL})
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${folder}>" "$<INSTALL_INTERFACE:include>")
  target_link_libraries(${name} PUBLIC Kiln::runtime)
endfunction()
