#pragma once

// Functions that xsimd lacks, or defines otherwise than we do.

#include "intrinsics/simd/batch.h"

namespace ascjit::simd::ASCJIT_LEVEL {

/// Within 1.5 ulp everywhere, subnormal results included. xsimd's overflows early and underflows
/// wrongly.
inline Floats exp(Floats x) {
  // Past these limits the result is infinite or zero. A NaN passes both.
  x = xsimd::select(x > Floats(89.0F), Floats(89.0F), x);
  x = xsimd::select(x < Floats(-104.0F), Floats(-104.0F), x);
  // x = n ln 2 + r. Adding this constant rounds n, and leaves n + 254 in the low bits.
  const Floats shifter(0x1.8p23F + 254);
  const Floats shifted = xsimd::fma(x, Floats(0x1.715476p0F), shifter);
  const Floats n = shifted - shifter;
  Floats r = xsimd::fma(n, Floats(-0x1.62e4p-1F), x);
  r = xsimd::fma(n, Floats(-0x1.7f7d1cp-20F), r);
  // Minimax for the relative error on |r| <= ln 2 / 2.
  Floats p(0x1.6a2352p-10F);
  p = xsimd::fma(p, r, Floats(0x1.123a6cp-7F));
  p = xsimd::fma(p, r, Floats(0x1.5558f4p-5F));
  p = xsimd::fma(p, r, Floats(0x1.555490p-3F));
  p = xsimd::fma(p, r, Floats(0x1.fffffcp-2F));
  p = xsimd::fma(p, r, Floats(1.0F));
  p = xsimd::fma(p, r, Floats(1.0F));
#if defined(__AVX512F__)
  return _mm512_scalef_ps(p, n);
#else
  // 2^n as two factors, each of which is a normal float.
  const auto both = as<Batch<std::uint32_t> >(shifted);
  const auto first = both >> 1;
  return p * as<Floats>(first << 23) * as<Floats>((both - first) << 23);
#endif
}

/// The sign changes no number. It hides the root from LLVM's instruction selector, which drops a
/// choice between a root and a NaN, and with it the payload that settle() gives.
inline Floats square_root(Floats x) { return xsimd::copysign(xsimd::sqrt(x), x); }

/// A NaN wins, and -0 is below +0, so the order of the operands does not matter.
template <class T>
Batch<T> maximum(Batch<T> a, Batch<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return xsimd::max(a, b);
  } else {
    const Floats larger = xsimd::max(a, b) & xsimd::max(b, a);
    return xsimd::select(xsimd::isnan(a) | xsimd::isnan(b), Floats(as<float>(0x7FFFFFFF)), larger);
  }
}

template <class T>
Batch<T> minimum(Batch<T> a, Batch<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return xsimd::min(a, b);
  } else {
    // Given a NaN, one of the two has it, and its bits survive the `or`.
    return xsimd::min(a, b) | xsimd::min(b, a);
  }
}

template <class T>
Batch<T> relu(Batch<T> x) {
  if constexpr (std::is_integral_v<T>) {
    return xsimd::max(x, Batch<T>(0));
  } else {
    return xsimd::select(x <= Floats(0.0F), Floats(0.0F), x);
  }
}

/// Rounds to a whole number, keeping the sign of a zero.
template <abi::Rounding mode>
Floats round_whole(Floats x) {
  const Floats sign = x & Floats(-0.0F);
  const Floats whole = [&] {
    if constexpr (mode == abi::Rounding::floor) return xsimd::floor(x);
    if constexpr (mode == abi::Rounding::ceil) return xsimd::ceil(x);
    if constexpr (mode == abi::Rounding::trunc) return xsimd::trunc(x);
    // The float just below 0.5, as 0.5 itself would carry that float to 1.
    if constexpr (mode == abi::Rounding::away) {
      return xsimd::trunc(x + (Floats(0x1.fffffep-2F) | sign));
    }
    return xsimd::nearbyint(x);
  }();
  // SSE2 has no rounding instruction, and xsimd's substitute loses the sign.
  return register_bytes == 16 ? whole | sign : whole;
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
