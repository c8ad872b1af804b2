#pragma once

// The supported formulas as a list, to instantiate code from.

#include <array>

#include "intrinsics/simd/level.h"

namespace ascjit::simd::ASCJIT_LEVEL {

inline constexpr auto type_count = static_cast<std::size_t>(abi::Type::count);

struct Catalog {
  std::size_t size = 0;
  std::array<abi::Formula, 512> formulas{};
};

/// The formulas of the ops from `first` to before `last`.
consteval Catalog catalog_of(abi::Op first, abi::Op last) {
  Catalog catalog;
  for (auto op = first; op != last; op = static_cast<abi::Op>(static_cast<int>(op) + 1)) {
    for (std::size_t pair = 0; pair < type_count * type_count; ++pair) {
      for (std::uint32_t mode = 0; mode < abi::mode_count(op); ++mode) {
        const abi::Formula f = abi::formula(op, static_cast<abi::Type>(pair / type_count),
                                            static_cast<abi::Type>(pair % type_count), mode);
        if (abi::is_supported(f)) catalog.formulas[catalog.size++] = f;
      }
    }
  }
  return catalog;
}

inline constexpr Catalog elementwise = catalog_of(abi::Op::duplicate, abi::Op::reduce_sum);
inline constexpr Catalog reductions = catalog_of(abi::Op::reduce_sum, abi::Op::count);

/// An array of make<f>() for each formula f.
template <const Catalog& catalog, class Make>
consteval auto instantiate(Make make) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return std::array{make.template operator()<catalog.formulas[i]>()...};
  }(std::make_index_sequence<catalog.size>());
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
