#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/local_kernels.h"

namespace ascjit::test {
namespace {

using enum DType;

constexpr std::uint32_t work_bytes = 8192;

/// Kernels named like sum_half, max_float and min_index_half. `src1` is the work tensor.
Kernel reduction(const std::string& name, DType dtype) {
  std::string source;
  const auto add = [&](const std::string& prefix, const char* op, const char* index) {
    const std::string body = substitute(R"(
      if (call.form == Form::count) $OP(dst, src0, src1, call.count $INDEX);
      if (call.form == Form::lanes)
        $OP(dst, src0, src1, call.count, call.repeats, call.src0.repeat_stride $INDEX);
      if (call.form == Form::bits)
        $OP<S>(dst, src0, src1, mask, call.repeats, call.src0.repeat_stride $INDEX);)",
                                        {{"OP", op}, {"INDEX", index}});
    for (const DType type : {f16, f32}) {
      source += local_kernel(prefix + "_" + spelling(type), type, type, body);
    }
  };
  add("sum", "ReduceSum", "");
  add("max", "ReduceMax", "");
  add("min", "ReduceMin", "");
  add("max_index", "ReduceMax", ", true");
  add("min_index", "ReduceMin", ", true");
  return EveryIsa::compile(source).kernel(name + "_" + spelling(dtype));
}

/// Adds adjacent pairs, level by level, rounding each sum.
Real tree_sum(DType dtype, std::vector<Real> values) {
  while (values.size() > 1) {
    std::vector<Real> sums;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      sums.push_back(i + 1 < values.size() ? rounded(dtype, values[i] + values[i + 1]) : values[i]);
    }
    values = sums;
  }
  return values.front();
}

struct Case {
  DType dtype;
  Call call;
  Image image;

  Real at(std::size_t repeat, std::uint32_t lane) const {
    return decode(dtype, image.load(dtype, address(call.src0, dtype, repeat, lane)));
  }
  auto repeats() const { return active_lanes(call, lanes_per_repeat(dtype, dtype)); }

  /// Whether the kernel stores `results` at dst, and changes nothing else but the work tensor.
  testing::AssertionResult gives(const Kernel& kernel, const std::vector<Bits>& results) const {
    Image expected = image;
    for (std::size_t i = 0; i < results.size(); ++i) {
      expected.store(dtype, call.dst.offset + i * size_of(dtype), results[i]);
    }
    Image actual = image;
    kernel.launch(1, actual, actual.size(), call);
    std::copy_n(expected.begin() + call.src1.offset, work_bytes, actual.begin() + call.src1.offset);
    return same_elements(dtype, actual, expected) << "\n" << kernel.name() << ": " << call;
  }
};

/// Lays out dst, then the work tensor, then the source.
Case random_case(Random& random, DType dtype, Form form, bool contiguous) {
  const std::uint32_t lanes = lanes_per_repeat(dtype, dtype);
  Call call = random_call(random, form, dtype, dtype);
  const bool is_long = random.one_in(8);
  call.repeats = random.between(1, is_long ? 255 : 9);
  if (form == Form::count && is_long) {
    call.count += lanes * random.between(6, 300);
  }
  const bool plain = contiguous || form == Form::count;
  call.dst = {.offset = 8 * random.between(0, 6)};
  call.src1 = {.offset = 2 * block_bytes};
  call.src0 = {
      .offset = call.src1.offset + work_bytes,
      .repeat_stride = plain ? std::uint8_t{8} : random.pick<std::uint8_t>({0, 1, 8, 8, 11})};
  const std::size_t first = call.src0.offset;
  const std::size_t bytes = extent(call.src0, dtype, active_lanes(call, lanes).size(), lanes);

  Image image = random.ordinary_image(dtype, first + bytes);
  // Only zeros, few distinct values, or a sprinkling of awkward ones: ties, and NaN that is not
  // sure.
  const std::uint32_t kind = random.between(0, 5);
  for (std::size_t at = first; at < image.size(); at += size_of(dtype)) {
    if (kind == 0) {
      image.store(dtype, at, encode(dtype, random.one_in(200) ? 0.0 : -0.0));
    } else if (kind == 1) {
      image.store(dtype, at, encode(dtype, Real{1} * random.between(1, 40)));
    } else if (kind == 2 && random.one_in(20)) {
      image.store(dtype, at, random.awkward(dtype));
    }
  }
  return {dtype, call, image};
}

/// Calls `check` with random cases of both types and every form, until the test has failed.
template <class Check>
void for_random_cases(Random& random, bool contiguous, Check check) {
  for (const DType dtype : {f16, f32}) {
    for (const Form form : {Form::count, Form::lanes, Form::bits}) {
      for (int i = 0; i < 40 && !testing::Test::HasFailure(); ++i) {
        check(random_case(random, dtype, form, contiguous));
      }
    }
  }
}

Real model_sum(const Case& c) {
  const auto repeats = c.repeats();
  std::vector<Real> totals;
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    std::vector<Real> values(lanes_per_repeat(c.dtype, c.dtype), 0);
    for (const std::uint32_t lane : repeats[repeat]) {
      values[lane] = c.at(repeat, lane);
    }
    totals.push_back(tree_sum(c.dtype, values));
  }
  if (c.call.form != Form::count) {
    return tree_sum(c.dtype, totals);
  }
  Real sum = totals.front();
  for (std::size_t i = 1; i < totals.size(); ++i) {
    sum = rounded(c.dtype, sum + totals[i]);
  }
  return sum;
}

/// The extreme value and the index of its first occurrence.
std::vector<Bits> model_extreme(const Case& c, Real (*choose)(Real, Real)) {
  const auto repeats = c.repeats();
  std::vector<Bits> best;
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    for (const std::uint32_t lane : repeats[repeat]) {
      const Real value = c.at(repeat, lane);
      const Bits next =
          encode(c.dtype, best.empty() ? value : choose(decode(c.dtype, best[0]), value));
      if (best.empty() || next != best[0]) {
        best = {next, repeat * lanes_per_repeat(c.dtype, c.dtype) + lane};
      }
    }
  }
  return best;
}

ASCJIT_EVERY_ISA(Reduce);

TEST_P(Reduce, SumAddsInTheDevicesOrder) {
  for_random_cases(random(), false, [](const Case& c) {
    EXPECT_TRUE(c.gives(reduction("sum", c.dtype), {encode(c.dtype, model_sum(c))}));
  });
}

TEST_P(Reduce, MaxAndMinFindTheExtremeOfTheActiveLanes) {
  for_random_cases(random(), false, [](const Case& c) {
    EXPECT_TRUE(c.gives(reduction("max", c.dtype), {model_extreme(c, maximum)[0]}));
    EXPECT_TRUE(c.gives(reduction("min", c.dtype), {model_extreme(c, minimum)[0]}));
  });
}

TEST_P(Reduce, IndexIsTheFirstOccurrenceAsRawBits) {
  for_random_cases(random(), true, [](const Case& c) {
    EXPECT_TRUE(c.gives(reduction("max_index", c.dtype), model_extreme(c, maximum)));
    EXPECT_TRUE(c.gives(reduction("min_index", c.dtype), model_extreme(c, minimum)));
  });
}

TEST_P(Reduce, PartialSumThatOverflowsGivesInfinity) {
  Case c{
      f16, {.count = 4, .src0 = {.offset = 32}, .src1 = {.offset = 512}}, Image(512 + work_bytes)};
  std::size_t at = c.call.src0.offset;
  for (const Real value : {60000, 60000, -30000, 100}) {
    c.image.store(f16, at, encode(f16, value));
    at += 2;
  }
  EXPECT_TRUE(c.gives(reduction("sum", f16), {0x7C00}));
}

}  // namespace
}  // namespace ascjit::test
