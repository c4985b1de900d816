include(support/Testing.cmake)

# Each folder with a CMakeLists.txt is one kind of test.
file(GLOB kinds RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM kinds REPLACE "/CMakeLists.txt$" "")
set(KILN_TEST_KINDS "" CACHE STRING "The folders of tests/ to build; all of them if empty")
if(KILN_TEST_KINDS)
  set(kinds ${KILN_TEST_KINDS})
  list(REMOVE_DUPLICATES kinds)
endif()
if(KILN_COMPILER)
  # These build or link the compiler's own code.
  list(REMOVE_ITEM kinds consumer fuzz passes unit)
endif()
foreach(kind IN LISTS kinds)
  add_subdirectory(${kind})
endforeach()
