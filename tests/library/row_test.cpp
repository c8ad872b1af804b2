// The library's row operations, against plain loops in double precision.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/library/trial.h"

namespace ascjit::test::rows {
namespace {

constexpr const char* source = R"(
constexpr SoftmaxConfig packed{true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
constexpr CumSumConfig down{false, false, true};
REAL(softmax,
  const uint32_t sizes[] = {1, rows, pitch}, used[] = {1, rows, width};
  if (p == 0) SoftMax(a, c, d, b, work, {}, shape);
  if (p == 1) SoftMax<T, false>(a, at<float>(2), at<float>(3), b, {}, shape);
  if (p == 2) b.SetShapeInfo(ShapeInfo(3, sizes, 3, used, DataFormat::ND)), SoftMax(a, b, {});
  if (p == 3) SoftMax(a, b, work, SoftMaxFlashV2TilingFunc(shape, sizeof(T), sizeof(T), 0)))
REAL(log, if (p) DataCopy(a, b, rows * pitch); LogSoftMax(a, c, d, p ? a : b, work, {}, shape))
REAL(strips,
  const SoftMaxShapeInfo nz{rows + 1, pitch, rows, width};
  if (p == 0) SoftMax<T, false, false, true>(a, b, {}, nz);
  if (p == 1) SoftmaxGrad<T, false, true>(a, c, b, {}, false, nz))
REAL(simple, SimpleSoftMax(a, c, d, b, {}, shape))
REAL(flash,
  auto sum = at<float>(2), top = at<float>(3);
  if (p == 0) SoftmaxFlash(a, sum, top, b, e, sum, top, {}, q, shape);
  if (p == 1 && !q) SoftmaxFlashV2<T>(a, sum, top, b, e, sum, top, {}, shape);
  if (p == 1 && q) SoftmaxFlashV2<T, true>(a, sum, top, b, e, sum, top, work, {}, shape);
  if (p == 2 && !q) SoftmaxFlashV2<T, false, false, false, false, packed>(a, sum, top, b, e, sum, top, {}, shape);
  if (p == 2 && q) SoftmaxFlashV2<T, true, false, false, false, packed>(a, sum, top, b, e, sum, top, {}, shape))
REAL(grad, SoftmaxGrad(a, c, b, {}, false, shape); SoftmaxGradFront(d, c, b, work, {}, shape))
REAL(norm,
  if (p == 0) LayerNorm(a, e, f, b, c, d, work, T(0.25), LayerNormTiling{1, rows, pitch, width});
  if (p == 1) LayerNorm(a, at<float>(4), at<float>(5), b, c, d, 0.25f, {rows, width, pitch}, {});
  if (p == 2) RmsNorm(a, b, c, T(0.25), RmsNormTiling{rows, 1, pitch, width}))
REAL(totals, Sum(a, b, {rows, pitch, width}); Mean(c, b, work, {rows, pitch, width}))
template <class Axes, class T> void reduce(uint32_t rows, uint32_t width) {
  const uint32_t shape[] = {rows, width};
  ReduceMax<T, Axes>(at<T>(0), at<T>(1), shape, true);
  ReduceMin<T, Axes>(at<T>(2), at<T>(1), at<uint8_t>(7), shape, true);
  if constexpr (sizeof(T) == 4) ReduceSum<T, Axes>(at<T>(3), at<T>(1), shape, true), ReduceMean<T, Axes>(at<T>(4), at<T>(1), shape, true);
}
REAL(axis, p ? reduce<Pattern::Reduce::AR, T>(rows, width) : reduce<Pattern::Reduce::RA, T>(rows, width))
REAL(cumsum, p ? CumSum(a, c, b, {rows, pitch}) : CumSum<T, down>(a, c, b, work, {rows, pitch}))
REAL(top,
  const TopKInfo info{(int)rows, (int)pitch, (int)width};
  TopkTiling tiling;
  if (q == 0) TopK<T>(a, at<int>(2), b, {}, {}, p, tiling, info);
  if (q == 1) TopK<T, true, true>(a, at<int>(2), b, at<int>(3), at<bool>(4), work, p, tiling, info, false);
  if (q == 2) TopK<T, true, false, false, TopKMode::TOPK_NSMALL>(a, at<int>(2), b, at<int>(3), {}, p, tiling, info))
#define PROGRESSION ArithProgression<T>(a, T(-7), T(3), width)
REAL(ramp, PROGRESSION) TYPED(whole_ramp2, int16_t, PROGRESSION) TYPED(whole_ramp4, int32_t, PROGRESSION)
#define STRETCH const uint32_t to[] = {rows, width}, row[] = {1, width}, column[] = {rows, p}; \
  BroadCast<T, 2, 0>(a, b, to, row); Broadcast<T, 2, 1>(c, b, to, column, work); Broadcast<T, 1, 0>(d, b, to + 1, row)
REAL(stretch, STRETCH) TYPED(stretch1, int8_t, STRETCH)
REAL(pad, Pad(a, b, {(uint16_t)p, (uint16_t)q, -2}, PadTiling{rows, pitch, width}))
REAL(unpad, UnPad(a, b, {0, (uint16_t)(pitch - width)}, work, UnPadTiling{rows, pitch}))
REAL(select,
  SelectWithBytesMask(a, b, T(9), at<bool>(2), work, {rows, pitch, p});
  SelectWithBytesMask(d, T(9), b, at<uint16_t>(4), work, {rows, pitch, p});
  Select(f, b, T(9), at<bool>(2), work, {rows, pitch, p});
  Select<T, uint16_t>(g, T(9), b, at<uint16_t>(4), work, SelectWithBytesMaskShapeInfo{rows, pitch, p}))
REAL(quant,
  AscendQuant(at<int8_t>(0), b, 40.0f, 0.5f, rows * pitch);
  AscendQuant(at<int8_t>(2), b, work, d, T(-1), pitch, rows * pitch);
  AscendQuant(at<int8_t>(5), b, d, e, pitch, pitch, rows * pitch))
#define DEQUANT(S) AscendDequant(a, at<int>(1), at<S>(2), work, {rows, p, width}); AscendDequant(d, at<int>(1), 0.375f, {rows, p, width})
REAL(dequant, DEQUANT(float)) TYPED(dequant_bf2, bfloat16_t, DEQUANT(bfloat16_t))
TYPED(dequant_wide2, half,
  auto x = at<int>(1); auto s = at<uint64_t>(2); x.SetSize(rows * pitch), s.SetSize(pitch);
  if (p == 0) AscendDequant(a, x, s, width);
  if (p == 1) AscendDequant(a, x, s, work, width);
  if (p == 2) AscendDequant(a, x, s))
#define ANTI auto w = at<int8_t>(1); w.SetSize(rows * pitch);                      \
  if (p == 0) AscendAntiQuant<int8_t, T, false>(a, w, c, d, work, rows);           \
  if (p == 1) AscendAntiQuant<int8_t, T, true>(a, w, c, d, pitch, {rows, 2, rows, 2}); \
  if (p == 2) AscendAntiQuant<int8_t, T, false>(a, w, T(2.0f), T(0.5f), rows);     \
  auto nibbles = at<int4b_t>(1); nibbles.SetSize(rows * pitch);                    \
  if (p == 3) AscendAntiQuant<int4b_t, T, true>(a, nibbles, d, pitch)
TYPED(anti_in_place2, half, auto w = at<int8_t>(1); w.SetSize(pitch);
  AscendAntiQuant<int8_t, T, false>(b, w, T(2.0f), T(0.5f), 1); DataCopy(a, b, pitch))
TYPED(anti2, half, ANTI) TYPED(anti_bf2, bfloat16_t, ANTI)
)";

/// Row operations are never fused, so each level runs once.
class Rows : public RowFixture {
 protected:
  Rows() : RowFixture(source, false) {}
};
INSTANTIATE_TEST_SUITE_P(, Rows, testing::ValuesIn(supported_isas()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

/// Expects e^(x - top) / divisor in a row of dst.
void expect_powers(Trial& t, size_t row, double top, double divisor) {
  const Values x = t.row(b, row);
  for (size_t j = 0; j < x.size(); ++j) {
    const double exact = std::exp(x[j] - top) / divisor;
    t.expect(a, row * t.shape.pitch + j, exact, slack * std::abs(exact));
  }
}

double sum_of_powers(Values x, double top) {
  for (double& value : x) value = std::exp(value - top);
  return sum_of(x);
}

TEST_P(Rows, LogSoftMaxKeepsTheDigitsOfImprobableElements) {
  for (const uint32_t in_place : {0, 1}) {
    on_shapes([&](Trial& t) {
      const auto [rows, width, pitch] = t.shape;
      t.set(b, 0, -300, t.dtype);
      t.run("log", in_place);
      for (size_t i = 0; i < rows; ++i) {
        const Values x = t.row(b, i);
        const double top = std::ranges::max(x);
        const double sum = sum_of_powers(x, top);
        for (size_t j = 0; j < (in_place != 0 ? pitch : width); ++j) {
          const double exact = j < width ? (x[j] - top) / std::numbers::ln10 - std::log10(sum)
                                         : t.input(b, i * pitch + j);
          t.expect(a, i * pitch + j, exact, slack * (1 + std::abs(exact)));
        }
        t.expect_block(c, i, block_of(t.dtype), sum, slack * sum, t.dtype);
        t.expect_block(d, i, block_of(t.dtype), top, 0, t.dtype);
      }
    });
  }
}

TEST_P(Rows, TheSoftMaxFamilyFindsRowsInStrips) {
  for (const DType dtype : {f16, f32}) {
    for (const uint32_t gradient : {0, 1}) {
      Trial t = trial(dtype, {15, 41, 48});
      t.run("strips", gradient);
      for (size_t i = 0; i < 15; ++i) {
        const auto at = [&](size_t j) { return (j / 16 * 16 + i) * 16 + j % 16; };
        double sum = 0;
        for (size_t j = 0; j < 41; ++j) {
          sum +=
              gradient != 0 ? t.input(b, at(j)) * t.input(c, at(j)) : std::exp(t.input(b, at(j)));
        }
        for (size_t j = 0; j < 48; ++j) {
          const double x = t.input(b, at(j));
          const double exact = gradient != 0 ? (t.input(c, at(j)) - sum) * x : std::exp(x) / sum;
          t.expect(a, at(j), j < 41 ? exact : 0, slack * (gradient != 0 ? 41 * 16 : exact));
        }
      }
      t.expect_nothing_else();
    }
  }
}

TEST_P(Rows, SoftMaxTakesItsShapeFromTheCallTheTensorOrTheTiling) {
  for (const uint32_t form : {0, 1, 2, 3}) {
    on_shapes([&](Trial& t) {
      if (form == 3) t.shape.width = t.shape.pitch;
      if (t.shape.width > 1) t.set(b, 1, -INFINITY, t.dtype);
      t.run("softmax", form);
      const DType type = form == 0 ? t.dtype : f32;
      for (size_t i = 0; i < t.shape.rows; ++i) {
        const double top = std::ranges::max(t.row(b, i));
        const double sum = sum_of_powers(t.row(b, i), top);
        expect_powers(t, i, top, sum);
        if (form >= 2) continue;
        t.expect_block(c, i, block_of(type), sum, slack * sum, type);
        t.expect_block(d, i, block_of(type), top, 0, type);
      }
    });
  }
}

TEST_P(Rows, SimpleSoftMaxUsesTheGivenSumsAndMaxima) {
  on_shapes([](Trial& t) {
    t.run("simple");
    for (size_t i = 0; i < t.shape.rows; ++i)
      expect_powers(t, i, t.input(d, i * block_of(t.dtype)), t.input(c, i * block_of(t.dtype)));
  });
}

TEST_P(Rows, FlashSoftmaxContinuesEarlierColumns) {
  for (const uint32_t form : {0, 1, 2}) {
    on_shapes([&](Trial& t) {
      const size_t copies = form == 2 ? 1 : 8;
      for (const bool update : {false, true}) {
        for (size_t j = 0; update && j < size_t{t.shape.rows} * t.shape.pitch; ++j)
          t.set(b, j, static_cast<double>(decode(t.dtype, random().ordinary(t.dtype))), t.dtype);
        t.run("flash", form, update ? 1 : 0);
        for (size_t i = 0; i < t.shape.rows; ++i) {
          const double old_top = update ? t.input(d, i * copies, f32) : -INFINITY;
          const double top = std::max(old_top, std::ranges::max(t.row(b, i)));
          const double earlier = update ? std::exp(old_top - top) * t.input(c, i * copies, f32) : 0;
          const double sum = earlier + sum_of_powers(t.row(b, i), top);
          expect_powers(t, i, top, form == 0 ? sum : 1);
          t.expect_block(c, i, copies, sum, slack * sum, f32);
          t.expect_block(d, i, copies, top, 0, f32);
          const double factor = form == 0 ? earlier / sum : std::exp(old_top - top);
          if (update)
            t.expect_block(e, i, form == 2 ? 1 : block_of(t.dtype), factor, slack * factor,
                           t.dtype);
        }
      }
    });
  }
}

TEST_P(Rows, SoftmaxGradSubtractsTheWeightedGradient) {
  on_shapes([](Trial& t) {
    t.run("grad");
    for (size_t i = 0; i < t.shape.rows; ++i) {
      const Values x = t.row(b, i);
      const Values grad = t.row(c, i);
      const double total = std::inner_product(x.begin(), x.end(), grad.begin(), 0.0);
      const double error = slack * 4 * t.shape.width;
      t.expect_block(d, i, block_of(t.dtype), total, error, t.dtype);
      for (size_t j = 0; j < x.size(); ++j)
        t.expect(a, i * t.shape.pitch + j, (grad[j] - total) * x[j], 4 * error);
    }
  });
}

TEST_P(Rows, LayerNormAndRmsNormScaleEachRow) {
  for (const uint32_t form : {0, 1, 2}) {
    on_shapes([&](Trial& t) {
      t.run("norm", form);
      const bool centred = form != 2;
      for (size_t i = 0; i < t.shape.rows; ++i) {
        const Values x = t.row(b, i);
        const double mean = centred ? sum_of(x) / t.shape.width : 0;
        double variance = 0;
        for (const double value : x) variance += (value - mean) * (value - mean) / t.shape.width;
        const double scale = 1 / std::sqrt(variance + 0.25);
        for (size_t j = 0; j < x.size(); ++j) {
          t.expect(a, i * t.shape.pitch + j,
                   (x[j] - mean) * scale * t.input(c, j) + (centred ? t.input(d, j) : 0),
                   4 * slack);
        }
        if (!centred) continue;
        const DType type = form == 0 ? t.dtype : f32;
        const double spread = form == 0 ? variance : scale;
        t.expect(e, i, mean, slack, type);
        t.expect(f, i, spread, slack * spread, type);
      }
    });
  }
}

TEST_P(Rows, SumAndMeanLeaveOutThePadding) {
  on_shapes([](Trial& t) {
    t.run("totals");
    for (size_t i = 0; i < t.shape.rows; ++i) {
      t.expect(a, i, sum_of(t.row(b, i)), slack * t.shape.width);
      t.expect(c, i, sum_of(t.row(b, i)) / t.shape.width, slack);
    }
  });
}

TEST_P(Rows, PatternsReduceEitherAxis) {
  for (const bool of_rows : {false, true}) {
    on_shapes([&](Trial& t) {
      t.run("axis", of_rows ? 1 : 0);
      for (size_t i = 0; i < (of_rows ? t.shape.rows : t.shape.width); ++i) {
        Values x = of_rows ? t.row(b, i) : Values();
        for (size_t row = 0; !of_rows && row < t.shape.rows; ++row)
          x.push_back(t.input(b, row * t.shape.pitch + i));
        t.expect(a, i, std::ranges::max(x));
        t.expect(c, i, std::ranges::min(x));
        if (t.dtype != f32) continue;
        const auto count = static_cast<double>(x.size());
        t.expect(d, i, sum_of(x), slack * count);
        t.expect(e, i, sum_of(x) / count, slack);
      }
    });
  }
}

TEST_P(Rows, CumSumRunsAlongEitherAxis) {
  for (const bool of_rows : {false, true}) {
    on_shapes([&](Trial& t) {
      t.run("cumsum", of_rows ? 1 : 0);
      const auto [rows, width, pitch] = t.shape;
      Values sums(size_t{rows} * pitch);
      for (size_t i = 0; i < sums.size(); ++i) {
        const size_t terms = of_rows ? i % pitch : i / pitch;
        sums[i] = t.input(b, i) + (terms == 0 ? 0 : sums[i - (of_rows ? 1 : pitch)]);
        const double error = slack * static_cast<double>(terms);
        t.expect(a, i, sums[i], error);
        if (i / pitch == rows - 1) t.expect(c, i % pitch, sums[i], error);
      }
    });
  }
}

TEST_P(Rows, TopKKeepsTheOrderOfEqualValues) {
  for (const uint32_t form : {0, 1, 2}) {
    const auto check = [&](Trial& t) {
      if (form == 2) t.shape = {t.shape.rows, std::min(t.shape.width, 32U), 32};
      const auto [rows, width, pitch] = t.shape;
      for (size_t i = 0; i < size_t{rows} * pitch; ++i) {
        t.set(b, i, random().between(0, 40) - 20.0, t.dtype);
        t.set(d, i, random().between(0, 9999), i32);
        t.set(e, i, i == 1 ? 1 : 0, u8);
      }
      const uint32_t k = std::min(width, 19U);
      t.run("top", k, form);
      for (size_t i = 0; i < rows; ++i) {
        const Values x = t.row(b, i);
        std::vector<size_t> order(width);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {},
                          [&](size_t j) { return std::pair(form == 1 ? x[j] : -x[j], j); });
        for (size_t j = 0; j < k; ++j) {
          const double label = form == 0 ? static_cast<double>(order[j])
                                         : t.input(d, (form == 2 ? i * pitch : 0) + order[j], i32);
          t.expect(a, i * round_up(k, form == 2 ? 1 : block_of(t.dtype)) + j, x[order[j]]);
          t.expect(c, i * round_up(k, form == 2 ? 1 : 8) + j, form == 1 && i == 1 ? width : label,
                   0, i32);
        }
      }
    };
    on_shapes(check, {f16, f32}, 32);
  }
}

TEST_P(Rows, ArithProgressionCountsInSteps) {
  const auto check = [](Trial& t) {
    t.run(t.dtype == f16 || t.dtype == f32 ? "ramp" : "whole_ramp");
    for (uint32_t i = 0; i < t.shape.width; ++i) t.expect(a, i, 3.0 * i - 7);
  };
  on_shapes(check, {f16, f32, i16, i32});
}

TEST_P(Rows, BroadcastStretchesEitherAxis) {
  const auto check = [](Trial& t) {
    t.run("stretch", 1);
    for (size_t i = 0; i < size_t{t.shape.rows} * t.shape.width; ++i) {
      t.expect(a, i, t.input(b, i % t.shape.width));
      t.expect(c, i, t.input(b, i / t.shape.width));
      t.expect(d, i % t.shape.width, t.input(b, 0));
    }
  };
  on_shapes(check, {i8, f16, f32});
}

TEST_P(Rows, PadFillsRowsToWholeBlocks) {
  for (const bool packed : {false, true}) {
    on_shapes([&](Trial& t) {
      const auto [rows, width, pitch] = t.shape;
      const uint32_t left = packed ? (pitch - width) / 2 : 0;
      if (packed) t.shape.pitch = width;
      t.run("pad", left, pitch - width - left);
      for (size_t i = 0; i < size_t{rows} * pitch; ++i) {
        const size_t column = i % pitch - left;
        t.expect(a, i, column < width ? t.input(b, i / pitch * t.shape.pitch + column) : -2);
      }
    });
  }
}

TEST_P(Rows, UnPadPacksRows) {
  on_shapes([](Trial& t) {
    t.run("unpad");
    const auto [rows, width, pitch] = t.shape;
    for (size_t i = 0; i < size_t{rows} * width; ++i)
      t.expect(a, i, t.input(b, i / width * pitch + i % width));
  });
}

TEST_P(Rows, SelectWithBytesMaskTakesTheFirstWhereTheMaskIsZero) {
  on_shapes([&](Trial& t) {
    const auto [rows, width, pitch] = t.shape;
    const uint32_t mask_pitch = round_up(pitch, 32) + 32;
    for (size_t i = 0; i < size_t{rows} * mask_pitch; ++i) {
      t.set(c, i, random().between(0, 1), u8);
      t.set(e, i, random().between(0, 1) * 256, u16);
    }
    t.run("select", mask_pitch);
    for (size_t i = 0; i < size_t{rows} * pitch; ++i) {
      const size_t flag = i / pitch * mask_pitch + i % pitch;
      for (const Slot to : {a, f}) t.expect(to, i, t.input(c, flag, u8) == 0 ? t.input(b, i) : 9);
      for (const Slot to : {d, g}) t.expect(to, i, t.input(e, flag, u16) == 0 ? 9 : t.input(b, i));
    }
  });
}

double in_type(DType dtype, double value) { return static_cast<double>(rounded(dtype, value)); }

TEST_P(Rows, AscendQuantComputesInHalfAndSaturates) {
  const auto quantized = [](double x, double scale, double offset) {
    const double product = in_type(f16, in_type(f16, x) * in_type(f16, scale));
    return std::clamp(std::nearbyint(in_type(f16, product + in_type(f16, offset))), -128.0, 127.0);
  };
  on_shapes([&](Trial& t) {
    t.run("quant");
    for (size_t i = 0; i < size_t{t.shape.rows} * t.shape.pitch; ++i) {
      const double x = t.input(b, i);
      const size_t j = i % t.shape.pitch;
      t.expect(a, i, quantized(x, 40, 0.5), 0, i8);
      t.expect(c, i, quantized(x, t.input(d, j), -1), 0, i8);
      t.expect(f, i, quantized(x, t.input(d, j), t.input(e, j)), 0, i8);
    }
  });
}

TEST_P(Rows, AscendDequantPadsRowsToWholeBlocks) {
  const auto check = [&](Trial& t) {
    const auto [rows, width, pitch] = t.shape;
    const uint32_t n = round_up(width, 8);
    const DType scales = t.dtype == bf16 ? bf16 : f32;
    for (size_t i = 0; i < size_t{rows} * n; ++i) {
      t.set(b, i, random().between(0, 20000) - 10000.0, i32);
      t.set(c, i, random().between(1, 999) / 777.0, scales);
    }
    t.run(t.dtype == bf16 ? "dequant_bf" : "dequant", n);
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < width; ++j) {
        const double x = t.input(b, i * n + j, i32);
        t.expect(a, i * pitch + j, in_type(f32, x * t.input(c, j, scales)));
        t.expect(d, i * pitch + j, x * 0.375);
      }
    }
  };
  on_shapes(check, {f16, bf16, f32});
}

TEST_P(Rows, AscendDequantTakesItsShapeFromWideScales) {
  for (const uint32_t form : {0, 1, 2}) {
    Trial t = trial(f16, {3, 27, 32});
    for (size_t i = 0; i < 96; ++i) t.set(b, i, 7.0 * i - 300, i32);
    for (size_t j = 0; j < 32; ++j) t.set(c, 2 * j, (j + 1) / 8.0, f32);
    t.run("dequant_wide", form);
    for (size_t i = 0; i < 96; ++i) {
      if (form == 2 || i % 32 < 27) t.expect(a, i, (7.0 * i - 300) * (i % 32 + 1) / 8);
    }
    t.expect_nothing_else();
  }
}

TEST_P(Rows, AscendAntiQuantScalesByChannelOrGroup) {
  for (const uint32_t form : {0, 1, 2, 3}) {
    const auto check = [&](Trial& t) {
      t.run(t.dtype == bf16 ? "anti_bf" : "anti", form);
      const auto [rows, width, pitch] = t.shape;
      const DType working = t.dtype == f16 ? f16 : f32;
      for (size_t i = 0; i < size_t{rows} * pitch; ++i) {
        const size_t channel = form == 0 ? i % pitch : i / (form == 1 ? pitch / 2 : pitch);
        const unsigned nibble = static_cast<unsigned>(t.input(b, i / 2, u8)) >> (i % 2 * 4) & 15;
        const double x = form == 3 ? (nibble ^ 8) - 8.0 : t.input(b, i, i8);
        const double offset = form == 2 ? 2 : form == 3 ? 0 : t.input(c, channel);
        const double scale = form == 2 ? 0.5 : t.input(d, channel);
        t.expect(a, i, in_type(working, in_type(working, x + offset) * scale));
      }
    };
    on_shapes(check, {f16, bf16}, 64);
  }
}

TEST_P(Rows, AscendAntiQuantReadsARowBeforeItOverwritesIt) {
  Trial t = trial(f16, {1, 320, 320});
  t.run("anti_in_place");
  for (size_t i = 0; i < 320; ++i) t.expect(a, i, (t.input(b, i, i8) + 2) / 2);
}

TEST_P(Rows, NoShapeLeadsOutOfLocalMemory) {
  for (const char* name : {"softmax", "simple", "flash", "grad", "norm", "totals", "axis", "cumsum",
                           "top", "stretch", "pad", "unpad", "select", "dequant"}) {
    for (const Shape shape : {Shape{4000, 32, 32}, {1U << 31, 1U << 30, 1U << 30}}) {
      const uint32_t p =
          std::string(name) == "select" || std::string(name) == "dequant" ? shape.pitch : 1;
      const std::string message = error_from<Error>([&] { trial(f32, shape).run(name, p); }).what();
      EXPECT_NE(message.find("past the end of local memory"), std::string::npos) << message;
    }
  }
}

TEST_P(Rows, AShapeThatTheDeviceRefusesIsAFault) {
  const auto expect_fault = [&](const char* name, Shape shape, uint32_t p, const char* words) {
    const std::string message = error_from<Error>([&] { trial(f32, shape).run(name, p); }).what();
    EXPECT_NE(message.find(words), std::string::npos) << message;
  };
  expect_fault("softmax", {2, 9, 9}, 0, "SoftMax is given rows of 9 elements");
  expect_fault("totals", {2, 9, 8}, 0, "Sum is given 9 elements in a row that has room for 8");
  expect_fault("top", {1, 5, 32}, 6, "TopK is asked for 6 of a row's 5");
  expect_fault("stretch", {2, 8, 8}, 2, "Broadcast cannot stretch an axis from 2 to 8");
  expect_fault("pad", {2, 5, 5}, 1, "Pad cannot make whole blocks");
}

}  // namespace
}  // namespace ascjit::test::rows
