#pragma once

// Loading and storing a step of each element type. 16-bit floats are widened to float.

#if defined(__F16C__)
#include <immintrin.h>
#endif

#include <tuple>

#include "intrinsics/abi/nans.h"
#include "intrinsics/simd/vec.h"

namespace ascjit::simd::ASCJIT_LEVEL {

using abi::Nans;
using abi::Rounding;
using abi::Type;

/// How a Type is stored in memory.
template <Type type>
using Stored =
    std::tuple_element_t<static_cast<int>(type),
                         std::tuple<void, std::uint16_t, std::uint16_t, float, std::int8_t,
                                    std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                                    std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>>;

/// What formulas compute with.
template <Type type>
using Value = std::conditional_t<abi::is_floating(type), float, Stored<type>>;

/// `other`, with the canonical NaN in each lane where `x` is a NaN.
template <class V>
V mark_nans(V x, V other, Nans nans = Nans::tested) {
  // NOLINTBEGIN(misc-redundant-expression)
  if constexpr (sizeof(V) > register_bytes) {
    // One comparison tests two registers, and NaNs are rare.
    const auto low = half_of<0>(x);
    const auto high = half_of<1>(x);
    if (nans == Nans::tested &&
        __builtin_expect_with_probability(to_bits((low != low) | (high != high)), 0, 0.9999) == 0) {
      return other;
    }
  }
  return x != x ? V(as<float>(0x7FFFFFFF)) : other;
  // NOLINTEND(misc-redundant-expression)
}

/// Gives every NaN the same payload. The compiler may swap or fold the operands that a payload
/// would come from, and that must not change a result.
template <class V>
V canonicalize_nan(V x, Nans nans = Nans::tested) {
  if (nans == Nans::any) return x;
#if defined(__AVX512F__)
  if constexpr (sizeof(V) > register_bytes) {
    return join(canonicalize_nan(half_of<0>(x)), canonicalize_nan(half_of<1>(x)));
  } else if constexpr (sizeof(V) == register_bytes) {
    // One instruction: the two classes of NaN take the first operand, the six others the second.
    const __m512 nan = _mm512_set1_ps(as<float>(0x7FFFFFFF));
    return as<V>(_mm512_fixupimm_ps(nan, as<__m512>(x), _mm512_set1_epi32(0x11111100), 0));
  }
#endif
  return mark_nans(x, x, nans);
}

/// Rounds a float or double, given as bits, so that its `dropped` low bits can be cut off.
template <Rounding mode, int dropped, class V>
V round_bits(V bits) {
  using Word = Lane<V>;
  constexpr Word low = (Word{1} << dropped) - 1;
  const V negative = Word{0} - (bits >> (8 * sizeof(Word) - 1));
  if constexpr (mode == Rounding::floor) return bits + (negative & low);
  if constexpr (mode == Rounding::ceil) return bits + (~negative & low);
  if constexpr (mode == Rounding::away) return bits + (low / 2 + 1);
  if constexpr (mode == Rounding::trunc) return bits;
  return bits + low / 2 + (bits >> dropped & 1);
}

template <std::size_t n>
Vec<float, n> widen_half(Vec<std::uint16_t, n> half) {
#if defined(__F16C__) || defined(__aarch64__)
  return convert<float>(as<Vec<_Float16, n>>(half));
#else
  using Words = Vec<std::uint32_t, n>;
  const Words bits = convert<std::uint32_t>(half);
  const Words size = (bits & 0x7FFFU) << 13;
  // A subnormal is 2^-14 * (1.m - 1), which avoids slow arithmetic on subnormal floats.
  const Words normal = size + (112U << 23);
  const auto subnormal = as<Words>(as<Vec<float, n>>(normal + (1U << 23)) - 0x1p-14F);
  const Words finite = size < (1U << 23) ? subnormal : normal;
  return as<Vec<float, n>>((size >= (31U << 23) ? size | 0x7F800000U : finite) | (bits & 0x8000U)
                                                                                     << 16);
#endif
}

template <Rounding mode = Rounding::even, std::size_t n>
Vec<std::uint16_t, n> narrow_half(Vec<float, n> x) {
  using Halves = Vec<std::uint16_t, n>;
  using Words = Vec<std::uint32_t, n>;
  constexpr bool nearest = mode == Rounding::even || mode == Rounding::none;
  const auto bits = as<Words>(x);
  if constexpr (n > register_bytes / 4) {
    return join(narrow_half<mode>(half_of<0>(x)), narrow_half<mode>(half_of<1>(x)));
  } else if constexpr (mode == Rounding::away) {
    // Setting the last bit moves a tie away from zero, and changes no other rounding.
    const Words nudged = (bits & 0x7FFFFFFFU) == 0x7F800000U ? bits : bits | 1U;
    return narrow_half(as<Vec<float, n>>(nudged));
  } else if constexpr (mode == Rounding::odd) {
    const Halves inward = narrow_half<Rounding::trunc>(x);
    return inward | (convert<std::uint16_t>(widen_half(inward) != x) & 1);
  } else {
#if defined(__F16C__)
    constexpr int control = nearest                   ? _MM_FROUND_TO_NEAREST_INT
                            : mode == Rounding::floor ? _MM_FROUND_TO_NEG_INF
                            : mode == Rounding::ceil  ? _MM_FROUND_TO_POS_INF
                                                      : _MM_FROUND_TO_ZERO;
#if defined(__AVX512F__)
    return as<Halves>(_mm512_cvtps_ph(as<__m512>(x), control));
#else
    return as<Halves>(_mm256_cvtps_ph(as<__m256>(x), control));
#endif
#else
    if constexpr (nearest) {
#if defined(__aarch64__)
      return as<Halves>(convert<_Float16>(x));
#else
      const Words size = bits & 0x7FFFFFFFU;
      // The unit of 0.5's last bit is that of a subnormal half, so the addition rounds.
      const Words subnormal = as<Words>(as<Vec<float, n>>(size) + 0.5F) - as<std::uint32_t>(0.5F);
      const Words normal = round_bits<mode, 13>(size - (112U << 23)) >> 13;
      const Words large = size > 0x7F800000U ? Words(0x7FFFU) : Words(0x7C00U);
      const Words finite = size < (113U << 23) ? subnormal : normal;
      return convert<std::uint16_t>((size >= (143U << 23) ? large : finite) |
                                    (bits >> 16 & 0x8000U));
#endif
    } else {
      // Step away from the nearest half if it lies on the wrong side. A true comparison is -1.
      const Halves half = narrow_half(x);
      const Vec<float, n> value = widen_half(half);
      const auto outward = __builtin_elementwise_abs(value) > __builtin_elementwise_abs(x);
      if constexpr (mode == Rounding::trunc) return half + convert<std::uint16_t>(outward);
      const auto wrong = mode == Rounding::floor ? value > x : value < x;
      return half + convert<std::uint16_t>(wrong & (outward | 1));
    }
#endif
  }
}

template <Type type>
Vec<Value<type>> load(const void* from) {
  if constexpr (type == Type::i4) {
    const auto pairs = convert<std::uint16_t>(read<Vec<std::uint8_t, step_lanes / 2>>(from));
    const auto nibbles = as<Vec<std::int8_t>>((pairs | pairs << 4) & 0x0F0F);
    return (nibbles ^ 8) - 8;
  } else if constexpr (type == Type::f16) {
    const auto* halves = static_cast<const std::uint16_t*>(from);
    using Part = Vec<std::uint16_t, step_lanes / 2>;
    return join(widen_half(read<Part>(halves)), widen_half(read<Part>(halves + step_lanes / 2)));
  } else if constexpr (type == Type::bf16) {
    return as<Vec<float>>(convert<std::uint32_t>(read<Vec<std::uint16_t>>(from)) << 16);
  } else {
    return read<Vec<Stored<type>>>(from);
  }
}

template <Type type, Rounding mode = Rounding::even>
void store(void* to, Vec<Value<type>> x) {
  if constexpr (type == Type::i4) {
    const auto pairs = as<Vec<std::uint16_t, step_lanes / 2>>(x);
    write(to, convert<std::uint8_t>((pairs & 0x0F) | (pairs >> 4 & 0xF0)));
  } else if constexpr (type == Type::f16) {
    write(to, narrow_half<mode>(x));
  } else if constexpr (type == Type::bf16) {
    const auto rounded = as<Vec<float>>(round_bits<mode, 16>(as<Vec<std::uint32_t>>(x)));
    const auto halves = as<Vec<std::uint16_t, 2 * step_lanes>>(mark_nans(x, rounded));
    write(to, shuffle<step_lanes, [](std::size_t i) { return 2 * i + 1; }>(halves, halves));
  } else {
    write(to, x);
  }
}

/// For bytes, which need no rounding. LLVM understands this conversion, unlike the instruction's
/// intrinsic, so it drops both this one and the next op's conversion back to float.
template <class Bytes>
void store_as_halves(void* to, Bytes x) {
#if defined(__F16C__)
  write(to, convert<_Float16>(half_of<0>(x)));
  write(static_cast<_Float16*>(to) + step_lanes / 2, convert<_Float16>(half_of<1>(x)));
#else
  store<Type::f16>(to, convert<float>(x));
#endif
}

/// A scalar, given as bits, in every lane.
template <Type type>
Vec<Value<type>> splat(std::uint64_t bits) {
  if constexpr (type == Type::f32) {
    return as<float>(static_cast<std::uint32_t>(bits));
  } else {
    const Vec<Stored<type>> stored = static_cast<Stored<type>>(bits);
    return load<type>(&stored);
  }
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
