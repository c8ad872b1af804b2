// A scalar model of the element types that shares no code with the library.
#pragma once

#include <ascjit/dtype.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace ascjit::test {

/// Holds every element exactly. It has over twice a float's digits, so rounding its sum, product,
/// quotient or root to an element type is the same as rounding the true result.
using Real = long double;
/// An element's bit pattern, in the low bits.
using Bits = std::uint64_t;

enum class Round : std::uint8_t { even, floor, ceil, away, trunc, odd };

/// The type's name in kernel source.
std::string spelling(DType dtype);
Real decode(DType dtype, Bits bits);
/// Floating types round, overflow as IEEE 754 says and give the canonical NaN; integers wrap.
Bits encode(DType dtype, Real value, Round round = Round::even);
Real rounded(DType dtype, Real value, Round round = Round::even);
Real to_integral(Real value, Round round);
/// The spacing of a floating type's values at `value`.
Real ulp(DType dtype, Real value);
/// IEEE 754's maximum and minimum: a NaN wins, and -0 is below +0.
Real maximum(Real a, Real b);
Real minimum(Real a, Real b);
/// "1.5 (0x3e00)"
std::string describe(DType dtype, Bits bits);

/// The results that a test accepts: one bit pattern, or every value from `low` to `high`.
struct Accepted {
  Bits low = 0;
  Bits high = 0;
  bool admits(DType dtype, Bits bits) const;
};
/// Every float within `ulps` of `exact`, rounded to `dtype`. Zeros, infinities and NaN are exact.
Accepted within_float_ulps(DType dtype, Real exact, int ulps);

/// Memory, as a launch takes it, with typed access at byte offsets.
class Image : public std::vector<std::uint8_t> {
 public:
  using vector::vector;
  static Image of(DType dtype, const std::vector<Bits>& elements);
  Bits load(DType dtype, std::size_t offset) const;
  void store(DType dtype, std::size_t offset, Bits bits);
};

/// Gives the same values for a seed on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Bits bits() { return engine_(); }
  /// Both ends are included.
  std::uint32_t between(std::uint32_t low, std::uint32_t high);
  bool one_in(std::uint32_t n) { return between(1, n) == 1; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[bits() % choices.size()];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

  /// A value in (-4, 4) that uses all its digits; for an integer type, a small one.
  Bits ordinary(DType dtype);
  /// Ordinary values mixed with NaNs, infinities, zeros, subnormals, extremes and rounding ties.
  Bits awkward(DType dtype);
  Image ordinary_image(DType dtype, std::size_t bytes);
  Image awkward_image(DType dtype, std::size_t bytes);

 private:
  std::mt19937_64 engine_;
};

}  // namespace ascjit::test
