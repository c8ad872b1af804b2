# Finds LLVM and Clang 22, and makes the target ascjit_llvm from their static libraries. The
# packages' own CMake targets name the shared libLLVM, which could clash with a host's.

function(llvm_config variable)
  execute_process(COMMAND ${ASCJIT_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

llvm_config(llvm_version --version)
if(NOT llvm_version MATCHES "^22\\.")
  message(FATAL_ERROR "ascjit needs LLVM 22, but ${ASCJIT_LLVM_CONFIG} is ${llvm_version}")
endif()
llvm_config(llvm_bin --quote-paths --bindir)
llvm_config(llvm_include --quote-paths --includedir)
llvm_config(llvm_lib --quote-paths --libdir)
llvm_config(
  llvm_libraries --quote-paths --link-static --libfiles native orcjit passes linker bitreader option
  coverage lto frontenddriver frontendhlsl frontendopenmp windowsdriver)
find_program(ASCJIT_CLANG clang++ HINTS ${llvm_bin} NO_DEFAULT_PATH REQUIRED)

set(clang_libraries CodeGen Frontend Driver Options Parse Serialization Sema APINotes Analysis
                    AnalysisLifetimeSafety Edit ASTMatchers AST Lex Basic Support)
list(TRANSFORM clang_libraries REPLACE ".+" "${llvm_lib}/libclang\\0.a")

# Compiled kernels call these for half and bfloat16_t, which libgcc 12 covers only in part.
execute_process(
  COMMAND ${ASCJIT_CLANG} ${ASCJIT_CLANG_FLAGS} -resource-dir=${llvm_lib}/clang/22
          --rtlib=compiler-rt -print-libgcc-file-name
  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ASCJIT_ZSTD zstd REQUIRED)

add_library(ascjit_llvm INTERFACE)
target_include_directories(ascjit_llvm SYSTEM INTERFACE ${llvm_include})
target_link_libraries(
  ascjit_llvm INTERFACE -Wl,--start-group ${clang_libraries} ${llvm_libraries} -Wl,--end-group
                        ${builtins} ZLIB::ZLIB ${ASCJIT_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})

# Clang's own headers, less those for other targets and languages.
set(ASCJIT_CLANG_HEADER_DIR ${llvm_lib}/clang/22/include)
file(GLOB ASCJIT_CLANG_HEADERS ${ASCJIT_CLANG_HEADER_DIR}/*.h)
set(foreign "__clang_|altivec|hexagon|hvx|hlsl|htm|larch|lasx|lsx|msa|opencl|riscv|s390|sifive|andes"
            "|vecintrin|velintrin|wasm|arm_(cde|mve|sme|sve)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND foreign "|arm")
endif()
string(JOIN "" foreign ${foreign})
list(FILTER ASCJIT_CLANG_HEADERS EXCLUDE REGEX "/include/(${foreign})[^/]*$")
