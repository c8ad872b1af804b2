#pragma once

// The supported formulas as a list, to instantiate code from.

#include <array>

#include "intrinsics/simd/level.h"

namespace ascjit::simd::ASCJIT_LEVEL {

inline constexpr auto type_count = static_cast<std::size_t>(abi::Type::count);

/// A bit for each of the Instructions that has it.
constexpr std::uint32_t sets_with(abi::Formula f) {
  std::uint32_t sets = 0;
  for (int set = 0; set < static_cast<int>(abi::Instructions::count); ++set) {
    if (abi::is_supported(f, static_cast<abi::Instructions>(set))) sets |= 1U << set;
  }
  return sets;
}

struct Catalog {
  std::size_t size = 0;
  std::array<abi::Formula, 640> formulas{};
};

/// The reductions that any chip has, or all its other formulas.
consteval Catalog catalog_of(bool reductions) {
  Catalog catalog;
  for (int number = 0; number < static_cast<int>(abi::Op::count); ++number) {
    const auto op = static_cast<abi::Op>(number);
    if ((abi::info_of(op).trait == abi::ops::reduces) != reductions) continue;
    const std::uint32_t modes = abi::info_of(op).modes;
    for (std::size_t pair = 0; pair < type_count * type_count; ++pair) {
      const auto dst = static_cast<abi::Type>(pair / type_count);
      const auto src = static_cast<abi::Type>(pair % type_count);
      // Functions never convert, and there are many: trying them all is slow to compile.
      if (abi::is_library(op) && dst != src) continue;
      for (std::uint32_t mode = 0; mode < modes; ++mode) {
        const abi::Formula f = abi::formula(op, dst, src, mode);
        if (sets_with(f) != 0) catalog.formulas[catalog.size++] = f;
      }
    }
  }
  return catalog;
}

inline constexpr Catalog elementwise = catalog_of(false);
inline constexpr Catalog reductions = catalog_of(true);

inline constexpr Catalog maxima = {
    2,
    {abi::formula(abi::Op::reduce_max, abi::Type::f16, abi::Type::f16),
     abi::formula(abi::Op::reduce_max, abi::Type::f32, abi::Type::f32)}};

/// Casts from float that no chip has. The compiler uses one in place of a chain of casts.
inline constexpr Catalog direct_casts = [] {
  using enum abi::Rounding;
  Catalog catalog;
  for (const abi::Type to : {abi::Type::i4, abi::Type::i8, abi::Type::u8}) {
    for (const abi::Rounding mode : {even, floor, ceil, away, trunc}) {
      catalog.formulas[catalog.size++] =
          abi::formula(abi::Op::cast, to, abi::Type::f32, static_cast<std::uint32_t>(mode));
    }
  }
  return catalog;
}();

/// An array of make<f>() for each formula f.
template <const Catalog& catalog, class Make>
consteval auto instantiate(Make make) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return std::array{make.template operator()<catalog.formulas[i]>()...};
  }(std::make_index_sequence<catalog.size>());
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
