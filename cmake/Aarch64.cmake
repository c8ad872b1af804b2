# The toolchain file of the `arm` preset: the host's Clang, and the sysroot and QEMU that
# scripts/test-arm unpacks.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-arm/sysroot)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# An Armv8.0 CPU, so that a later instruction in our code is an error.
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_SYSROOT}/../qemu-aarch64 -cpu cortex-a72
                                  -L ${CMAKE_SYSROOT})

set(ASCJIT_LLVM_CONFIG ${CMAKE_CROSSCOMPILING_EMULATOR}
                       ${CMAKE_SYSROOT}/usr/lib/llvm-22/bin/llvm-config)
find_program(ASCJIT_CLANG clang++-22 REQUIRED)
set(ASCJIT_CLANG_FLAGS --target=${CMAKE_CXX_COMPILER_TARGET} --sysroot=${CMAKE_SYSROOT})
