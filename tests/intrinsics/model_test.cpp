// The model judges the library, so it is itself checked against the CPU and the manual.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "tests/support/numbers.h"

namespace ascjit::test {
namespace {

using enum DType;

TEST(Model, RoundsToFloatAsTheCpuDoes) {
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto a = std::bit_cast<float>(static_cast<std::uint32_t>(random.awkward(f32)));
    const auto b = std::bit_cast<float>(static_cast<std::uint32_t>(random.awkward(f32)));
    const Bits expected = std::isnan(a * b) ? 0x7FFFFFFF : std::bit_cast<std::uint32_t>(a * b);
    ASSERT_EQ(encode(f32, Real{a} * b), expected) << a << " * " << b;
  }
}

TEST(Model, KnowsTheSixteenBitFormats) {
  EXPECT_EQ(decode(f16, 0x7BFF), 65504);
  EXPECT_EQ(decode(f16, 0x8001), -0x1p-24);
  EXPECT_EQ(decode(bf16, 0x3FC0), 1.5);
  EXPECT_EQ(encode(f16, 65519), 0x7BFF);
  EXPECT_EQ(encode(f16, 65520), 0x7C00);
  EXPECT_EQ(encode(f16, 1e9, Round::trunc), 0x7BFF);
  EXPECT_EQ(decode(i16, encode(i16, 32768)), -32768);
}

TEST(Model, RoundsTheManualsTestVector) {
  for (const Round down : {Round::even, Round::floor, Round::trunc}) {
    EXPECT_EQ(rounded(f16, 0.5 + 0x1p-12, down), 0.5);
  }
  for (const Round up : {Round::ceil, Round::away, Round::odd}) {
    EXPECT_EQ(rounded(f16, 0.5 + 0x1p-12, up), 0.5 + 0x1p-11);
  }
}

TEST(Model, AdmitsNothingBeyondTheStatedUlps) {
  const Accepted accepted = within_float_ulps(f32, 1.5 + 0x1p-25, 2);
  EXPECT_EQ(accepted.low, 0x3FC00000 - 1);
  EXPECT_EQ(accepted.high, 0x3FC00000 + 2);
  EXPECT_FALSE(accepted.admits(f32, 0x7FFFFFFF));
  EXPECT_FALSE(within_float_ulps(f32, 1e39L, 2).admits(f32, 0x7F7FFFFF));
}

}  // namespace
}  // namespace ascjit::test
