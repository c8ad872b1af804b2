cmake_minimum_required(VERSION 3.25)
project(
  ascjit
  VERSION 0.1.0
  DESCRIPTION "Runs Ascend C kernels on CPUs"
  LANGUAGES C CXX)

option(ASCJIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ASCJIT_BUILD_BENCHMARKS "Build the benchmark suite" ${PROJECT_IS_TOP_LEVEL})
option(ASCJIT_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Settings.cmake)
include(cmake/Llvm.cmake)

# Each folder adds its code to this one library.
add_library(ascjit SHARED)
add_library(ascjit::ascjit ALIAS ascjit)
target_compile_features(ascjit PUBLIC cxx_std_20)
target_include_directories(
  ascjit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ascjit PRIVATE ascjit_settings ascjit_llvm)
target_link_options(
  ascjit PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
  LINKER:--build-id LINKER:--gc-sections LINKER:-z,defs LINKER:-Bsymbolic-functions
  LINKER:--as-needed LINKER:--exclude-libs,ALL)
# LLVM has over 100,000 relocations, which every start of a program reads.
include(CheckLinkerFlag)
check_linker_flag(CXX "LINKER:-z,pack-relative-relocs,--fatal-warnings" ASCJIT_HAS_RELR)
target_link_options(ascjit PRIVATE $<$<BOOL:${ASCJIT_HAS_RELR}>:LINKER:-z,pack-relative-relocs>)
set_target_properties(
  ascjit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                    LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

add_subdirectory(intrinsics)
add_subdirectory(frontend)
add_subdirectory(engine)
add_subdirectory(bench)
add_subdirectory(cli)
include(cmake/Install.cmake)

if(ASCJIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
