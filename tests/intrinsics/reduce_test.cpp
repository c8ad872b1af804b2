#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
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

/// A reduction of each repeat, block or pair.
struct Partial {
  std::string call;                      ///< With $MASK and $SET, as for in_repeat_forms.
  std::uint32_t parts;                   ///< In a repeat; 0 for pairs.
  Real (*choose)(Real, Real) = nullptr;  ///< Null for a sum.
  std::string fields =
      "v";  ///< Of a result: v for its value, i for its index, I for that in 32 bits.
};

std::vector<Partial> partials() {
  const std::string strides =
      ", call.dst.repeat_stride, call.src0.block_stride, call.src0.repeat_stride";
  const std::string whole = "<S, $SET>(dst, src0, $MASK, call.repeats" + strides;
  const std::string others = "<S, $SET>(dst, src0, call.repeats, $MASK" + strides + ")";
  return {{"WholeReduceSum" + whole + ")", 1},
          {"WholeReduceMax" + whole + ")", 1, maximum, "vi"},
          {"WholeReduceMin" + whole + ", ReduceOrder::ORDER_INDEX_VALUE)", 1, minimum, "iv"},
          {"WholeReduceMax" + whole + ", ReduceOrder::ORDER_ONLY_VALUE)", 1, maximum},
          {"WholeReduceMin" + whole + ", ReduceOrder(Order_t::ONLY_VALUE))", 1, minimum},
          {"WholeReduceMax" + whole + ", ReduceOrder::ORDER_ONLY_INDEX)", 1, maximum, "I"},
          {"BlockReduceSum" + others, 8},
          {"BlockReduceMax" + others, 8, maximum},
          {"BlockReduceMin" + others, 8, minimum},
          {"PairReduceSum" + others, 0}};
}

/// Runs the repeats in order, each reading before it writes.
Image model_partial(const Partial& op, Case c) {
  const std::uint32_t lanes = lanes_per_repeat(c.dtype, c.dtype);
  const std::uint32_t size = op.parts == 0 ? 2 : lanes / op.parts;
  const DType field = op.fields == "I" ? u32 : c.dtype;
  const std::size_t result_bytes = op.fields.size() * size_of(field);
  const auto repeats = c.repeats();
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    std::vector<Real> values(lanes, 0);
    std::map<std::uint32_t, std::uint32_t> best;  // a lane for each part that has any
    for (const std::uint32_t lane : repeats[repeat]) {
      values[lane] = c.at(repeat, lane);
      std::uint32_t& held = best.try_emplace(lane / size, lane).first->second;
      if (op.choose &&
          encode(c.dtype, op.choose(values[held], values[lane])) != encode(c.dtype, values[held]))
        held = lane;
    }
    for (const auto& [part, lane] : best) {
      const auto first = values.begin() + part * size;
      const Real value = op.choose ? values[lane] : tree_sum(c.dtype, {first, first + size});
      const std::size_t at =
          c.call.dst.offset +
          (repeat * c.call.dst.repeat_stride * (lanes / size) + part) * result_bytes;
      for (std::size_t i = 0; i < op.fields.size(); ++i) {
        c.image.store(field, at + i * size_of(field),
                      op.fields[i] == 'v' ? encode(c.dtype, value) : lane);
      }
    }
  }
  return c.image;
}

Case random_partial_case(Random& random, DType dtype, Form form) {
  Call call = random_call(random, form, dtype, dtype);
  Image image = lay_out(random, call, dtype);
  const std::uint32_t kind = random.between(0, 3);
  for (std::size_t at = 0; at < image.size(); at += size_of(dtype)) {
    if (kind == 0) {
      image.store(
          dtype, at,
          encode(dtype, random.pick({0.0, -0.0, -HUGE_VAL, -HUGE_VAL, HUGE_VAL, HUGE_VAL})));
    } else if (kind == 1 || (kind == 2 && !random.one_in(100))) {
      image.store(dtype, at, random.ordinary(dtype));
    }
  }
  call.dst.repeat_stride = random.pick({0, 1, 1, 1, 2, 3});
  if (random.one_in(4)) call.dst.offset = call.src0.offset;
  image.resize(image.size() + 8 * repeat_bytes);
  return {dtype, call, image};
}

TEST_P(Reduce, RepeatsBlocksAndPairsInEveryForm) {
  const std::vector<Partial> ops = partials();
  for (const DType dtype : {f16, f32}) {
    std::string source;
    for (std::size_t i = 0; i < ops.size(); ++i)
      source += local_kernel("op" + std::to_string(i), dtype, dtype, in_repeat_forms(ops[i].call));
    const Module module = compile(source);
    for (std::size_t i = 0; i < ops.size(); ++i) {
      for (int n = 0; n < 90; ++n) {
        const Case c = random_partial_case(random(), dtype, repeat_forms[n % repeat_forms.size()]);
        ASSERT_TRUE(call_gives(module.kernel("op" + std::to_string(i)), c.call, c.image, dtype,
                               model_partial(ops[i], c)))
            << ops[i].call;
      }
    }
  }
}

/// Runs `statements` on floats: `x` holds 0 to 255, but 900 at index 200. Returns the first `count`
/// of `z`.
std::vector<float> results_of(const std::string& statements, std::size_t count) {
  std::vector<float> image(512);
  std::iota(image.begin() + 256, image.end(), 0);
  image[256 + 200] = 900;
  EveryIsa::compile(
      local_kernel("run", f32, f32, "auto z = dst, x = dst[256], work = dst[64];" + statements))
      .kernel()
      .launch(1, image, 2048, Call{});
  image.resize(count);
  return image;
}

TEST_P(Reduce, RepeatReduceSumTakesItsStridesInAnotherOrder) {
  EXPECT_EQ(results_of("RepeatReduceSum(z, x, 2, 9, 0, 3, 2, 1);", 4),
            (std::vector<float>{28 + 24, 0, 92 + 32, 0}));
}

TEST_P(Reduce, RegistersKeepTheLastSumAndExtreme) {
  EXPECT_EQ(results_of(R"(
    const auto keep = [&](int at) {
      float value, index;
      GetReduceMaxMinCount(value, index);
      z(at) = value, z(at + 1) = __builtin_bit_cast(uint32_t, index);
    };
    ReduceSum(work, x, work[8], 130);
    WholeReduceMax(work, x, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    z(0) = GetAccVal<float>();
    keep(1);
    ReduceMax(work, x, work[8], 100, true);
    keep(3);
    ReduceSum(work, x, work[8], 4);
    z(5) = GetReduceRepeatSumSpr<float>();)",
                       6),
            (std::vector<float>{129 * 65, 900, 200, 99, 99, 6}));
}

}  // namespace
}  // namespace ascjit::test
