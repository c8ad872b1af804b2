find_package(xsimd REQUIRED)
# Static, so that the library needs no Boost at run time.
if(NOT ASCJIT_SHARED_BOOST)
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context GLOBAL)

# Lowest first. The headers at the top are the interface, which the subfolders may use too.
ascjit_declare_folder(intrinsics/abi)
ascjit_declare_folder(intrinsics intrinsics/abi)
ascjit_declare_folder(intrinsics/simd intrinsics/abi)
ascjit_add_folder(intrinsics/runtime USES intrinsics intrinsics/simd LIBRARIES Boost::context)
if(ASCJIT_SANITIZE)
  # See stack_switches.h.
  set_source_files_properties(runtime/fiber.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()

# The loops are compiled once for each ISA level.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(levels sse2 avx2 avx512)
  set(march_sse2 x86-64)
  set(march_avx2 x86-64-v3)
  set(march_avx512 x86-64-v4 -mprefer-vector-width=512)
else()
  set(levels neon)
  set(march_neon armv8-a)
endif()

# The loops use Clang's vector types, and their bitcode must suit our LLVM, so its Clang compiles
# them whichever compiler builds the rest. Everything inlines: a shared out-of-line copy of a
# library function could bring one level's instructions into another.
get_target_property(xsimd_includes xsimd INTERFACE_INCLUDE_DIRECTORIES)
# Naming a system folder again, by any path, would break #include_next.
foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  file(REAL_PATH ${folder} real_folder)
  list(REMOVE_ITEM xsimd_includes ${folder} ${real_folder})
endforeach()
list(TRANSFORM xsimd_includes PREPEND -isystem)
ascjit_make_view(simd_view simd intrinsics/simd)
# The frame pointer aligns spills; see align_spills() in frontend/ir/backend.cpp.
set(simd_flags
    -std=c++20 -O2 -DNDEBUG -fPIC -fvisibility=hidden -fno-exceptions -fno-math-errno
    -fno-omit-frame-pointer
    -ffp-contract=off -fno-strict-aliasing -fwrapv -fconstexpr-steps=100000000 -mllvm
    -inline-threshold=100000 ${ASCJIT_WARNINGS} -Wno-psabi -I${simd_view}
    ${xsimd_includes} ${ASCJIT_CLANG_FLAGS})

function(compile_level level source output)
  cmake_path(GET source FILENAME name)
  add_custom_command(
    OUTPUT ${output}
    COMMAND
      ${CMAKE_CXX_COMPILER_LAUNCHER} ${ASCJIT_CLANG} ${simd_flags} -march=${march_${level}}
      -DASCJIT_LEVEL=${level} ${ARGN} ${use_precompiled} -MD -MF ${output}.d -c ${source} -o ${output}
    DEPENDS ${source} ${precompiled}
    DEPFILE ${output}.d
    COMMENT "Building ${name} for ${level}"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# xsimd and the catalog of formulas are half of the time to compile each translation unit.
file(CONFIGURE OUTPUT precompiled.h CONTENT [[
#include "intrinsics/simd/catalog.h"
#include "intrinsics/simd/step.h"
]])

# Few translation units, but more than one, so that they can compile at once.
set(simd ${CMAKE_CURRENT_SOURCE_DIR}/simd)
file(GLOB loops CONFIGURE_DEPENDS ${simd}/*.cpp)
list(REMOVE_ITEM loops ${simd}/bitcode.cpp ${simd}/sweep.cpp)
list(TRANSFORM loops REPLACE ".+" "#include \"\\0\"\n")
list(JOIN loops "" loops)
file(CONFIGURE OUTPUT loops.cpp CONTENT "${loops}")

foreach(level IN LISTS levels)
  set(base ${CMAKE_CURRENT_BINARY_DIR}/${level})
  set(precompiled "")
  set(use_precompiled "")
  if(ASCJIT_PCH)
    compile_level(${level} ${CMAKE_CURRENT_BINARY_DIR}/precompiled.h ${base}.pch -x c++-header
                  -fpch-instantiate-templates)
    set(precompiled ${base}.pch)
    set(use_precompiled -include-pch ${precompiled})
  endif()
  compile_level(${level} ${simd}/sweep.cpp ${base}.sweep.o)
  compile_level(${level} ${CMAKE_CURRENT_BINARY_DIR}/loops.cpp ${base}.loops.o)
  compile_level(${level} ${simd}/bitcode.cpp ${base}.bc -emit-llvm)
  list(APPEND objects ${base}.sweep.o ${base}.loops.o)
  list(APPEND bitcodes ${base}.bc)
endforeach()
add_library(ascjit_intrinsics_simd STATIC ${objects} ${bitcodes})
set_target_properties(ascjit_intrinsics_simd PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(ascjit PRIVATE ascjit_intrinsics_simd)

# Everything that compiling a kernel reads goes into the library.
ascjit_embed_folder(api ${CMAKE_CURRENT_SOURCE_DIR}/include)
ascjit_embed_folder(api/intrinsics/abi ${CMAKE_CURRENT_SOURCE_DIR}/abi)
# Kernels include parts of the API by these names. Each gives the whole.
foreach(
  alias
  adv_api/reduce/sum.h
  interface/kernel_common.h
  interface/kernel_operator_vec_vconv_intf.h
  interface/kernel_type.h
  kernel_common.h
  kernel_event.h
  kernel_macros.h
  kernel_operator_intf.h
  kernel_tensor.h
  kernel_tpipe_impl.h
  kernel_type.h
  kernel_utils.h
  lib/quantization/ascend_antiquant.h
  lib/rmsnorm/rmsnorm.h
  stub_def.h
  stub_fun.h)
  ascjit_embed(api/${alias} ${CMAKE_CURRENT_SOURCE_DIR}/include/kernel_operator.h)
endforeach()
foreach(
  alias
  asc_bf16.h
  asc_fp16.h
  cpp/kernel_simt_math_intf.h
  cpp/kernel_simt_warp_level_intf.h
  device_atomic_functions.h
  device_functions.h
  device_sync_functions.h
  device_warp_functions.h
  math_functions.h)
  ascjit_embed(api/simt_api/${alias} ${CMAKE_CURRENT_SOURCE_DIR}/include/simt_api/asc_simt.h)
endforeach()
ascjit_embed_folder(std ${CMAKE_CURRENT_SOURCE_DIR}/std)
ascjit_embed_files(clang/include ${ASCJIT_CLANG_HEADER_DIR} ${ASCJIT_CLANG_HEADERS})
ascjit_embed_files(bitcode ${CMAKE_CURRENT_BINARY_DIR} ${bitcodes})
