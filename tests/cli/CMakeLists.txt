# The kiln command, run as a user runs it.
set(python "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support"
           "${Python3_EXECUTABLE}")

foreach(topic usage manual advice build files interrupted units bad_values)
  kiln_add_test(cli.${topic} COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py" -v)
endforeach()

# Every run starts the GPU's driver anew, so the classes are tests of their own, to run side by side.
foreach(class Scalars Values Files Launches)
  string(TOLOWER ${class} name)
  kiln_add_device_test(cli.run.${name}
                       COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/test_run.py" -v ${class})
endforeach()
kiln_add_device_test(cli.photo COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/test_photo.py" -v)
