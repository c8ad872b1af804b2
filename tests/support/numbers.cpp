#include "tests/support/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <stdexcept>

namespace ascjit::test {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);

int width(DType dtype) { return 8 * static_cast<int>(size_of(dtype)); }
Bits low_bits(int count) { return count == 64 ? ~Bits{0} : (Bits{1} << count) - 1; }
Bits sign_bit(DType dtype) { return Bits{1} << (width(dtype) - 1); }

bool is_signed_integer(DType dtype) { return name_of(dtype).front() == 'i'; }

/// An IEEE 754 binary format.
struct Format {
  explicit Format(DType dtype)
      : fraction(dtype == DType::f16    ? 10
                 : dtype == DType::bf16 ? 7
                 : dtype == DType::f32  ? 23
                                        : 52),
        bias((1 << (width(dtype) - fraction - 2)) - 1),
        infinity(static_cast<Bits>(2 * bias + 1) << fraction) {}

  /// The exponent that a finite value is stored with; subnormals share the lowest.
  int exponent_of(Real value) const { return std::max(std::ilogb(value), 1 - bias); }

  int fraction;
  int bias;
  Bits infinity;
};

void check_range(const Image& image, DType dtype, std::size_t offset) {
  if (offset + size_of(dtype) > image.size()) {
    throw std::out_of_range("the model left its image");
  }
}

}  // namespace

std::string spelling(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return "half";
    case DType::bf16:
      return "bfloat16_t";
    case DType::f32:
      return "float";
    case DType::f64:
      return "double";
    case DType::boolean:
      return "bool";
    default:
      return (is_signed_integer(dtype) ? "int" : "uint") + std::to_string(width(dtype)) + "_t";
  }
}

Real decode(DType dtype, Bits bits) {
  const bool negative = (bits & sign_bit(dtype)) != 0;
  if (!is_floating(dtype)) {
    const Real wrap =
        negative && is_signed_integer(dtype) ? 2 * static_cast<Real>(sign_bit(dtype)) : 0;
    return static_cast<Real>(bits) - wrap;
  }
  const Format format(dtype);
  const Bits magnitude = bits & (sign_bit(dtype) - 1);
  if (magnitude > format.infinity) {
    return std::numeric_limits<Real>::quiet_NaN();
  }
  double value = std::numeric_limits<double>::infinity();
  if (magnitude < format.infinity) {
    const int field = std::max(static_cast<int>(magnitude >> format.fraction), 1);
    const Bits digits = magnitude - (static_cast<Bits>(field - 1) << format.fraction);
    value = std::ldexp(static_cast<double>(digits), field - format.bias - format.fraction);
  }
  return negative ? -value : value;
}

Real to_integral(Real value, Round round) {
  switch (round) {
    case Round::even:
      return std::rint(value);
    case Round::floor:
      return std::floor(value);
    case Round::ceil:
      return std::ceil(value);
    case Round::away:
      return std::round(value);
    case Round::trunc:
      return std::trunc(value);
    case Round::odd:
      break;
  }
  const Real below = std::floor(value);
  return std::fmod(below, 2) != 0 ? below : std::ceil(value);
}

Bits encode(DType dtype, Real value, Round round) {
  if (!is_floating(dtype)) {
    const Real whole = to_integral(value, round);
    const auto magnitude = static_cast<Bits>(std::fabs(whole));
    return (whole < 0 ? -magnitude : magnitude) & low_bits(width(dtype));
  }
  if (std::isnan(value)) {
    return sign_bit(dtype) - 1;
  }
  const Format format(dtype);
  const bool negative = std::signbit(value);
  const Bits sign = negative ? sign_bit(dtype) : 0;
  if (std::isinf(value)) {
    return sign | format.infinity;
  }
  const int exponent = format.exponent_of(value);
  if (exponent > format.bias) {
    const bool inward = round == Round::trunc || round == Round::odd ||
                        round == (negative ? Round::ceil : Round::floor);
    return sign | (format.infinity - (inward ? 1 : 0));
  }
  // A carry out of the digits moves into the exponent field, as it should.
  const Real digits = std::fabs(to_integral(std::ldexp(value, format.fraction - exponent), round));
  return sign | ((static_cast<Bits>(exponent + format.bias - 1) << format.fraction) +
                 static_cast<Bits>(digits));
}

Real rounded(DType dtype, Real value, Round round) {
  return decode(dtype, encode(dtype, value, round));
}

Real ulp(DType dtype, Real value) {
  const Format format(dtype);
  return std::ldexp(Real{1}, format.exponent_of(value) - format.fraction);
}

Real maximum(Real a, Real b) {
  if (std::isnan(a) || std::isnan(b)) {
    return std::numeric_limits<Real>::quiet_NaN();
  }
  return a < b || (a == b && std::signbit(a)) ? b : a;
}

Real minimum(Real a, Real b) { return -maximum(-a, -b); }

std::string describe(DType dtype, Bits bits) {
  std::ostringstream text;
  text.precision(10);
  text << decode(dtype, bits) << " (0x" << std::hex << bits << ")";
  return text.str();
}

bool Accepted::admits(DType dtype, Bits bits) const {
  if (low == high) {
    return bits == low;
  }
  const Real value = decode(dtype, bits);
  return decode(dtype, low) <= value && value <= decode(dtype, high);
}

Accepted within_float_ulps(DType dtype, Real exact, int ulps) {
  if (!std::isfinite(exact) || exact == 0) {
    return {encode(dtype, exact), encode(dtype, exact)};
  }
  const Real slack = ulps * ulp(DType::f32, exact);
  const Real nearest = rounded(DType::f32, exact);
  Real low = std::min(nearest, rounded(DType::f32, exact - slack, Round::ceil));
  Real high = std::max(nearest, rounded(DType::f32, exact + slack, Round::floor));
  if (exact > 0) {  // No error excuses the wrong sign.
    low = maximum(low, 0.0L);
  } else {
    high = minimum(high, -0.0L);
  }
  return {encode(dtype, low), encode(dtype, high)};
}

Image Image::of(DType dtype, const std::vector<Bits>& elements) {
  Image image(elements.size() * size_of(dtype));
  for (std::size_t i = 0; i < elements.size(); ++i) {
    image.store(dtype, i * size_of(dtype), elements[i]);
  }
  return image;
}

Bits Image::load(DType dtype, std::size_t offset) const {
  check_range(*this, dtype, offset);
  Bits bits = 0;
  std::memcpy(&bits, data() + offset, size_of(dtype));
  return bits;
}

void Image::store(DType dtype, std::size_t offset, Bits bits) {
  check_range(*this, dtype, offset);
  std::memcpy(data() + offset, &bits, size_of(dtype));
}

std::uint32_t Random::between(std::uint32_t low, std::uint32_t high) {
  return low + static_cast<std::uint32_t>(bits() % (Bits{high} - low + 1));
}

Bits Random::ordinary(DType dtype) {
  if (!is_floating(dtype)) {
    return (Bits{between(0, 200)} - 100) & low_bits(width(dtype));
  }
  const Format format(dtype);
  const Bits field = static_cast<Bits>(format.bias) + 1 - between(0, 4);
  return (bits() & (sign_bit(dtype) | low_bits(format.fraction))) | (field << format.fraction);
}

Bits Random::awkward(DType dtype) {
  const Bits any = bits() & low_bits(width(dtype));
  const Bits sign = any & sign_bit(dtype);
  const std::uint32_t kind = between(0, 7);
  if (kind < 3) {
    return ordinary(dtype);
  }
  if (kind == 3) {
    return any;
  }
  if (!is_floating(dtype)) {
    return kind < 6 ? any : sign | pick<Bits>({0, 1, sign_bit(dtype) - 1});
  }
  const Format format(dtype);
  const Bits unit = Bits{1} << format.fraction;
  if (kind == 4) {
    return sign |
           pick<Bits>({0, 0, 1, unit - 1, unit, any % unit, static_cast<Bits>(format.bias) * unit,
                       format.infinity - 1, format.infinity, format.infinity + 1,
                       format.infinity + unit / 2, sign_bit(dtype) - 1});
  }
  // A one and then zeros: a tie in a narrower format, or once multiplied or added.
  const int zeros = static_cast<int>(between(0, format.fraction - 1));
  const Bits tie = ((kind == 5 ? any : ordinary(dtype)) & ~low_bits(zeros)) | (Bits{1} << zeros);
  return one_in(4) ? tie - 1 : tie;
}

Image Random::ordinary_image(DType dtype, std::size_t bytes) {
  std::vector<Bits> elements(bytes / size_of(dtype));
  std::ranges::generate(elements, [&] { return ordinary(dtype); });
  return Image::of(dtype, elements);
}

Image Random::awkward_image(DType dtype, std::size_t bytes) {
  std::vector<Bits> elements(bytes / size_of(dtype));
  std::ranges::generate(elements, [&] { return awkward(dtype); });
  return Image::of(dtype, elements);
}

}  // namespace ascjit::test
