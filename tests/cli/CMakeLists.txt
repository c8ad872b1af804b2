# Debian's packages belong to the Python in /usr/bin, which need not be the first on the PATH.
find_program(ASCJIT_TEST_PYTHON python3 HINTS /usr/bin DOC "A Python with NumPy and pytest")

if(ASCJIT_SANITIZE OR CMAKE_CROSSCOMPILING)
  # These build programs with the system's compiler, and run ours in a root without /proc.
  set(ignored --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_install.py
              --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_toolkit.py)
endif()

if(CMAKE_CROSSCOMPILING)
  # These need gdb and Clang's tools for the other CPU.
  foreach(name debug editor header_docs)
    list(APPEND ignored --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  endforeach()
  list(APPEND ignored -k "not test_gdb")
endif()

if(ASCJIT_SANITIZE MATCHES thread)
  # Their programs race on purpose.
  list(APPEND ignored --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_host_faults.py)
endif()

add_test(NAME cli COMMAND ${ASCJIT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${ignored}
                          ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(
  cli PROPERTIES ENVIRONMENT "ASCJIT_BUILD_DIR=${PROJECT_BINARY_DIR};CMAKE_COMMAND=${CMAKE_COMMAND}")
