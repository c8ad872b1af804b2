find_package(GTest REQUIRED)

# Tests may include any folder.
include_directories(${PROJECT_SOURCE_DIR})

# One program and one CTest entry for each area, from every *_test.cpp in the folder `area`.
function(ascjit_add_test area)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*_test.cpp)
  add_executable(${area}_test ${sources})
  target_link_libraries(${area}_test PRIVATE ascjit ascjit_settings GTest::gmock_main ${ARGN})
  target_compile_definitions(${area}_test PRIVATE ASCJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${area}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${CMAKE_CURRENT_BINARY_DIR})
  # The first area precompiles the headers for all.
  if(area STREQUAL "data")
    target_precompile_headers(data_test PRIVATE <ascjit/ascjit.h> <gmock/gmock.h> <algorithm> <cmath>
                              <filesystem> <fstream> <random> <thread>)
  else()
    target_precompile_headers(${area}_test REUSE_FROM data_test)
  endif()
  add_test(NAME ${area} COMMAND ${area}_test --gtest_brief=1)
endfunction()

ascjit_add_test(data)
ascjit_add_test(bench)
if(ASCJIT_BUILD_BENCHMARKS)
  target_sources(bench_test PRIVATE bench/suite/cases_test.cpp bench/suite/shapes_test.cpp)
  target_link_libraries(bench_test PRIVATE ascjit_suite ascjit_bench_baseline)
  add_test(NAME bench_driver COMMAND ascjit-suite --quick --case axpy,row-loop --size cache
                                      --peers none)
  set_tests_properties(
    bench_driver PROPERTIES PASS_REGULAR_EXPRESSION "axpy +\\| cache.*row-loop +\\| cache.*geometric mean"
                            ENVIRONMENT ASCJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/bench_cache)
  # It compares each op with its loop before timing them.
  add_test(NAME bench_ops COMMAND ascjit-suite --quick --section ops --peers none)
  set_tests_properties(bench_ops PROPERTIES ENVIRONMENT
                                            ASCJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/bench_cache)
endif()

add_subdirectory(c)
add_subdirectory(cli)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(released)
if(NOT ASCJIT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(torch)
endif()
if(ASCJIT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

# The kit that the areas below share: fixtures, generators and the scalar model.
add_library(test_support STATIC support/elementwise.cpp support/fixtures.cpp
                                support/local_kernels.cpp support/numbers.cpp)
target_link_libraries(test_support PRIVATE ascjit ascjit_settings GTest::gtest)
target_compile_definitions(test_support PRIVATE ASCJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

ascjit_add_test(intrinsics test_support)
ascjit_add_test(check test_support)
target_sources(check_test PRIVATE ../engine/check/taint_shadow.cpp)
ascjit_add_test(library test_support)
ascjit_add_test(matmul test_support)
ascjit_add_test(registers test_support)
target_sources(registers_test PRIVATE registers/trial.cpp)
ascjit_add_test(simt test_support)
ascjit_add_test(frontend test_support)
ascjit_add_test(engine test_support)
target_sources(engine_test PRIVATE ../engine/dispatch/cpu_quota.cpp)
ascjit_add_test(host test_support)
ascjit_add_test(operator test_support)
ascjit_add_test(fusion test_support)
target_sources(fusion_test PRIVATE fusion/random_kernel.cpp fusion/random_rows.cpp)
# Pruning our headers changes no result, so tests of each part of the API also run without it.
function(ascjit_add_unpruned_test area filter)
  add_test(NAME ${area}_unpruned COMMAND ${area}_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${area}_unpruned PROPERTIES ENVIRONMENT ASCJIT_PRUNE=0)
endfunction()
ascjit_add_unpruned_test(frontend RealKernels.*:Dialect.*:Source.UsesTheFreestanding*)
# One ISA level is enough. A source with errors is always parsed whole, so the refusals are left out.
foreach(area intrinsics library matmul)
  ascjit_add_unpruned_test(${area} -*_literal:*/avx*:VectorMisuse.*:CubeRules.*)
endforeach()
# These fork from several threads and measure memory, which the sanitizers' runtimes do not bear.
if(NOT ASCJIT_SANITIZE)
  ascjit_add_test(guest test_support)
  llvm_config(shared_llvm --quote-paths --link-shared --libfiles)
  target_compile_definitions(guest_test PRIVATE ASCJIT_SHARED_LLVM="${shared_llvm}")
endif()
