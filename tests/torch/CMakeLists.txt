add_test(NAME torch COMMAND ${ASCJIT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                            ${CMAKE_CURRENT_SOURCE_DIR}/test_torch_npu.py
                            ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
set_tests_properties(torch PROPERTIES ENVIRONMENT ASCJIT_BUILD_DIR=${PROJECT_BINARY_DIR})
