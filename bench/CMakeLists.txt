find_package(Threads REQUIRED)
ascjit_add_folder(bench/harness PRIVATE engine/support LIBRARIES Threads::Threads)

if(NOT ASCJIT_BUILD_BENCHMARKS)
  return()
endif()

set(ASCJIT_BENCH_ARCH native CACHE STRING "The -march of the suite's hand-written loops")
find_package(xsimd REQUIRED)
# Only the headers: Debian's target links to an xtl that may not be there.
get_target_property(xsimd_dirs xsimd INTERFACE_INCLUDE_DIRECTORIES)
list(GET xsimd_dirs 0 xsimd_dir)
find_package(CLI11 REQUIRED)
find_package(OpenCL QUIET)

ascjit_declare_folder(bench/baseline)

function(ascjit_add_baseline target arch)
  add_library(${target} OBJECT baseline/loops.cpp baseline/ops.cpp baseline/shapes.cpp)
  ascjit_target_sees(${target} bench/baseline)
  target_link_libraries(${target} PRIVATE ascjit_settings)
  target_include_directories(${target} SYSTEM PRIVATE ${xsimd_dir})
  # Functions that take wide vectors are all inlined, so their calling convention does not matter.
  # The frame pointer aligns spills, as in ascjit's own loops.
  target_compile_options(${target} PRIVATE -O3 -fno-math-errno -fno-omit-frame-pointer -Wno-psabi
                                           -march=${arch})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(${target} PRIVATE -mprefer-vector-width=512)
  else()
    target_compile_options(${target} PRIVATE
                           -include${PROJECT_SOURCE_DIR}/intrinsics/simd/exact_neon.h)
  endif()
endfunction()
ascjit_add_baseline(ascjit_bench_baseline ${ASCJIT_BENCH_ARCH})

# Whatever this CPU has, the loops must compile on any other.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(arch x86-64 x86-64-v2 x86-64-v3 x86-64-v4)
    ascjit_add_baseline(ascjit_bench_baseline_${arch} ${arch})
    set_target_properties(ascjit_bench_baseline_${arch} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    if(NOT ASCJIT_BUILD_TESTS)
      set_target_properties(ascjit_bench_baseline_${arch} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
endif()

# The cases, which the tests use too. A program adds the loops of one level.
add_library(ascjit_suite STATIC baseline/team.cpp)
ascjit_target_sees(ascjit_suite bench/baseline)
target_link_libraries(ascjit_suite PUBLIC ascjit ascjit_settings Threads::Threads)
ascjit_declare_folder(bench/kernels/shapes)
ascjit_add_folder(bench/cases USES bench/baseline PRIVATE bench/kernels/shapes INTO ascjit_suite)
target_compile_definitions(ascjit_bench_cases PRIVATE ASCJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The rest of the suite's program, with its main().
add_library(ascjit_suite_driver STATIC peers/openblas.cpp peers/python.cpp)
ascjit_declare_folder(bench/peers bench/cases)
ascjit_target_sees(ascjit_suite_driver bench/peers)
target_link_libraries(ascjit_suite_driver PRIVATE ascjit_suite ${CMAKE_DL_LIBS})
if(OpenCL_FOUND)
  target_sources(ascjit_suite_driver PRIVATE peers/pocl.cpp)
  target_link_libraries(ascjit_suite_driver PRIVATE OpenCL::OpenCL)
else()
  target_sources(ascjit_suite_driver PRIVATE peers/no_pocl.cpp)
endif()

ascjit_add_folder(bench/suite USES bench/peers PRIVATE bench/harness engine/support
                  INTO ascjit_suite_driver LIBRARIES CLI11::CLI11)
target_compile_definitions(ascjit_bench_suite PRIVATE ASCJIT_XSIMD_DIR="${xsimd_dir}"
                                                      ASCJIT_CLANG="${ASCJIT_CLANG}")

# A program runs its kernels at the level of its loops.
add_executable(ascjit-suite $<TARGET_OBJECTS:ascjit_bench_baseline>)
target_link_libraries(ascjit-suite PRIVATE ascjit_suite_driver)
if(TARGET ascjit_bench_baseline_x86-64-v3)
  add_executable(ascjit-suite-avx2 EXCLUDE_FROM_ALL
                 $<TARGET_OBJECTS:ascjit_bench_baseline_x86-64-v3>)
  target_link_libraries(ascjit-suite-avx2 PRIVATE ascjit_suite_driver)
endif()
