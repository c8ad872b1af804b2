#pragma once

// Clang's vector types. They do what xsimd has no portable form for: changing the width of
// elements, shuffling two registers, and packing comparisons into bits.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "intrinsics/simd/level.h"

namespace ascjit::simd::ASCJIT_LEVEL {

template <class T, std::size_t lanes = step_lanes>
using Vec = T __attribute__((ext_vector_type(lanes)));

template <class V>
using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr std::size_t lane_count = __builtin_vectorelements(V);

template <class To, class From>
To as(From from) {
  return __builtin_bit_cast(To, from);
}

/// Converts each lane's value.
template <class T, class V>
Vec<T, lane_count<V>> convert(V v) {
  return __builtin_convertvector(v, Vec<T, lane_count<V>>);
}

template <class V>
V read(const void* from) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    V value;
  };
  return static_cast<const Unaligned*>(from)->value;
}

template <class V>
void write(void* to, V v) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    V value;
  };
  static_cast<Unaligned*>(to)->value = v;
}

/// Lane i of the result is lane index(i) of `a` followed by `b`.
template <std::size_t lanes, auto index, class V>
Vec<Lane<V>, lanes> shuffle(V a, V b) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return __builtin_shufflevector(a, b, index(i)...);
  }(std::make_index_sequence<lanes>());
}

template <std::size_t which, class V>
auto half_of(V v) {
  constexpr std::size_t lanes = lane_count<V> / 2;
  return shuffle<lanes, [](std::size_t i) { return which * lanes + i; }>(v, v);
}

template <class V>
auto join(V low, V high) {
  return shuffle<2 * lane_count<V>, [](std::size_t i) { return i; }>(low, high);
}

/// a * b + c, rounded once where the level can. V is a vector or an xsimd batch of floats; xsimd 8
/// itself uses no FMA with AVX-512.
template <class V>
V multiply_add(V a, V b, V c) {
#if defined(__FMA__) || defined(__aarch64__)
  using Reals = Vec<float, sizeof(V) / sizeof(float)>;
  return as<V>(__builtin_elementwise_fma(as<Reals>(a), as<Reals>(b), as<Reals>(c)));
#else
  return a * b + c;
#endif
}

/// An integer with a bit for each of `lanes`.
template <std::size_t lanes>
using Bits = std::conditional_t<lanes <= 8, std::uint8_t,
                                std::conditional_t<lanes == 16, std::uint16_t, std::uint32_t>>;

/// Packs the result of a comparison.
template <class V>
Bits<lane_count<V>> to_bits(V flags) {
  if constexpr (lane_count<V> == 4) {
    return to_bits(join(flags, V{}));
  } else {
    return as<Bits<lane_count<V>>>(convert<bool>(flags));
  }
}

/// Takes a lane from `yes` where its bit is set.
template <class V>
V choose(Bits<lane_count<V>> bits, V yes, V no) {
  return as<Vec<bool, lane_count<V>>>(bits) ? yes : no;
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
