// Matrix products against OpenBLAS.

#include <ascjit/ascjit.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <span>
#include <tuple>
#include <utility>

#include "bench/cases/cases.h"
#include "bench/peers/openblas.h"
#include "bench/suite/run.h"

namespace ascjit::suite {
namespace {

struct Variant {
  const char* name;
  const char* file;
  const char* define;
  DType operand;
  double target;
};

/// A target is the least share of OpenBLAS's speed, or 0.
constexpr std::array square_variants{
    Variant{"Matmul, half", "gemm.cpp", "OPERAND=half", DType::f16, 0.95},
    Variant{"Matmul, bfloat16", "gemm.cpp", "OPERAND=bfloat16_t", DType::bf16, 0.95},
    Variant{"Matmul, float", "gemm.cpp", "OPERAND=float", DType::f32, 0.95},
    Variant{"Matmul, int8", "gemm.cpp", "OPERAND=int8_t", DType::i8, 0},
    Variant{"Matmul by tiles", "gemm.cpp", "BY_TILE", DType::f16, 0},
    Variant{"Mmad", "mmad.cpp", "OPERAND=half", DType::f16, 0.5},
};

/// A target is the limit of the time over OpenBLAS's. The narrow types must stay below theirs.
constexpr std::array thin_variants{
    Variant{"half", "thin_gemm.cpp", "OPERAND=half", DType::f16, 1},
    Variant{"bfloat16", "thin_gemm.cpp", "OPERAND=bfloat16_t", DType::bf16, 1},
    Variant{"float", "thin_gemm.cpp", "OPERAND=float", DType::f32, 1.2},
};

/// A matrix of small whole numbers, in each type.
class Operand {
 public:
  Operand(std::size_t count, std::minstd_rand& random)
      : floats_(4 * count), halves_(2 * count), bfloats_(2 * count), bytes_(count) {
    const std::span floats = floats_.as<float>();
    const std::span halves = halves_.as<Half>();
    const std::span bfloats = bfloats_.as<BFloat16>();
    const std::span bytes = bytes_.as<std::int8_t>();
    std::vector<std::tuple<float, Half, BFloat16, std::int8_t>> values;
    for (int value = -8; value <= 8; ++value) values.emplace_back(value, value, value, value);
    for (std::size_t i = 0; i < count; ++i)
      std::tie(floats[i], halves[i], bfloats[i], bytes[i]) = values[random() % values.size()];
  }

  Memory& as(DType dtype) {
    if (dtype == DType::f32) return floats_;
    if (dtype == DType::i8) return bytes_;
    return dtype == DType::f16 ? halves_ : bfloats_;
  }
  const float* floats() const { return floats_.as<float>().data(); }

 private:
  Memory floats_, halves_, bfloats_, bytes_;
};

/// matrix * x, where the matrix has `rows` rows, or is stored as its transpose.
std::vector<double> times_vector(const float* matrix, std::size_t rows, bool transposed,
                                 const std::vector<double>& x) {
  std::vector<double> y(rows);
  const std::size_t stored_width = transposed ? rows : x.size();
  for (std::size_t i = 0; i < rows * x.size() / stored_width; ++i) {
    for (std::size_t j = 0; j < stored_width; ++j)
      y[transposed ? j : i] += matrix[(i * stored_width) + j] * x[transposed ? i : j];
  }
  return y;
}

/// Operands whose product is exact in any order.
class Matrices {
 public:
  explicit Matrices(const Product& product)
      : shape(product),
        random(product.k),
        a(shape.m * shape.k, random),
        b(shape.k * shape.n, random),
        c(sizeof(float) * shape.m * shape.n) {
    for (int i = 0; i < shape.n; ++i) probe_.push_back(static_cast<double>(random() % 999 + 1));
    expected_ = times_vector(a.floats(), shape.m, false,
                             times_vector(b.floats(), shape.k, shape.transposed_b, probe_));
  }

  /// Compares c * x with a * (b * x), which detects any wrong element, and poisons c for the next
  /// contender.
  bool check(DType operand) {
    if (operand == DType::i8) {
      for (float& sum : c.as<float>()) sum = static_cast<float>(std::bit_cast<std::int32_t>(sum));
    }
    const bool right = times_vector(c.as<float>().data(), shape.m, false, probe_) == expected_;
    std::ranges::fill(c.as<float>(), NAN);
    return right;
  }

  Product shape;
  std::minstd_rand random;
  Operand a, b;
  Memory c;

 private:
  std::vector<double> probe_;
  std::vector<double> expected_;
};

/// OpenBLAS, or why there is none.
struct Baseline {
  Baseline() {
    try {
      blas.emplace(baseline::isa());
    } catch (const Error& error) {
      missing = error.what();
    }
  }

  std::optional<OpenBlas> blas;
  std::string missing;
};

/// Each variant's timing, and then OpenBLAS's. The kernels take `scalars` after the matrices.
std::vector<bench::Timing> time_products(const Run& run, const std::optional<OpenBlas>& blas,
                                         std::span<const Variant> variants, Matrices& data,
                                         unsigned threads, const std::vector<Arg>& scalars) {
  const Engine engine(at_level({.threads = threads}));
  const auto check = [&](DType operand) {
    return [&data, operand] { return data.check(operand); };
  };
  std::vector<bench::Contender> contenders;
  for (const Variant& variant : variants) {
    CompileOptions options{.defines = {variant.define}};
    if (data.shape.transposed_b) options.defines.emplace_back("TRANSPOSED_B=true");
    const Module module = engine.compile_file(source_path("bench/kernels") / variant.file, options);
    std::vector<Arg> args{data.a.as(variant.operand), data.b.as(variant.operand), data.c};
    args.insert(args.end(), scalars.begin(), scalars.end());
    // A launch has no more blocks than there are bands of 16.
    const unsigned blocks = std::min<unsigned>(threads, data.shape.n / 16);
    contenders.push_back(warmed_up({.name = variant.name,
                                    .run = bench::launch_of(module.kernel(), blocks, args).run,
                                    .verify = check(variant.operand)}));
  }
  if (blas) {
    const auto multiply = [&] {
      blas->multiply(data.a.floats(), data.b.floats(), data.c.as<float>().data(), data.shape,
                     threads);
    };
    contenders.push_back({.name = "OpenBLAS", .run = multiply, .verify = check(DType::f32)});
  }
  return run.measure(fmt::format("{} x {} x {}", data.shape.m, data.shape.n, data.shape.k),
                     contenders);
}

}  // namespace

void measure_gemm(Run& run) {
  const auto [blas, missing] = Baseline();
  const std::span<const Variant> variants = square_variants;
  Table table{
      .title = "Square matrix products",
      .note = blas ? "GFLOP/s, and speed over that of " + blas->description() + "." : "GFLOP/s.",
      .header = {"Side", "Threads"},
      .text_columns = 2};
  for (const Variant& variant : variants) table.header.emplace_back(variant.name);
  if (blas) table.header.emplace_back("OpenBLAS sgemm");

  std::vector<double> lowest(variants.size(), INFINITY);
  for (const int side : {32, 128, 512, 1024, 2048}) {
    Matrices data({.m = side, .n = side, .k = side});
    // Small products have no target, and are below a tile of the last variant.
    const bool is_small = side < 512;
    const auto timed = variants.first(variants.size() - (is_small ? 1 : 0));
    for (const unsigned threads : run.threads) {
      const auto timings = time_products(run, blas, timed, data, threads, {side});
      Table::Row row = {std::to_string(side), std::to_string(threads)};
      for (std::size_t i = 0; i < timings.size(); ++i) {
        row.push_back(fixed(2e-9 * std::pow(side, 3) / timings[i].median, 0));
        if (!blas || i == timed.size()) continue;
        const double share = timings.back().median / timings[i].median;
        if (!is_small) lowest[i] = std::min(lowest[i], share);
        row.back() += " (" + fixed(share, 2) + ")";
      }
      if (is_small) row.insert(row.end() - (blas ? 1 : 0), "-");
      table.rows.push_back(std::move(row));
    }
  }
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Variant& variant = variants[i];
    if (variant.target == 0) continue;
    run.judge(fmt::format("square {}: speed over OpenBLAS's", variant.name),
              fmt::format("at least {}", variant.target),
              blas ? fixed(lowest[i], 2) + " at worst" : missing,
              blas ? std::optional(lowest[i] >= variant.target) : std::nullopt);
  }
  run.tables.push_back(std::move(table));
}

void measure_thin_gemm(Run& run) {
  const auto [blas, missing] = Baseline();
  const std::span<const Variant> variants = thin_variants;
  Table table{
      .title = "Matmul with few rows",
      .note = blas ? "Time, and time over that of " + blas->description() + ", in float." : "Time.",
      .header = {"B", "M", "Threads"},
      .text_columns = 1};
  for (const Variant& variant : variants) table.header.emplace_back(variant.name);
  if (blas) table.header.emplace_back("OpenBLAS");

  std::vector<std::pair<double, std::string>> worst(variants.size());
  const auto add_rows = [&](const Product& shape) {
    Matrices data(shape);
    const std::string b =
        fmt::format("{} x {}{}", shape.k, shape.n, shape.transposed_b ? " transposed" : "");
    for (const unsigned threads : run.threads) {
      const auto timings =
          time_products(run, blas, thin_variants, data, threads, {shape.m, shape.n, shape.k});
      Table::Row row = {b, std::to_string(shape.m), std::to_string(threads)};
      const std::string label =
          fmt::format("M {}, {}, {} thread{}", shape.m, b, threads, threads == 1 ? "" : "s");
      for (std::size_t i = 0; i < timings.size(); ++i) {
        row.push_back(duration(timings[i].median));
        if (timings.size() == variants.size() || i == variants.size()) continue;
        const double ratio = timings[i].median / timings.back().median;
        worst[i] = std::max(worst[i], {ratio, label});
        row.back() += " (" + fixed(ratio, 2) + ")";
      }
      table.rows.push_back(std::move(row));
    }
  };
  // B is a layer of a small language model, which fits in a cache, and one of a large model.
  for (const auto& [size, k, n] : {std::tuple{"cache", 576, 1536}, {"large", 4096, 4096}}) {
    if (!selects(run.sizes, size)) continue;
    for (const bool transposed : {false, true}) {
      for (const int m : {1, 2, 4, 8, 16}) add_rows({m, n, k, transposed});
    }
  }
  if (table.rows.empty()) return;

  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Variant& variant = variants[i];
    const auto& [ratio, label] = worst[i];
    const bool narrow = variant.operand != DType::f32;
    const bool met = narrow ? ratio < variant.target : ratio <= variant.target;
    run.judge(fmt::format("Matmul with 1 to 16 rows, {}: time over OpenBLAS's", variant.name),
              fmt::format("{} {}", narrow ? "under" : "at most", variant.target),
              blas ? fmt::format("{:.2f} at worst ({})", ratio, label) : missing,
              blas ? std::optional(met) : std::nullopt);
  }
  run.tables.push_back(std::move(table));
}

}  // namespace ascjit::suite
