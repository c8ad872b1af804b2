find_package(GTest REQUIRED)

# One program and one CTest entry for each area, from every *_test.cpp in the folder `area`.
function(ascjit_add_test area)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*_test.cpp)
  add_executable(${area}_test ${sources})
  target_link_libraries(${area}_test PRIVATE ascjit ascjit_settings GTest::gmock_main ${ARGN})
  target_compile_definitions(${area}_test PRIVATE ASCJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${area}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${area} COMMAND ${area}_test --gtest_brief=1)
  set_tests_properties(${area} PROPERTIES TIMEOUT 900)
endfunction()
ascjit_add_test(bench)

ascjit_add_test(data)
add_subdirectory(cli)
