// The cube unit: products against a reference, and each layout against its definition.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using std::size_t;
using std::uint32_t;
using Numbers = std::vector<std::int64_t>;

constexpr std::string_view source = R"(
#include "tests/support/kernels/cube.h"
PRODUCT(f16, half, float)
PRODUCT(bf16, bfloat16_t, float)
PRODUCT(f32, float, float)
PRODUCT(i8, int8_t, int32_t)
PRODUCT(i4, int4b_t, int32_t)
DRAIN(f32_f32, float, float)
DRAIN(f32_f16, float, half)
DRAIN(f32_bf16, float, bfloat16_t)
DRAIN(f32_i8, float, int8_t)
DRAIN(i32_i32, int32_t, int32_t)
DRAIN(i32_f16, int32_t, half)
DRAIN(i32_u8, int32_t, uint8_t)
UNFOLD(i8, int8_t)
UNFOLD(f16, half)
UNFOLD(f32, float)
)";

/// Fusion has no part in these calls, so each level runs once.
class Cube : public EveryIsa {
 protected:
  static Kernel kernel(const std::string& name) { return compile(source).kernel(name); }

  /// Runs a kernel of cube.h, and returns `out` as it leaves it.
  static Image run(const std::string& name, Image out, const Image& in, const Numbers& numbers,
                   const Image& extra = Image(32)) {
    kernel(name).launch(1, out, in, extra, numbers);
    return out;
  }
};

std::vector<Setting> every_level() {
  std::vector<Setting> settings = every_setting();
  std::erase_if(settings, [](const Setting& setting) { return !setting.fuse; });
  return settings;
}
INSTANTIATE_TEST_SUITE_P(, Cube, testing::ValuesIn(every_level()),
                         testing::PrintToStringParamName());

Real at(DType dtype, const Image& image, size_t index) {
  return decode(dtype, image.load(dtype, index * size_of(dtype)));
}

void put(DType dtype, Image& image, size_t index, Real value) {
  image.store(dtype, index * size_of(dtype), encode(dtype, value));
}

Image random_bytes(Random& random, size_t bytes) {
  Image image(bytes);
  std::ranges::generate(image, [&] { return static_cast<std::uint8_t>(random.bits()); });
  return image;
}

uint32_t nibble(const Image& image, size_t index) { return image[index / 2] >> index % 2 * 4 & 15; }

size_t round_up(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

/// Operands of `type`, or pairs of int4 for u8.
struct Product {
  DType type;
  uint32_t m, n, k;
  bool a_transposed, b_transposed;
  uint32_t start;  ///< 0: zeros. 1: a bias. 2: the same product.

  double element(const Image& image, size_t index) const {
    if (type == DType::u8) return static_cast<int>(nibble(image, index) ^ 8) - 8;
    return static_cast<double>(at(type, image, index));
  }
};

void expect_product(const Kernel& kernel, Random& random, const Product& p) {
  const bool exact = size_of(p.type) == 1;
  const DType sum_type = exact ? DType::i32 : DType::f32;
  const auto operand = [&](size_t count) {
    const size_t bytes = count * size_of(p.type) + 512;
    return exact ? random_bytes(random, bytes) : random.ordinary_image(p.type, bytes);
  };
  const Image a = operand(size_t{p.m} * p.k);
  const Image b = operand(size_t{p.n} * p.k);
  const Image bias = random.ordinary_image(sum_type, 1024);
  Image c(size_t{p.m} * p.n * 4);
  kernel.launch(1, c, a, b, bias, Numbers{p.m, p.n, p.k, p.a_transposed, p.b_transposed, p.start});

  const auto decoded = [&](const Image& image, size_t lines, bool lines_adjacent) {
    std::vector<double> values(lines * p.k);
    for (size_t i = 0; i < lines * p.k; ++i) {
      values[i] = p.element(image, lines_adjacent ? i % p.k * lines + i / p.k : i);
    }
    return values;
  };
  const std::vector<double> rows = decoded(a, p.m, p.a_transposed);
  const std::vector<double> columns = decoded(b, p.n, !p.b_transposed);
  for (size_t i = 0; i < size_t{p.m} * p.n; ++i) {
    double sum = p.start == 1 ? static_cast<double>(at(sum_type, bias, i % p.n)) : 0;
    double size = std::abs(sum);
    for (size_t k = 0; k < p.k; ++k) {
      const double term =
          rows[i / p.n * p.k + k] * columns[i % p.n * p.k + k] * (p.start == 2 ? 2 : 1);
      sum += term;
      size += std::abs(term);
    }
    // The classic bound: half a unit for each rounding.
    ASSERT_NEAR(static_cast<double>(at(sum_type, c, i)), sum,
                exact ? 0 : (2 * p.k + 1) * 0x1p-24 * size)
        << name_of(p.type) << ' ' << p.m << 'x' << p.n << 'x' << p.k << " transposed "
        << p.a_transposed << p.b_transposed << " start " << p.start << " element " << i;
  }
}

TEST_P(Cube, MmadMatchesADoubleReferenceForEveryTypeShapeAndTransposition) {
  for (const DType type : {DType::f16, DType::bf16, DType::f32, DType::i8}) {
    const Kernel product = kernel("product_" + std::string(name_of(type)));
    for (uint32_t i = 0; i < 24; ++i) {
      const auto size = [&] {
        return random().one_in(4) ? random().pick({1U, 16U, 64U}) : random().between(2, 90);
      };
      expect_product(product, random(),
                     {type, size(), size(), size(), i % 2 != 0, i / 2 % 2 != 0, i / 4 % 3});
    }
  }
}

TEST_P(Cube, MmadFillsItsMemories) {
  expect_product(kernel("product_f16"), random(), {DType::f16, 128, 256, 128, false, false, 1});
  expect_product(kernel("product_i8"), random(), {DType::i8, 16, 16, 4095, false, true, 0});
}

TEST_P(Cube, MmadOfInt4IsExact) {
  for (uint32_t i = 0; i < 6; ++i) {
    expect_product(kernel("product_i4"), random(),
                   {DType::u8, i == 0 ? 1 : random().between(2, 40), random().between(1, 40),
                    2 * random().between(1, 90), false, true, i % 3});
  }
}

/// How a DRAIN kernel is called.
enum Form : std::uint8_t { nd, nz, split, earlier_nd, earlier_nz, copy_nd, atomic_nd };

struct Conversion {
  DType from;
  DType to;
  std::int64_t mode;  ///< A QuantMode_t.

  bool scales() const { return mode >= 3; }

  Real apply(Real sum, Bits factor) const {
    if (!scales()) return sum;
    const Real product =
        rounded(DType::f32, rounded(DType::f32, sum) * decode(DType::f32, factor & 0xFFFFE000));
    if (to == DType::f16) return product;
    const Real offset = static_cast<int>((factor >> 37 & 511) ^ 256) - 256;
    const Real low = to == DType::i8 ? -128 : 0;
    return std::clamp(std::clamp<Real>(to_integral(product, Round::even), -256, 255) + offset, low,
                      low + 255);
  }
};

void expect_drain(const Kernel& kernel, Random& random, const Conversion& how, Form form) {
  const bool to_nd = form != nz && form != split && form != earlier_nz;
  const bool per_column = how.scales() && random.one_in(2);
  const bool relu = random.one_in(2);
  const size_t size = size_of(how.to);
  const uint32_t m = random.between(1, 35);
  const uint32_t n = to_nd ? random.between(1, 70) : 16 * random.between(1, 5);
  const uint32_t matrices = to_nd ? random.between(1, 2) : 1;
  const size_t strip = form == split ? 8 : size == 1 ? 32 : 16;
  const uint32_t gap = random.between(0, 2);
  const size_t src_rows = round_up(m, 16) + 16 * size_t{gap};
  const size_t pitch = to_nd ? n + gap : round_up(m * strip * size, 32) / size + gap * 32 / size;
  constexpr size_t src_matrix = 8192;
  constexpr size_t dst_matrix = 4096;

  Image sums(2 * src_matrix * 4);
  for (size_t i = 0; i < 2 * src_matrix; ++i) {
    const Real value = static_cast<Real>(random.between(0, 4000)) - 2000;
    put(how.from, sums, i, how.from == DType::f32 ? value / 7 : value);
  }
  Image factors(1024);
  for (size_t j = 0; j < 128; ++j) {
    factors.store(
        DType::u64, 8 * j,
        encode(DType::f32, random.between(1, 999) / 3000.0L) | Bits{random.between(0, 511)} << 37);
  }
  Image out = random.ordinary_image(how.to, 2 * dst_matrix * size);
  Image expected = out;
  for (size_t i = 0; i < size_t{matrices} * m * n; ++i) {
    const size_t matrix = i / n / m;
    const size_t row = i / n % m;
    const size_t column = i % n;
    Real sum =
        at(how.from, sums, matrix * src_matrix + (column / 16 * src_rows + row) * 16 + column % 16);
    if (relu) sum = std::max<Real>(sum, 0);
    const size_t width = std::min(strip, n - column / strip * strip);
    const size_t place = to_nd ? matrix * dst_matrix + row * pitch + column
                               : column / strip * pitch + row * width + column % strip;
    const Real value = how.apply(sum, factors.load(DType::u64, per_column ? 8 * column : 0));
    put(how.to, expected, place, form == atomic_nd ? value + at(how.to, out, place) : value);
  }
  const auto number = [](size_t value) { return static_cast<std::int64_t>(value); };
  kernel.launch(
      1, out, sums, factors,
      Numbers{form, m, n, number(src_rows), number(to_nd ? pitch : pitch * size / 32), relu,
              how.mode + (per_column ? 1 : 0), matrices, src_matrix / 256, dst_matrix, gap});
  EXPECT_TRUE(same_elements(how.to, out, expected))
      << name_of(how.from) << " form " << int{form} << ' ' << m << 'x' << n;
}

TEST_P(Cube, FixpipeConvertsAndLaysOutInEveryForm) {
  using enum DType;
  for (const Conversion& how : std::vector<Conversion>{{f32, f32, 0},
                                                       {f32, f16, 1},
                                                       {f32, bf16, 2},
                                                       {f32, i8, 5},
                                                       {i32, i32, 0},
                                                       {i32, f16, 3},
                                                       {i32, u8, 7}}) {
    const Kernel drain =
        kernel("drain_" + std::string(name_of(how.from)) + '_' + std::string(name_of(how.to)));
    std::vector<Form> forms = {nd, nd, nz, nz, earlier_nd, earlier_nz, copy_nd, copy_nd};
    if (how.to == f32) forms.insert(forms.end(), {split, atomic_nd});
    for (const Form form : forms) expect_drain(drain, random(), how, form);
  }
}

TEST_P(Cube, CopyToNzFillsShortBlocksWithZerosAndSkipsTheRest) {
  const Image in = random_bytes(random(), 4096);
  const Image before = random_bytes(random(), 8192);
  Image expected = before;
  for (size_t matrix = 0; matrix < 2; ++matrix) {
    for (size_t row = 0; row < 11; ++row) {
      for (size_t column = 0; column < 48; ++column) {
        expected.store(
            DType::u16, 2 * (matrix * 2048 + (row * 2 + column / 16 * 25) * 16 + column % 16),
            column < 37 ? in.load(DType::u16, 2 * (matrix * 700 + row * 41 + column)) : 0);
      }
    }
  }
  EXPECT_EQ(run("to_nz", before, in, {2, 11, 37, 700, 41, 25, 2, 2048}), expected);
}

TEST_P(Cube, CopyToNzReadsZerosJustPastItsBuffer) {
  Image expected(8192);
  std::fill_n(expected.begin(), 40, 7);
  EXPECT_EQ(run("to_nz", Image(8192), Image(40, 7), {1, 3, 16, 0, 16, 3, 1, 0}), expected);
}

TEST_P(Cube, CopyFromNzGathersRows) {
  const Image in = random_bytes(random(), 8192);
  const Image before = random_bytes(random(), 8192);
  Image expected = before;
  for (size_t i = 0; i < size_t{2} * 5 * 48; ++i) {
    const size_t matrix = i / 240;
    const size_t row = i / 48 % 5;
    const size_t column = i % 48;
    expected.store(
        DType::u32, 4 * (matrix * 500 + row * 51 + column),
        in.load(DType::u32, 4 * (matrix * 768 + (column / 16 * 7 + row) * 16 + column % 16)));
  }
  EXPECT_EQ(run("from_nz", before, in, {2, 5, 48, 3, 7, 51, 500}), expected);
}

TEST_P(Cube, LoadDataTakesAStrideAndLeavesGaps) {
  const Image in = random_bytes(random(), 8192);
  for (const std::int64_t form : {0, 1, 2, 3}) {
    const bool backwards = form / 2 != 0;
    Image expected(8192);
    for (std::int64_t i = 0; i < 3; ++i) {
      std::copy_n(in.begin() + 512 * (7 + (backwards ? -3 : 3) * i), 512,
                  expected.begin() + 1024 * i);
    }
    EXPECT_EQ(run("load", Image(8192), in, {7, 3, 3, 1, backwards, form % 2}), expected);
  }
}

TEST_P(Cube, LoadDataWithTransposeTurnsSquaresOfInt4) {
  const Image in = random_bytes(random(), 8192);
  const Image out = run("turn_int4", Image(8192), in, {0});
  for (size_t i = 0; i < size_t{2} * 64 * 64; ++i) {
    const size_t square = i / 4096;
    const size_t row = i / 64 % 64;
    const size_t column = i % 64;
    ASSERT_EQ(nibble(out, (square + row / 16 * 2) * 1024 + row % 16 * 64 + column),
              nibble(in, (1 + 2 * square) * 4096 + column * 64 + row))
        << i;
  }
}

TEST_P(Cube, InitConstValueCountsBlocksInL1AndFractalsInL0) {
  for (const size_t unit : {32, 512}) {
    Image expected(8192);
    for (size_t i = 0; i < 8 * unit / 2; ++i)
      put(DType::f16, expected, i, i * 2 / unit % 3 < 2 ? 1.5 : 0);
    EXPECT_EQ(run("fill", Image(8192), Image(8192), {unit == 32}), expected);
  }
}

TEST_P(Cube, LoadDataUnfoldsAnImage) {
  constexpr std::int64_t height = 6;
  constexpr std::int64_t width = 7;
  // A 2 by 3 filter, dilated by 2 down and with a stride of 2 across, has 7 by 4 positions.
  for (const DType type : {DType::i8, DType::f16, DType::f32}) {
    const size_t c0 = 32 / size_of(type);
    const Image in = random().ordinary_image(type, 8192);
    const auto unfolded = [&](size_t row, size_t column) -> Real {
      const size_t tap = column / c0 % 6;
      const auto y = static_cast<std::int64_t>(row / 4 + tap / 3 * 2) - 2;
      const auto x = static_cast<std::int64_t>(row % 4 * 2 + tap % 3) - 1;
      if (row >= 28 || y < 0 || y >= height || x < 0 || x >= width) return 3;
      return at(type, in, ((column / c0 / 6 * height + y) * width + x) * c0 + column % c0);
    };
    const size_t columns = 8 * c0;
    const std::vector<std::function<size_t(size_t, size_t)>> layouts = {
        [&](size_t i, size_t j) { return (i / 16 * 8 + j / c0) * 16 * c0 + i % 16 * c0 + j % c0; },
        [&](size_t i, size_t j) {
          return (j / 16 * (32 / c0) + i / c0) * 16 * c0 + j % 16 * c0 + i % c0;
        },
        [&](size_t i, size_t j) { return (i / c0 * columns + j) * c0 + i % c0; }};
    for (std::int64_t form = 0; form < (type == DType::i8 ? 1 : 3); ++form) {
      Image expected(8192);
      for (size_t i = 0; i < 32 * columns; ++i) {
        put(type, expected, layouts[form](i / columns, i % columns),
            unfolded(i / columns + 2, i % columns + 3 * c0));
      }
      EXPECT_TRUE(same_elements(
          type, run("unfold_" + std::string(name_of(type)), Image(8192), in, {form}), expected))
          << form;
    }
  }
}

TEST_P(Cube, OlderFlowGoesThroughCO2OnOneCore) {
  // The kernel adds a bias of half to A times A, for a 16 by 16 matrix, in both flows.
  Image in(1024);
  for (size_t i = 0; i < 512; ++i)
    put(DType::f16, in, i, static_cast<Real>(random().between(0, 8)) - 4);
  Image expected(512);
  for (size_t i = 0; i < 256; ++i) {
    Real sum = at(DType::f16, in, 256 + i % 16);
    for (size_t k = 0; k < 16; ++k)
      sum += at(DType::f16, in, i / 16 * 16 + k) * at(DType::f16, in, k * 16 + i % 16);
    put(DType::f16, expected, i, std::max<Real>(sum, 0));
  }
  EXPECT_TRUE(same_elements(DType::f16, run("older_flow", Image(512), in, {0}), expected));
  EXPECT_TRUE(same_elements(DType::f16, run("half_bias", Image(512), in, {0}), expected));
}

TEST_P(Cube, EnhancedCopyDequantisesOnTheWayToCO2) {
  Image in(2048);
  for (size_t i = 0; i < 512; ++i) put(DType::i32, in, i, static_cast<Real>(i) - 200);
  Image scales(32);
  for (size_t j = 0; j < 16; ++j) put(DType::f16, scales, j, static_cast<Real>(j + 1) / 4);
  // A matrix with a scale for each column, then the first rows of two with one scale.
  Image expected(576);
  for (size_t i = 0; i < 256; ++i)
    put(DType::f16, expected, i, at(DType::i32, in, i) * at(DType::f16, scales, i % 16));
  for (size_t i = 0; i < 32; ++i)
    put(DType::f16, expected, 256 + i, at(DType::i32, in, i / 16 * 256 + i % 16) / 2);
  EXPECT_TRUE(same_elements(DType::f16, run("dequantise", Image(576), in, {0}, scales), expected));
}

constexpr std::string_view tensors = R"(
  GlobalTensor<float> gm;
  gm.SetGlobalBuffer(out);
  LocalTensor<float> ub(TPosition::VECIN, 0, 0), l1(TPosition::A1, 0, 0), a(TPosition::A2, 0, 0),
      b(TPosition::B2, 0, 0), c(TPosition::CO1, 0, 0), bias(TPosition::C2, 0, 0);
)";

TEST(CubeRules, CallsThatLeaveTheirMemoryOrMisuseItAreFaults) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Mmad(c, a, b, {256, 144, 8, 0, false, true})", "L0C has 131072"},
      {"Mmad(c, a, b, {144, 16, 128, 0, false, true})", "L0A has 65536"},
      {"Mmad(c, a, b, {1, 4095, 8, 0, false, true})", "L0B has 65536"},
      {"Mmad(c, a, b, bias, {16, 272, 8, 0, false, false})", "the bias table has"},
      {"Mmad(c, a, b, {16, 16, 4096, 0, false, true})", "k = 4096"},
      {"Mmad(c, b, b, {16, 16, 8, 0, false, true})", "must be in A2"},
      {"Mmad(c[16], a, b, {16, 16, 8, 0, false, true})", "1024-byte aligned"},
      {"LoadData(a[8], l1, {0, 1, 0, 0, 0, false, 0})", "512-byte aligned"},
      {"LoadData(a, l1, {0, 255, 5, 0, 0, false, 0})", "L0A has"},
      {"LoadData(a, l1, {1024, 1, 0, 0, 0, false, 0})", "L1 has"},
      {"LoadData(a, l1, {1, 3, 1, 0, 0, false, 1})", "before its source"},
      {"LoadData(a, l1, {0, 1, 0, 0, 0, true, 0})", "16 bits"},
      {"LoadDataWithTranspose(b, l1, {0, 1, 0, 0, 127})", "L0B has"},
      {"LoadData3DParamsV2<float> p; p.l1H = p.l1W = 200, p.channelSize = p.kExtension = "
       "p.mExtension = 16; LoadData(a, l1, p)",
       "L1 has"},
      {"LoadData3DParamsV2<float> p; p.kExtension = p.mExtension = 16; LoadData(a, l1, p)",
       "filter"},
      {"InitConstValue(b, {2, 64, 1, 0.0f})", "L0B has"},
      {"DataCopy(l1, gm, Nd2NzParams{1, 1, 16, 0, 16, 16384, 1, 0})", "L1 has"},
      {"Fixpipe(gm, c, {16, 32, 32, 16, false})", "'out'"},
      {"Fixpipe(gm, c, {32, 1, 2048, 32, false})", "L0C has"},
      {"Fixpipe(gm, c, {4096, 1, 0, 16, false})", "nSize = 4096"},
      {"Fixpipe(gm, ub, {16, 1, 16, 16, false})", "must be in CO1"},
      {"Fixpipe(gm, c, {16, 1, 16, 16, false, F322F16})", "quantPre"},
      {"BroadCastVecToMM(c, ub, 1, 1, 0, 0)", "different cores"}};
  std::string text =
      "KERNEL k(__gm__ float* out, int n) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);" +
      std::string(tensors);
  for (size_t i = 0; i < cases.size(); ++i) {
    text += "if (n == " + std::to_string(i) + ") { " + cases[i].first + "; }\n";
  }
  const Kernel kernel = shared_engine().compile(kernel_source(text + '}')).kernel();
  std::vector<float> out(256);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_TRUE(reported_at(error_from<KernelFault>([&] { kernel.launch(1, out, i); }),
                            "kernel.cpp", line_of(text, "(n == " + std::to_string(i) + ')'),
                            {cases[i].second}));
  }
}

Kernel kernel_of(const std::string& body) {
  return shared_engine()
      .compile(kernel_source("KERNEL k(__gm__ float* out) {" + std::string(tensors) + body + ";}"))
      .kernel();
}

TEST(CubeRules, TypesThatTheChipLacksDoNotCompile) {
  for (const char* body :
       {"Mmad(c.ReinterpretCast<half>(), a.ReinterpretCast<half>(), b.ReinterpretCast<half>(), {})",
        "Fixpipe(gm.ReinterpretCast<int32_t>(), c, {})",
        "InitConstValue(a.ReinterpretCast<int8_t>(), {})"}) {
    EXPECT_THAT(error_from<CompileError>([&] { kernel_of(body); }).what(),
                testing::HasSubstr("Atlas A2"));
  }
}

TEST(CubeRules, TypeFollowsFromTheUnitsThatAKernelUses) {
  const auto cores = [](const std::string& body) {
    std::vector<float> out(3);
    kernel_of(body + "; out[GetSubBlockNum() - 1 + GetBlockIdx()] = 1").launch(1, out);
    return out;
  };
  const std::string mmad = "Mmad(c, a, b, {16, 16, 8, 0, false, true});";
  EXPECT_THAT(cores(mmad), testing::ElementsAre(1, 0, 0));
  EXPECT_THAT(cores(mmad + "Abs(ub, ub, 8)"), testing::ElementsAre(1, 1, 1));
  EXPECT_THAT(cores(mmad + "if (g_coreType == AIC) return"), testing::ElementsAre(0, 1, 1));
  EXPECT_THAT(cores(mmad + "Abs(ub, ub, 8); BroadCastVecToMM(c, ub, 1, 1, 0, 0)"),
              testing::ElementsAre(1, 0, 0));
}

}  // namespace
}  // namespace ascjit::test
