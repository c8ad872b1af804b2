#pragma once

// How the runtime's functions become the symbols that kernels call.

#include <type_traits>
#include <vector>

#include "intrinsics/runtime/core.h"

namespace ascjit::runtime {

/// Gives `Result function(Core&, Args...)` the ABI's form, and turns a Fault into the block's end.
template <auto function>
struct Guard;

template <class Result, class... Args, Result (*function)(Core&, Args...)>
struct Guard<function> {
  static Result call(abi::Core* base, abi::Site site, Args... args) noexcept {
    Core& core = *static_cast<Core*>(base);
    core.site = site;
    try {
      return function(core, args...);
    } catch (...) {
      core.record_fault();
    }
    core.abandon();
  }
};

/// `Declared` makes the compiler check the function against its declaration in the ABI.
template <class Declared, auto function>
Import make_import(std::string_view name) {
  static_assert(std::is_convertible_v<Declared*, decltype(&Guard<function>::call)>);
  return {name, reinterpret_cast<void*>(&Guard<function>::call)};
}

/// The Import through which the local function `name` serves __ascjit_name.
#define ASCJIT_IMPORT(name) make_import<decltype(abi::__ascjit_##name), name>("__ascjit_" #name)

// Each file's share of imports().
std::vector<Import> compare_imports();
std::vector<Import> copy_imports();
std::vector<Import> crosscore_imports();
std::vector<Import> cube_imports();
std::vector<Import> cube_copy_imports();
std::vector<Import> dump_imports();
std::vector<Import> matmul_imports();
std::vector<Import> normalize_imports();
std::vector<Import> permute_imports();
std::vector<Import> positional_imports();
std::vector<Import> print_imports();
std::vector<Import> quantize_imports();
std::vector<Import> reduce_imports();
std::vector<Import> rows_imports();
std::vector<Import> shape_imports();
std::vector<Import> sort_imports();
std::vector<Import> vector_imports();

}  // namespace ascjit::runtime
