// Matmul's results, against plain loops in wider arithmetic.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "tests/matmul/job.h"
#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using std::size_t;

struct Types {
  DType in, out, bias;
  bool nz_in = false, nz_out = false;
  std::string layout = "NONE";
  bool nibbles = false;  ///< The operands are int4.

  std::string kernel() const {
    const auto format = [](bool nz) { return nz ? "CubeFormat::NZ, " : "CubeFormat::ND, "; };
    return "product<" + (nibbles ? "int4b_t" : spelling(in)) + ", " + spelling(out) + ", " +
           spelling(bias) + ", " + format(nz_in) + format(nz_out) + "LayoutMode::" + layout + ">";
  }
};

constexpr DType f16 = DType::f16, bf16 = DType::bf16, f32 = DType::f32;
constexpr DType i8 = DType::i8, i32 = DType::i32;

size_t padded(size_t length, size_t unit) { return (length + unit - 1) / unit * unit; }

/// Where a matrix's elements lie, as the manual draws it.
struct Storage {
  size_t rows, columns;
  bool transposed = false;
  size_t strip = 0;  ///< Columns in a fractal; 0 for ND.
  std::string layout = "NONE";
  size_t batch = 1;

  size_t size() const { return 2 * batch * padded(rows, 64) * padded(columns, 64); }
  size_t at(size_t i, size_t j, size_t which = 0) const {
    const size_t height = transposed ? columns : rows;
    const size_t width = transposed ? rows : columns;
    if (transposed) std::swap(i, j);
    if (strip != 0) return (j / strip * padded(height, 16) + i) * strip + j % strip;
    if (layout == "BSNGD") return (i * batch + which) * width + j;
    if (layout == "SBNGD") return (i * 2 * batch + which) * width + j;
    return (which * height + i) * width + j;
  }
};

struct Values {
  DType type;
  Image bytes;
  std::vector<double> values;

  Values(Random& random, DType dtype, size_t count, bool nibbles = false)
      : type(dtype), bytes(count * size_of(dtype)), values(count) {
    // Drawn from a few, which is quicker than encoding each.
    std::vector<std::pair<Bits, double>> pool(251);
    for (auto& [bits, value] : pool) {
      bits = dtype == i8 ? random.bits() & (nibbles ? 15 : 255) : random.ordinary(dtype);
      value = nibbles ? static_cast<int>(bits ^ 8) - 8 : static_cast<double>(decode(dtype, bits));
    }
    for (size_t i = 0; i < count; ++i) {
      const auto [bits, value] = random.pick(pool);
      values[i] = value;
      if (nibbles) {
        bytes[i / 2] |= bits << i % 2 * 4;
      } else {
        bytes.store(dtype, i * size_of(dtype), bits);
      }
    }
  }
};

/// HF32 has 12 significant bits.
double in_hf32(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, 12)), exponent - 12);
}

Module products(bool as_device) {
  constexpr const char* source = "#include \"tests/matmul/kernels/products.h\"";
  if (!as_device) return EveryIsa::compile(source);
  static const Engine device(isolated({.as_device = true}));
  return device.compile(kernel_source(source), {.include_dirs = {ASCJIT_SOURCE_DIR}});
}

/// Runs a job, and checks every element of the result's buffer.
void check(Random& random, const Types& types, const Job& job) {
  SCOPED_TRACE(testing::Message() << types.kernel() << ' ' << job.m << 'x' << job.n << 'x' << job.k
                                  << " mode " << job.mode << " transposes " << job.transpose_a
                                  << job.transpose_b << " atomic " << +job.atomic);
  const size_t m = job.m, n = job.n, k = job.k, more = job.margin;
  const size_t batch = std::max(job.batch_a, job.batch_b);
  const size_t strip = types.nz_in ? 32 / size_of(types.in) : 0;
  const Storage a_at{m + more, k + more, job.transpose_a, strip, types.layout, job.batch_a};
  const Storage b_at{k + more, n + more, job.transpose_b, strip, types.layout, job.batch_b};
  const Storage c_at{m + more, n + more, false, types.nz_out ? 16U : 0U, types.layout, batch};
  const Values a(random, types.in, a_at.size(), types.nibbles);
  const Values b(random, types.in, b_at.size(), types.nibbles);
  const Values bias(random, types.bias, batch * n);
  const Values before(random, types.out, c_at.size());
  // Powers of two, which scale exactly, and small offsets.
  std::vector<std::uint64_t> factors(n);
  const auto scale_of = [&](size_t j) { return (types.in == i8 ? 0x1p-11F : 1.0F) * (1 << j % 3); };
  for (size_t j = 0; j < n; ++j) {
    factors[j] = std::bit_cast<std::uint32_t>(scale_of(j)) | (j % 5 + 1) << 37 | 1ULL << 46;
  }

  Image c = before.bytes;
  Image low = c;
  Image high = c;
  products(job.hf32)
      .kernel(types.kernel())
      .launch(1, a.bytes, b.bytes, bias.bytes, factors, c, job);

  const auto place = [&](size_t i, size_t j, size_t which) {
    if (job.mode != Job::sequential_tiles) return c_at.at(i, j, which);
    const size_t down = i / job.base_m, across = j / job.base_n;
    const size_t tile = job.order == 0 ? across * (padded(m, job.base_m) / job.base_m) + down
                                       : down * (padded(n, job.base_n) / job.base_n) + across;
    const size_t width = std::min<size_t>(job.base_n, n - across * job.base_n);
    return tile * job.base_m * job.base_n + i % job.base_m * width + j % job.base_n;
  };
  const auto finish = [&](Real sum, size_t j, size_t at) {
    const size_t column = job.per_column ? j : 0;
    if (types.out == i8) {
      sum = to_integral(sum * scale_of(column), Round::even) + column % 5 + 1;
      return encode(i8, std::clamp<Real>(sum, -128, 127));
    }
    if (types.in == i8 && types.out == f16) sum *= scale_of(column);
    sum = rounded(types.out, sum);
    const Real old = before.values[at];
    const Real results[] = {sum, sum + old, std::max(sum, old), std::min(sum, old)};
    return encode(types.out, results[job.atomic]);
  };
  for (size_t index = 0; index < batch * m * n; ++index) {
    const size_t which = index / (m * n), i = index / n % m, j = index % n;
    const size_t from_a = which * job.batch_a / batch, from_b = which * job.batch_b / batch;
    double sum = 0;
    double size = 0;
    for (size_t t = 0; t < k; ++t) {
      const double left = a.values[a_at.at(i, t, from_a)], right = b.values[b_at.at(t, j, from_b)];
      const double term = job.hf32 ? in_hf32(left) * in_hf32(right) : left * right;
      sum += term * (job.mode == Job::twice ? 2 : 1);
      size += std::abs(term);
    }
    const double start = job.bias ? bias.values[which * n + j] : 0;
    // The usual bound: each product and each partial sum rounds once.
    const size_t roundings = job.mode == Job::twice ? 4 * k + 2 : k + 1;
    const double error = types.in == i8 ? 0 : roundings * 0x1p-24 * (size + std::abs(start));
    const size_t at = place(i, j, which);
    low.store(types.out, at * size_of(types.out), finish(start + sum - error, j, at));
    high.store(types.out, at * size_of(types.out), finish(start + sum + error, j, at));
  }
  EXPECT_TRUE(elements_between(types.out, c, low, high));
}

Job odd_job(Random& random, Job::Mode mode) {
  const auto upto = [&](int most) { return static_cast<int>(random.between(1, most)); };
  return {.m = upto(50),
          .n = upto(70),
          .k = upto(70),
          .margin = upto(4) - 1,
          .base_m = 16 * upto(2),
          .base_n = 16 * upto(2),
          .order = upto(2) - 1,
          .transpose_a = random.one_in(2),
          .transpose_b = random.one_in(2),
          .bias = random.one_in(2),
          .per_column = random.one_in(2),
          .mode = mode};
}

void check_modes(Random& random, const Types& types) {
  for (const Job::Mode mode : {Job::all, Job::all, Job::tiles, Job::async_tiles}) {
    check(random, types, odd_job(random, mode));
  }
  if (!types.nz_out) check(random, types, odd_job(random, Job::sequential_tiles));
}

/// Fusion has nothing to work on in these kernels.
using Product = EveryIsa;
std::vector<Setting> fused_settings() {
  std::vector<Setting> settings = every_setting();
  std::erase_if(settings, [](const Setting& setting) { return !setting.fuse; });
  return settings;
}
INSTANTIATE_TEST_SUITE_P(, Product, testing::ValuesIn(fused_settings()),
                         testing::PrintToStringParamName());

TEST_P(Product, FloatsOfEachTypeMatchOverOddShapes) {
  check_modes(random(), {f16, f32, f32});
  check_modes(random(), {f32, f32, f32});
  check_modes(random(), {f16, f16, f16});
  check_modes(random(), {bf16, bf16, f32});
}

TEST(Hf32, RoundsTilesOfLargerMatrices) {
  Random random(32);
  for (int form = 0; form < 16; ++form) {
    Job job = odd_job(random, form % 2 == 0 ? Job::all : Job::tiles);
    job.transpose_a = (form & 2) != 0;
    job.transpose_b = (form & 4) != 0;
    job.margin = 19;
    job.hf32 = true;
    check(random, {.in = f32, .out = f32, .bias = f32, .nz_in = form >= 8}, job);
  }
}

TEST_P(Product, IntegersAreExact) {
  check_modes(random(), {i8, i32, i32});
  Job job = odd_job(random(), Job::all);
  job.m += job.m % 2, job.n += job.n % 2, job.k += job.k % 2, job.margin = 0;
  check(random(), {.in = i8, .out = i32, .bias = i32, .nibbles = true}, job);
}

TEST_P(Product, FractalOperandsAndResults) {
  check_modes(random(), {f16, f32, f32, true, true});
  check_modes(random(), {f32, f32, f32, true, false});
  check_modes(random(), {i8, i32, i32, true, true});
}

TEST_P(Product, QuantisesByScalarOrByColumn) {
  check_modes(random(), {i8, f16, i32});
  check_modes(random(), {i8, i8, i32});
  check_modes(random(), {f16, i8, f32});
}

TEST_P(Product, LongSidesCrossEveryBlockOfTheLoops) {
  for (const Types& types : {Types{f16, f32, f32}, Types{i8, i32, i32}}) {
    for (const Job::Mode mode : {Job::all, Job::tiles}) {
      Job job = odd_job(random(), mode);
      job.m = 35, job.n = 101, job.k = 1100;
      check(random(), types, job);
      job.m = 2060, job.n = 3, job.k = 5;
      check(random(), types, job);
      job.m = 9, job.n = 2060, job.base_n = 512;
      check(random(), types, job);
      job.m = 260, job.n = 300;
      check(random(), types, job);
      job.m = 280, job.n = 250, job.base_m = 272, job.base_n = 112;
      check(random(), types, job);
    }
  }
}

TEST_P(Product, EachCountOfFewRowsInEachLayout) {
  const Types all[] = {{f32, f32, f32}, {f16, f32, f32}, {bf16, bf16, f32}, {i8, i32, i32}};
  for (const Types& plain : all) {
    for (int rows = 1; rows <= 19; rows += rows < 8 ? 1 : 4) {
      Types types = plain;
      types.nz_in = rows % 3 == 2;
      Job job = odd_job(random(), rows % 2 == 0 ? Job::tiles : Job::all);
      job.m = rows, job.n += 256, job.k += 70;
      for (const bool transposed : {false, true}) {
        job.transpose_b = transposed;
        check(random(), types, job);
      }
    }
  }
}

TEST_P(Product, FewRowsCrossTheSlabsOfTheirLoops) {
  for (const auto& [types, depth] :
       {std::pair(Types{f32, f32, f32}, 2100), {{f16, f32, f32}, 2100}, {{i8, i32, i32}, 8250}}) {
    Job job = odd_job(random(), Job::all);
    job.m = 2, job.n = 67, job.k = depth;
    for (const bool transposed : {false, true}) {
      job.transpose_b = transposed;
      check(random(), types, job);
    }
  }
}

TEST_P(Product, FewRowsMeetLinesOfWholePages) {
  for (const Types& types : {Types{f32, f32, f32}, Types{f16, f32, f32}, Types{i8, i32, i32}}) {
    check(random(), types, {.m = 1, .n = 4200, .k = 37});
    check(random(), types, {.m = 5, .n = 1024, .k = 48});
    check(random(), types, {.m = 2, .n = 70, .k = 1024, .transpose_b = true});
  }
}

TEST_P(Product, EveryPathAddsTermsInTheOrderOfK) {
  const bool has_fma = GetParam().isa != Isa::sse2;
  const Kernel kernel =
      compile("#include \"tests/matmul/kernels/products.h\"").kernel(Types{f32, f32, f32}.kernel());
  for (const int rows : {1, 2, 5, 16, 41}) {
    for (const bool transposed : {false, true}) {
      const Job job{.m = rows, .n = 150, .k = 600, .transpose_b = transposed};
      const Storage b_at{600, 150, transposed};
      const Values a(random(), f32, size_t{600} * rows), b(random(), f32, b_at.size());
      std::vector<float> c(size_t{150} * rows), expected(c.size()), unused(2 * job.n);
      for (size_t at = 0; at < c.size(); ++at) {
        for (size_t t = 0; t < 600; ++t) {
          const auto x = static_cast<float>(a.values[at / 150 * 600 + t]);
          const auto y = static_cast<float>(b.values[b_at.at(t, at % 150)]);
          const float product = x * y;
          expected[at] = has_fma ? std::fma(x, y, expected[at]) : expected[at] + product;
        }
      }
      kernel.launch(1, a.bytes, b.bytes, unused, unused, c, job);
      EXPECT_EQ(c, expected) << rows << " rows, transposed " << transposed;
    }
  }
}

TEST_P(Product, AtomicOutputCombinesWithWhatIsThere) {
  for (const std::uint8_t atomic : {1, 2, 3}) {
    Job job = odd_job(random(), atomic == 2 ? Job::tiles : Job::all);
    job.atomic = atomic;
    check(random(), {f16, f32, f32}, job);
    check(random(), {f16, f16, f16}, job);
    check(random(), {i8, i32, i32}, job);
  }
}

TEST_P(Product, PartialSumsAccumulateWithOneBias) {
  Job job = odd_job(random(), Job::twice);
  job.base_m = 64, job.base_n = 80, job.bias = true;
  check(random(), {i8, i32, i32}, job);
}

TEST_P(Product, BatchesFollowTheirLayoutAndBroadcast) {
  for (const char* layout : {"NORMAL", "BSNGD", "SBNGD", "BNGS1S2"}) {
    for (const auto& [batch_a, batch_b] : {std::pair(3, 3), {4, 2}, {1, 2}}) {
      Job job = odd_job(random(), Job::batch);
      job.margin = 0, job.batch_a = batch_a, job.batch_b = batch_b;
      check(random(), {.in = f16, .out = f32, .bias = f32, .layout = layout}, job);
    }
  }
}

}  // namespace
}  // namespace ascjit::test
