# Lays out an installation, and packs it. The folders are fixed and every path in them is relative,
# because the compiler, the CMake package and kiln.pc find the rest from where they are.
include(CMakePackageConfigHelpers)

if(KILN_COMPILER)
  install(PROGRAMS "${KILN_COMPILER}" DESTINATION bin RENAME kiln)
else()
  install(TARGETS kiln RUNTIME DESTINATION bin)
endif()
set_target_properties(kiln_runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS kiln_runtime EXPORT KilnTargets ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY runtime/include/ DESTINATION include)
install(DIRECTORY specs/std DESTINATION share/kiln OPTIONAL)
if(TARGET kiln_python)
  # Not in lib, which `pip install --target` leaves out.
  install(TARGETS kiln_python LIBRARY DESTINATION libexec/kiln)
  install(DIRECTORY runtime/python/kiln DESTINATION share/kiln/python PATTERN __pycache__ EXCLUDE)
endif()
install(FILES LICENSE DESTINATION share/doc/kiln)
if(KILN_STATIC_LLVM AND NOT KILN_COMPILER)
  # The compiler then holds these libraries' code, whose notices must travel with it.
  foreach(package IN ITEMS llvm-22-dev libyaml-dev libzstd-dev zlib1g-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/kiln
            RENAME ${package}.copyright OPTIONAL)
  endforeach()
endif()
install(FILES docs/kiln.1 DESTINATION share/man/man1)
install(FILES tools/kiln-completion.bash DESTINATION share/bash-completion/completions RENAME kiln)

write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/KilnConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION lib/cmake/Kiln)
install(FILES "${PROJECT_BINARY_DIR}/package/KilnConfigVersion.cmake" tools/cmake/KilnConfig.cmake
              tools/cmake/KilnAddLibrary.cmake tools/cmake/KilnArchitectures.cmake
              tools/cmake/KilnModuleName.cmake
        DESTINATION lib/cmake/Kiln)

configure_file(tools/cmake/kiln.pc.in package/kiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/kiln.pc" DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME kiln)
  set(CPACK_PACKAGE_FILE_NAME kiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The Kiln project")
  set(CPACK_PACKAGE_DESCRIPTION
      "Compiles YAML kernel specs to GPU and CPU code, with a C header of type-checked stubs.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
