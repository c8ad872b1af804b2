find_package(Python REQUIRED COMPONENTS Interpreter)
if(CMAKE_CROSSCOMPILING)
  # These need gdb, Chromium and mypy for the other CPU.
  set(ignored test_gdb.py test_page.py test_typing.py)
  list(TRANSFORM ignored PREPEND --ignore=${CMAKE_CURRENT_SOURCE_DIR}/)
endif()
add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${ignored}
                             ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
