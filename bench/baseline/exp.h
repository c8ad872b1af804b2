#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "bench/baseline/map.h"

namespace ascjit::baseline {

/// 2^(i / Steps), from the Taylor series.
template <std::size_t Steps>
inline constexpr std::array<float, Steps> powers_of_two = [] {
  std::array<float, Steps> table{};
  for (std::size_t i = 0; i < Steps; ++i) {
    const double x = std::numbers::ln2 * static_cast<double>(i) / Steps;
    double sum = 1;
    for (int term = 20; term > 0; --term) sum = 1 + (sum * x / term);
    table[i] = static_cast<float>(sum);
  }
  return table;
}();

/// e^x within 2 ulp for every float, subnormal results, infinities and NaN included.
///
/// x = n ln 2 + r, where n is a multiple of 1 / steps. A table held in registers gives the
/// fraction's power of two, and leaves r so small that a quadratic or a cubic gives e^r.
template <std::size_t Ways>
Group<Ways> exp(const Group<Ways>& unbounded) {
#ifdef __AVX512F__
  constexpr std::size_t steps = 32;
#else
  constexpr std::size_t steps = 8;
#endif
  constexpr double max_r = std::numbers::ln2 / 2 / steps;
  constexpr float ln2_high = 0.693359375F;  // so few bits that n * ln2_high is exact
  constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
  // Adding this rounds to a multiple of 1 / steps, and leaves n * steps in the low bits.
  constexpr float shift = 0x1.8p23F / steps;
  const float* table = powers_of_two<steps>.data();

  // Beyond these the result is 0 or infinite. NaN fails both comparisons and stays.
  const auto bound = [](Register value, Register lowest, Register highest) {
    value = lowest > value ? lowest : value;
    return highest < value ? highest : value;
  };
  const auto x = each(bound, unbounded, -104.0F, 89.0F);
  const auto shifted = fma(x, std::numbers::log2e_v<float>, shift);
  const auto n = shifted - shift;
  const auto r = fma(n, -ln2_low, fma(n, -ln2_high, x));

  // In both branches one coefficient is raised, to absorb most of the first term left out.
#ifdef __AVX512F__
  const auto look_up = [&](Register index) {
    return _mm512_permutex2var_ps(load(table), _mm512_castps_si512(index), load(table + lanes));
  };
  const auto scale = [](Register value, Register by) { return _mm512_scalef_ps(value, by); };
  const auto power = each(look_up, shifted);
  constexpr auto linear = static_cast<float>(1 + (max_r * max_r / 8));
  return each(scale, fma(power * r, fma(r, 0.5F, linear), power), n);
#else
  using Ints = std::int32_t __attribute__((vector_size(sizeof(Register))));
  using Bits = std::uint32_t __attribute__((vector_size(sizeof(Register))));
  const auto look_up = [&](Register index) {
#ifdef __AVX2__
    return _mm256_permutevar8x32_ps(load(table), _mm256_castps_si256(index));
#else
    Register found{};
    for (std::size_t i = 0; i < lanes; ++i) found[i] = table[std::bit_cast<Bits>(index)[i] % steps];
    return found;
#endif
  };
  const auto power = each(look_up, shifted);
  constexpr auto quadratic = static_cast<float>(0.5 + (max_r * max_r / 29));
  const auto unscaled = fma(power * r, fma(r, fma(r, 1.0F / 6, quadratic), 1.0F), power);

  const auto add_exponent = [](Register value, Register index) {
    return std::bit_cast<Register>(std::bit_cast<Bits>(value) +
                                   (std::bit_cast<Bits>(index) / steps << 23));
  };
  // 2^n may not be a normal float, but both of its halves are.
  const auto scale_twice = [](Register value, Register index) {
    const auto two_to = [](Ints k) {
      return std::bit_cast<Register>(std::bit_cast<Bits>(k + 127) << 23);
    };
    const Ints whole = std::bit_cast<Ints>(std::bit_cast<Bits>(index) << 10) >> 13;
    return value * two_to(whole >> 1) * two_to(whole - (whole >> 1));
  };
  Floats::batch_bool_type normal(true);
  for (const Floats& vector : x.vectors) normal = normal & (xsimd::abs(vector) < Floats(87.0F));
  if (xsimd::all(normal)) [[likely]]
    return each(add_exponent, unscaled, shifted);
  return each(scale_twice, unscaled, shifted);
#endif
}

}  // namespace ascjit::baseline
