add_test(NAME docs COMMAND ${ASCJIT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                           ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES ENVIRONMENT ASCJIT_BUILD_DIR=${PROJECT_BINARY_DIR})
