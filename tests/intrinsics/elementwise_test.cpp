#include "tests/support/elementwise.h"

#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/local_kernels.h"

namespace ascjit::test {
namespace {

using enum DType;
using enum Takes;

Real add(Lane<Real> x) { return x.a + x.b; }
Real multiply(Lane<Real> x) { return x.a * x.b; }
Real greater(Lane<Real> x) { return maximum(x.a, x.b); }
Real lesser(Lane<Real> x) { return minimum(x.a, x.b); }

std::vector<Op> operator+(std::vector<Op> a, const std::vector<Op>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Op> arithmetic() {
  return for_types({f16, f32, i16, i32},
                   {{.name = "Add", .value = add, .symbol = "+"},
                    {.name = "Sub", .value = [](auto x) { return x.a - x.b; }, .symbol = "-"},
                    {.name = "Mul", .value = multiply, .symbol = "*"},
                    {.name = "Max", .value = greater},
                    {.name = "Min", .value = lesser}}) +
         for_types({f16, f32},
                   {{.name = "Div", .value = [](auto x) { return x.a / x.b; }, .symbol = "/"}});
}

std::vector<Op> with_scalar() {
  return for_types({f16, f32, i16, i32}, {{"Adds", tensor_and_scalar, add},
                                          {"Muls", tensor_and_scalar, multiply},
                                          {"Maxs", tensor_and_scalar, greater},
                                          {"Mins", tensor_and_scalar, lesser}}) +
         for_types({f16, f32}, {{"LeakyRelu", tensor_and_scalar,
                                 [](auto x) { return x.a >= 0 ? x.a : x.a * x.b; }}});
}

std::vector<Op> bit_ops() {
  return for_types(
             {i16, u16},
             {{.name = "And", .bits = [](auto x) { return x.a & x.b; }, .symbol = "&"},
              {.name = "Or", .bits = [](auto x) { return x.a | x.b; }, .symbol = "|"},
              {.bits = [](auto x) { return x.a ^ x.b; }, .symbol = "^"},
              {.name = "Not", .takes = tensor, .bits = [](auto x) { return x.a ^ 0xFFFF; }}}) +
         for_types({f16, bf16, f32, i16, u16, i32, u32},
                   {{.name = "Duplicate", .takes = scalar, .bits = [](auto x) { return x.a; }}});
}

std::vector<Op> unary() {
  return for_types({f16, f32},
                   {{"Abs", tensor, [](auto x) { return std::fabs(x.a); }},
                    {"Sqrt", tensor, [](auto x) { return std::sqrt(x.a); }},
                    {"Reciprocal", tensor, [](auto x) { return 1 / x.a; }},
                    {"Rsqrt", tensor,
                     [](auto x) { return rounded(f32, 1 / rounded(f32, std::sqrt(x.a))); }},
                    {.name = "Exp",
                     .takes = tensor,
                     .value = [](auto x) { return std::exp(x.a); },
                     .float_ulps = 2},
                    {.name = "Ln",
                     .takes = tensor,
                     .value = [](auto x) { return std::log(x.a); },
                     .float_ulps = 2}}) +
         for_types({f16, f32, i32}, {{"Relu", tensor, [](auto x) { return maximum(x.a, 0); }}});
}

std::vector<Op> casts() {
  std::vector<Op> ops;
  const auto cast = [&](DType dst, DType src, const std::string& mode, Round round) {
    ops.push_back({.name = "Cast",
                   .takes = tensor_and_mode,
                   .value = [](auto x) { return x.a; },
                   .mode = "CAST_" + mode,
                   .round = round,
                   .dst = dst,
                   .src = src});
  };
  for (const DType narrow : {f16, bf16}) {
    cast(f32, narrow, "NONE", Round::even);
    cast(narrow, f32, "RINT", Round::even);
    cast(narrow, f32, "FLOOR", Round::floor);
    cast(narrow, f32, "CEIL", Round::ceil);
    cast(narrow, f32, "ROUND", Round::away);
    cast(narrow, f32, "TRUNC", Round::trunc);
  }
  cast(f16, f32, "NONE", Round::even);
  cast(f16, f32, "ODD", Round::odd);
  return ops;
}

/// Floats from every binade, and densely where exp overflows or goes subnormal and ln nears zero.
std::vector<Bits> whole_float_range(Random& random) {
  std::vector<Bits> inputs;
  for (Bits bits = 0; bits >> 32 == 0; bits += random.between(1, 1 << 18)) {
    inputs.push_back(bits);
  }
  for (int i = 0; i < 1 << 15; ++i) {
    inputs.push_back(encode(f32, -105 + Real{195} * random.between(0, 1 << 30) / (1 << 30)));
  }
  for (const Real edge : {std::log(0x1p128L), std::log(0x1p-126L), std::log(0x1p-150L), 1.0L,
                          std::sqrt(0.5L), std::sqrt(2.0L), 0x1p-126L, 0x1p-128L, 0x1p126L}) {
    for (Bits step = 0; step < 256; ++step) {
      inputs.push_back(encode(f32, edge) - 128 + step);
    }
  }
  return inputs;
}

/// The midpoints between neighbouring 16-bit floats, and the floats on either side of them.
std::vector<Bits> narrowing_ties(Random& random) {
  std::vector<Bits> inputs;
  for (const DType narrow : {f16, bf16}) {
    const Bits infinity = encode(narrow, HUGE_VALL);
    for (Bits bits = 0; bits < infinity; bits += bits + 32 < infinity ? random.between(1, 15) : 1) {
      const Real value = decode(narrow, bits);
      const Bits tie = encode(f32, value + ulp(narrow, value) / 2) | (random.bits() & 0x80000000);
      inputs.insert(inputs.end(), {tie - 1, tie, tie + 1});
    }
  }
  return inputs;
}

ASCJIT_EVERY_ISA(Elementwise);

TEST_P(Elementwise, ArithmeticInEveryForm) { expect_every_form_matches(random(), arithmetic()); }
TEST_P(Elementwise, ScalarOpsInEveryForm) { expect_every_form_matches(random(), with_scalar()); }
TEST_P(Elementwise, BitOpsInEveryForm) { expect_every_form_matches(random(), bit_ops()); }
TEST_P(Elementwise, UnaryOpsInEveryForm) { expect_every_form_matches(random(), unary()); }
TEST_P(Elementwise, CastsInEveryForm) { expect_every_form_matches(random(), casts()); }

TEST_P(Elementwise, BinaryAndScalarOpsInAPipeline) {
  expect_streamed_values_match(random(), arithmetic() + with_scalar() + bit_ops());
}
TEST_P(Elementwise, UnaryOpsOverTheirWholeRange) {
  expect_streamed_values_match(random(), unary(), whole_float_range(random()));
}
TEST_P(Elementwise, CastsOfEveryNarrowValueAndOfTies) {
  expect_streamed_values_match(random(), casts(), narrowing_ties(random()));
}

/// Runs `statements` on int16 tensors: `a` holds 1 to 512 and `z` zeros. Returns `z`.
std::vector<std::int16_t> after(const std::string& statements) {
  std::vector<std::int16_t> image(1024);
  std::iota(image.begin() + 512, image.end(), 1);
  EveryIsa::compile(local_kernel("run", i16, i16, "auto z = dst, a = src0;" + statements))
      .kernel()
      .launch(1, image, 2048, Call{.src0 = {.offset = 1024}});
  image.resize(512);
  return image;
}

/// 2 * a at the indices that `chosen` accepts, and zero elsewhere.
template <class Test>
std::vector<std::int16_t> doubled_where(Test chosen) {
  std::vector<std::int16_t> expected(512);
  for (int i = 0; i < 512; ++i) {
    expected[i] = static_cast<std::int16_t>(chosen(i) ? 2 * (i + 1) : 0);
  }
  return expected;
}

ASCJIT_EVERY_ISA(Mask);

TEST_P(Mask, BitMasksGiveTheManualsTestVectors) {
  EXPECT_EQ(after(R"(
    uint64_t even[2] = {0x5555555555555555, 0x5555555555555555}, third[2] = {8, 0};
    Add(z, a, a, even, 1, {1, 1, 1, 8, 8, 8});
    Add<int16_t>(z[128], a[128], a[128], third, 1, {});)"),
            doubled_where([](int i) { return (i < 128 && i % 2 == 0) || i == 128 + 3; }));
}

TEST_P(Mask, RegisterStartsFullAndResetMaskRestoresIt) {
  EXPECT_EQ(after(R"(
    Add<int16_t, false>(z, a, a, MASK_PLACEHOLDER, 1, {});
    SetVectorMask<int16_t>(5);
    ResetMask();
    Add<int16_t, false>(z[256], a[256], a[256], MASK_PLACEHOLDER, 1, {});)"),
            doubled_where([](int i) { return i % 256 < 128; }));
}

TEST_P(Mask, MaskedCallLeavesItsMaskAndCountFormLeavesAFullOne) {
  EXPECT_EQ(after(R"(
    Add(z, a, a, 5, 1, {});
    Add<int16_t, false>(z[128], a[128], a[128], MASK_PLACEHOLDER, 1, {});
    Add(z[256], a[256], a[256], 7);
    Add<int16_t, false>(z[384], a[384], a[384], MASK_PLACEHOLDER, 1, {});)"),
            doubled_where([](int i) { return i >= 384 || i % 128 < (i < 256 ? 5 : 7); }));
}

TEST_P(Mask, CountFormWithoutSetMaskTakesTheCounter) {
  EXPECT_EQ(after(R"(
    SetMaskCount();
    SetVectorMask<int16_t, MaskMode::COUNTER>(0, 200);
    Muls<int16_t, false>(z, a, int16_t{2}, 1);)"),
            doubled_where([](int i) { return i < 200; }));
}

TEST_P(Mask, RepeatsAccumulateInOrder) {
  std::vector<std::int16_t> expected(512);
  for (int i = 0; i < 512; ++i) {
    expected[i % 128] = static_cast<std::int16_t>(expected[i % 128] + i + 1);
  }
  EXPECT_EQ(after("Add(z, a, z, 128, 4, {1, 1, 1, 0, 8, 0});"), expected);
}

}  // namespace
}  // namespace ascjit::test
