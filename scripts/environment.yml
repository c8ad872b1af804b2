# What the scripts install from conda-forge, into build-conda/: where the distribution has no
# LLVM 22, and for scripts/wheel. On Arm, the scripts replace linux-64 with linux-aarch64.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake
  - ninja
  # The other build of Clang writes this folder's path into everything that it links.
  - clangxx=22=default_nocfg*
  - clangdev=22
  - llvmdev=22
  - lld=22
  - compiler-rt=22
  - sysroot_linux-64=2.28
  # No older than the GCC that built LLVM's libraries.
  - libstdcxx-devel_linux-64=14
  - libgcc-devel_linux-64=14
  - zlib
  - zstd-static
  - xsimd=14
  - libboost-devel=1.85
  - fmt=9.1
  - cli11=2.3
  - nlohmann_json=3.11
  - gtest=1.12
  - gmock=1.12
  - python=3.11
  - numpy
  - pytest
  - pkgconf
  - gdb
  - lcov
  - auditwheel
  - patchelf
