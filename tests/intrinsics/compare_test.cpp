#include <array>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/local_kernels.h"

namespace ascjit::test {
namespace {

using enum DType;

/// In the order of CMPMODE.
constexpr std::array modes{"LT", "GT", "EQ", "LE", "GE", "NE"};
constexpr std::array symbols{"<", ">", "==", "<=", ">=", "!="};

bool holds(std::size_t mode, Real a, Real b) {
  return std::array{(a < b), (a > b), a == b, a <= b, a >= b, a != b}[mode];
}

bool bit_at(const Image& image, std::size_t offset, std::size_t i) {
  return (image.at(offset + i / 8) >> i % 8 & 1) != 0;
}

void set_bit(Image& image, std::size_t offset, std::size_t i, bool on) {
  if (bit_at(image, offset, i) != on) image[offset + i / 8] ^= 1U << i % 8;
}

/// Room for the call's operands, with many equal values among the sources.
Image with_ties(Random& random, Call& call, DType dtype) {
  Image image = lay_out(random, call, dtype);
  for (std::size_t at = call.src0.offset; at < image.size(); at += size_of(dtype)) {
    if (random.one_in(2)) image.store(dtype, at, call.scalar);
  }
  return image;
}

Real source(const Image& image, const Operand& operand, DType dtype, std::size_t repeat,
            std::uint32_t lane) {
  return decode(dtype, image.load(dtype, address(operand, dtype, repeat, lane)));
}

std::string compare_kernel(DType dtype, std::size_t mode, bool with_scalar) {
  const std::string body =
      R"(
    if (call.form == Form::whole) src0.SetSize(call.count), dst = src0 $SYMBOL src1;
    if (call.form == Form::count) $COUNTED(dst, src0, $B, CMPMODE::$MODE, call.count);)" +
      in_repeat_forms(
          "$OP<S, D, $SET>(dst, src0, $B, CMPMODE::$MODE, $MASK, call.repeats, $STRIDES)");
  return local_kernel(modes[mode] + std::string(with_scalar ? "_scalar" : ""), u8, dtype,
                      substitute(body, {{"SYMBOL", symbols[mode]},
                                        {"COUNTED", with_scalar ? "CompareScalar" : "Compare"},
                                        {"OP", with_scalar ? "Compares" : "Compare"},
                                        {"B", with_scalar ? "scalar" : "src1"},
                                        {"MODE", modes[mode]},
                                        {"STRIDES", with_scalar ? "unary" : "binary"}}));
}

testing::AssertionResult compares(Random& random, const Kernel& kernel, DType dtype,
                                  std::size_t mode, bool with_scalar, Form form) {
  Call call = random_call(random, form, dtype, dtype);
  const Image image = with_ties(random, call, dtype);
  const bool counted = form == Form::count || form == Form::whole;
  if (counted && random.one_in(4)) call.dst.offset = call.src0.offset;
  const std::uint32_t lanes = lanes_per_repeat(dtype, dtype);
  // A count writes whole bytes; the other forms ignore the mask and write whole repeats.
  const std::size_t count =
      counted ? (call.count + 7) / 8 * 8 : active_lanes(call, lanes).size() * lanes;
  Image expected = image;
  for (std::size_t i = 0; i < count; ++i) {
    const Real b = with_scalar && form != Form::whole
                       ? decode(dtype, call.scalar)
                       : source(image, call.src1, dtype, i / lanes, i % lanes);
    set_bit(expected, call.dst.offset, i,
            holds(mode, source(image, call.src0, dtype, i / lanes, i % lanes), b));
  }
  return call_gives(kernel, call, image, u8, expected);
}

ASCJIT_EVERY_ISA(Compare);

TEST_P(Compare, PacksABitForEachElementInEveryForm) {
  for (const DType dtype : {f16, f32, i32}) {
    const std::vector<std::size_t> supported =
        dtype == i32 ? std::vector<std::size_t>{2} : std::vector<std::size_t>{0, 1, 2, 3, 4, 5};
    std::string text;
    for (const std::size_t mode : supported)
      text += compare_kernel(dtype, mode, false) + compare_kernel(dtype, mode, true);
    const Module module = compile(text);
    for (int i = 0; i < 400; ++i) {
      const std::size_t mode = random().pick(supported);
      const bool with_scalar = random().one_in(2);
      const Kernel kernel = module.kernel(modes[mode] + std::string(with_scalar ? "_scalar" : ""));
      ASSERT_TRUE(compares(random(), kernel, dtype, mode, with_scalar, static_cast<Form>(i % 8)));
    }
  }
}

TEST_P(Compare, IntoTheRegisterKeepsMaskedOffBits) {
  const std::string body =
      "SetCmpMask(dst);" +
      in_repeat_forms(
          "Compare<S, $SET>(src0, src1, static_cast<CMPMODE>(call.repeats), $MASK, binary)") +
      "GetCmpMask(dst);";
  for (const DType dtype : {f16, f32}) {
    const Kernel kernel = compile(local_kernel("run", u8, dtype, body)).kernel();
    for (int i = 0; i < 120; ++i) {
      Call call = random_call(
          random(), random().pick({Form::lanes, Form::bits, Form::preset_lanes, Form::preset_bits}),
          dtype, dtype);
      call.repeats = 1;
      const Image image = with_ties(random(), call, dtype);
      const auto repeats = active_lanes(call, lanes_per_repeat(dtype, dtype));
      call.repeats = i % modes.size();
      call.dst.offset += i % 2 * 16;
      Image expected = image;
      for (const std::uint32_t lane : repeats[0]) {
        set_bit(expected, call.dst.offset, lane,
                holds(call.repeats, source(image, call.src0, dtype, 0, lane),
                      source(image, call.src1, dtype, 0, lane)));
      }
      ASSERT_TRUE(call_gives(kernel, call, image, u8, expected));
    }
  }
}

/// `body` selects by the tensor `bits`, and may keep what SetCmpMask takes in `spare`.
void expect_selections(Random& random, int mode, const std::string& body,
                       const std::vector<Form>& forms) {
  constexpr std::uint32_t reserved = 256;
  for (const DType dtype : {f16, f32}) {
    const Kernel kernel =
        EveryIsa::compile(
            local_kernel(
                "select" + std::to_string(mode), dtype, dtype,
                "auto bits = local.at<uint8_t>({32}); auto spare = local.at<uint64_t>({0});"
                "constexpr auto mode = static_cast<SELMODE>(" +
                    std::to_string(mode) + ");" + body + "; spare(0) = 0;"))
            .kernel();
    for (int i = 0; i < 120; ++i) {
      Call call = random_call(random, random.pick(forms), dtype, dtype);
      Image image = lay_out(random, call, dtype);
      for (std::uint32_t byte = 0; byte < reserved; ++byte)
        image.insert(image.begin(), random.bits());
      image.store(u64, 0, 0);
      for (Operand* operand : {&call.dst, &call.src0, &call.src1}) operand->offset += reserved;
      if (call.form == Form::count && random.one_in(3)) call.dst.offset = call.src0.offset;

      Image expected = image;
      const std::uint32_t lanes = lanes_per_repeat(dtype, dtype);
      const auto repeats = active_lanes(call, lanes);
      for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
        for (const std::uint32_t lane : repeats[repeat]) {
          const auto from = [&](const Operand& operand) {
            return image.load(dtype, address(operand, dtype, repeat, lane));
          };
          const Bits other = mode == 1 ? call.scalar : from(call.src1);
          const bool bit = bit_at(image, 32, (mode == 0 ? 0 : repeat * lanes) + lane);
          expected.store(dtype, address(call.dst, dtype, repeat, lane),
                         bit ? from(call.src0) : other);
        }
      }
      ASSERT_TRUE(call_gives(kernel, call, image, dtype, expected));
    }
  }
}

ASCJIT_EVERY_ISA(Select);

TEST_P(Select, EveryModeInEveryForm) {
  std::vector<Form> forms(repeat_forms.begin(), repeat_forms.end());
  forms.push_back(Form::count);
  for (const int mode : {0, 1, 2}) {
    const std::string body =
        "if (call.form == Form::count) Select(dst, bits, src0, $B, mode, call.count);" +
        in_repeat_forms(
            "Select<D, uint8_t, $SET>(dst, bits, src0, $B, mode, $MASK, call.repeats, binary)");
    expect_selections(random(), mode, substitute(body, {{"B", mode == 1 ? "scalar" : "src1"}}),
                      forms);
  }
}

TEST_P(Select, EveryModeThroughTheRegister) {
  const std::vector forms{Form::preset_lanes, Form::preset_bits, Form::preset_counter};
  const std::string two_tensors = "Select<D, mode>(dst, src0, src1, call.repeats, binary)";
  expect_selections(random(), 0, "SetCmpMask(bits);" + two_tensors, forms);
  expect_selections(
      random(), 1,
      "spare(0) = call.scalar; SetCmpMask(spare); Select(dst, bits, src0, call.repeats, binary)",
      forms);
  expect_selections(random(), 2, "spare(0) = bits.GetPhyAddr(); SetCmpMask(spare);" + two_tensors,
                    forms);
}

TEST_P(Select, GivesTheManualsTestVector) {
  std::vector<float> image{-1, -2, -3, -4, -5, -6, -7, -8};
  for (int i = 1; i <= 24; ++i) image.push_back(i);
  compile(local_kernel("run", f32, f32, R"(
    auto bits = dst[24].ReinterpretCast<uint8_t>();
    bits(0) = 0xF0;
    Select(dst, bits, dst[8], dst[16], SELMODE::VSEL_CMPMASK_SPR, 4, 1, {});)"))
      .kernel()
      .launch(1, image, 128, Call{});
  image.resize(8);
  EXPECT_EQ(image, (std::vector<float>{9, 10, 11, 12, -5, -6, -7, -8}));
}

/// A kernel with the tensors f (float), h (half), i (int32_t), s (int16_t) and b (uint8_t).
std::string misuse(const std::string& statement) {
  return kernel_source(R"(KERNEL run() {
    LocalTensor<float> f(TPosition::VECCALC, 0, 1024);
    auto h = f.ReinterpretCast<half>();
    auto i = f.ReinterpretCast<int32_t>();
    auto s = f.ReinterpretCast<int16_t>();
    auto b = f.ReinterpretCast<uint8_t>();
    )" + statement + "; }");
}

TEST(VectorMisuse, WhatTheChipLacksDoesNotCompile) {
  for (const char* statement :
       {"Compare(b, i, i, CMPMODE::LT, 64)", "CompareScalar(b, s, 1, CMPMODE::EQ, 128)",
        "Select(i, b, i, 1, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)", "Copy(b, b, 128, 1, {})",
        "CreateVecIndex(b, 0, 8)", "WholeReduceSum(i, i, 64, 1, 1, 1, 8)", "MulCast(h, f, f, 64)",
        "AddReluCast(h, h, h, 64)", "CastDeq(b, h, 64)", "Cast(b, f, RoundMode::CAST_RINT, 64)",
        "Cast(i, f, RoundMode::CAST_NONE, 64)"}) {
    const std::string text =
        error_from<CompileError>([&] { shared_engine().compile(misuse(statement)); }).what();
    EXPECT_NE(text.find("Atlas A2"), std::string::npos) << statement << "\n" << text;
  }
}

TEST(VectorMisuse, BadOperandsFaultAtTheCall) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"Compare(b[8], f, f, CMPMODE::LT, 64)", "not 32-byte aligned"},
      {"GetCmpMask(b[8])", "not 16-byte aligned"},
      {"Select(f, b, f, f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)", "two tensors"},
      {"Select(f, b, f, f, SELMODE::VSEL_CMPMASK_SPR, -1)", "negative"},
      {"Select(f, b, f, f, SELMODE::VSEL_CMPMASK_SPR, 1 << 20)", "past the end"},
      {"SetMaskCount(); Compare<float, uint8_t, false>(b, f, f, CMPMODE::LT, 0, 1, {})",
       "no count"},
      {"SetDeqScale(1.0f, 0, true); CastDeq(b, s, 128)", "isVecDeq"},
      {"CreateVecIndex(f, 0, 1 << 20)", "past the end"},
      {"WholeReduceSum(f, f, 64, 256, 1, 1, 8)", "at most 255"},
      {"WholeReduceSum(f, f, 64, 2, -1, 1, 8)", "stride of -1"},
      {"WholeReduceMax(f[1], f, 64, 1, 1, 1, 8)", "not 8-byte aligned"},
      {"BlockReduceSum(f, f, 2, 64, 65535, 1, 8)", "past the end"},
  };
  for (const auto& [statement, words] : cases) {
    const Kernel kernel = shared_engine().compile(misuse(statement)).kernel();
    const std::string text = error_from<LaunchError>([&] { kernel.launch(1); }).what();
    EXPECT_NE(text.find(words), std::string::npos) << statement << "\n" << text;
    EXPECT_NE(text.find(":7: "), std::string::npos) << statement << "\n" << text;
  }
}

}  // namespace
}  // namespace ascjit::test
