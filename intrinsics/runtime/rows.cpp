// The library's operations that fill, reshape, reduce and rank the rows of a matrix.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/matrix.h"

namespace ascjit::runtime {
namespace {

using abi::Extent;
using abi::Op;
using abi::Statistic;
using abi::Typed;

/// Calls `action` with a zero of the unsigned type that has `size` bytes.
template <class Action>
void with_word(std::size_t size, const Action& action) {
  if (size == 1) action(std::uint8_t{});
  if (size == 2) action(std::uint16_t{});
  if (size == 4) action(std::uint32_t{});
}

template <class T>
T* elements(const Matrix& matrix, std::size_t row = 0) {
  return reinterpret_cast<T*>(matrix.row(row));
}

/// A saturating length, so that a value that is too large stays too large.
std::uint32_t length(std::uint64_t count) { return std::min<std::uint64_t>(count, UINT32_MAX); }

/// Orders floats as unsigned integers, the largest first. A NaN is above all, and -0 equals +0.
std::uint32_t rank_of(float value) {
  if (std::isnan(value)) return 0;
  const auto bits = std::bit_cast<std::uint32_t>(value + 0.0F);
  return value < 0 ? bits : bits ^ 0x7FFFFFFFU;
}

/// Statistic::any or all, as 0 or 1 in the source's type.
void summarize_flags(const Core& core, const Extent& extent, bool all, bool of_rows, Typed to,
                     Typed from) {
  const Matrix src(core, from, extent, Access::read);
  const Matrix dst(core, to, of_rows ? extent.rows : extent.width, Access::write);
  const auto reduce = [&]<class T>(T) {
    std::vector<T> results(dst.width(), all);
    for (std::size_t row = 0; row < extent.rows; ++row) {
      const T* x = elements<T>(src, row);
      for (std::size_t i = 0; i < extent.width; ++i) {
        if ((x[i] != 0) != all) results[of_rows ? row : i] = !all;
      }
    }
    std::ranges::copy(results, elements<T>(dst));
  };
  from.type == abi::Type::f32 ? reduce(0.0F) : reduce(std::uint8_t{});
}

float product(const float* x, std::size_t count) {
  return static_cast<float>(std::accumulate(x, x + count, 1.0, std::multiplies()));
}

}  // namespace

void calls::summarize(Core& core, const Extent* extent, Statistic statistic, bool of_rows, Typed to,
                      Typed from) {
  if (is_empty(*extent)) return;
  const auto [rows, width, pitch] = *extent;
  const std::uint32_t count = of_rows ? rows : width;
  if (of_rows) set_flow(core, Flow::rows);
  if (statistic == Statistic::any || statistic == Statistic::all) {
    return summarize_flags(core, *extent, statistic == Statistic::all, of_rows, to, from);
  }
  const FloatRows src(core, from, *extent, Access::read);
  const FloatRows dst(core, to, count, Access::write);
  const Spare spare(count);
  float* results = spare.get();
  const simd::RowLoops& loops = *core.loops().rows;
  const auto [op, fold] = statistic == Statistic::max       ? std::pair(Op::max, loops.largest)
                          : statistic == Statistic::min     ? std::pair(Op::min, loops.smallest)
                          : statistic == Statistic::product ? std::pair(Op::mul, &product)
                                                            : std::pair(Op::add, loops.sum);
  if (of_rows) {
    for (std::size_t row = 0; row < rows; ++row) results[row] = fold(src.read(row), width);
  } else {
    src.fold_columns(op, rows, results);
  }
  if (statistic == Statistic::mean) {
    const auto terms = static_cast<float>(of_rows ? width : rows);
    for (std::size_t i = 0; i < count; ++i) results[i] /= terms;
  }
  dst.write(0, results);
}

void calls::xor_sum(Core& core, Typed to, Typed first, Typed second, std::int32_t count) {
  if (checked_count(count) == 0) return;
  const auto* a = elements<std::int16_t>(Matrix(core, first, count, Access::read));
  const auto* b = elements<std::int16_t>(Matrix(core, second, count, Access::read));
  const std::int64_t sum =
      std::inner_product(a, a + count, b, std::int64_t{}, std::plus(), std::bit_xor());
  *elements<std::int16_t>(Matrix(core, to, 1, Access::write)) =
      static_cast<std::int16_t>(std::clamp<std::int64_t>(sum, INT16_MIN, INT16_MAX));
}

void calls::accumulate(Core& core, const Extent* extent, bool of_rows, Typed to, Typed last,
                       Typed from) {
  if (is_empty(*extent)) return;
  const auto [rows, width, pitch] = *extent;
  const FloatRows src(core, from, *extent, Access::read);
  const FloatRows dst(core, to, *extent, Access::write);
  const Spare spare(width);
  float* sums = spare.get();
  for (std::size_t row = 0; row < rows; ++row) {
    const float* x = src.read(row);
    if (of_rows) {
      std::partial_sum(x, x + width, sums);
    } else if (row == 0) {
      std::copy_n(x, width, sums);
    } else {
      apply(core, Op::add, width, sums, sums, x);
    }
    dst.write(row, sums);
  }
  if (is_given(last)) FloatRows(core, last, width, Access::write).write(0, sums);
}

void calls::top(Core& core, const abi::TopCall* call) {
  const auto [rows, width, pitch] = call->extent;
  const std::uint32_t k = checked_count(call->k, "k");
  if (k > width) fail("is asked for {} of a row's {} elements", k, width);
  if (rows == 0 || k == 0) return;
  const FloatRows src(core, call->src, call->extent, Access::read);
  const Matrix raw(core, call->src, call->extent, Access::read);
  const auto results = [&](Typed tensor) {
    const std::uint32_t block = call->small ? 1 : abi::block_bytes * 8 / abi::bits_of(tensor.type);
    return Matrix(core, tensor, {call->extent.rows, k, (k + block - 1) / block * block},
                  Access::write);
  };
  const Matrix values = results(call->values);
  const Matrix indices = results(call->indices);
  std::optional<Matrix> labels;
  std::optional<Matrix> finished;
  if (is_given(call->labels))
    labels.emplace(core, call->labels, Extent{call->small ? rows : 1, width, pitch}, Access::read);
  if (is_given(call->finished)) finished.emplace(core, call->finished, rows, Access::read);

  std::vector<std::uint64_t> keys(width);  // a rank, then a column
  for (std::size_t row = 0; row < rows; ++row) {
    const float* x = src.read(row);
    for (std::size_t i = 0; i < width; ++i)
      keys[i] = std::uint64_t{call->largest ? rank_of(x[i]) : ~rank_of(x[i])} << 32 | i;
    std::ranges::nth_element(keys, keys.begin() + (k - 1));
    std::sort(keys.begin(), keys.begin() + k);
    // Both are gathered before either is written, as results may replace their sources.
    const bool void_row = finished && finished->row(0)[row] != std::byte{0};
    for (std::size_t i = 0; i < k; ++i) {
      const auto column = static_cast<std::uint32_t>(keys[i]);
      const std::uint32_t label =
          labels ? elements<std::uint32_t>(*labels, call->small ? row : 0)[column] : column;
      keys[i] = std::uint64_t{void_row ? width : label} << 32;
      with_word(raw.size(), [&]<class Word>(Word) { keys[i] |= elements<Word>(raw, row)[column]; });
    }
    for (std::size_t i = 0; i < k; ++i) {
      with_word(raw.size(), [&]<class Word>(Word) {
        elements<Word>(values, row)[i] = static_cast<Word>(keys[i]);
      });
      elements<std::uint32_t>(indices, row)[i] = keys[i] >> 32;
    }
  }
}

void calls::progression(Core& core, Typed to, std::int32_t count, double first, double step) {
  if (checked_count(count) == 0) return;
  if (abi::is_floating(to.type)) {
    const FloatRows dst(core, to, static_cast<std::uint32_t>(count), Access::write);
    float* values = dst.target();
    for (std::int32_t i = 0; i < count; ++i) values[i] = static_cast<float>(first + i * step);
    return dst.write(0, values);
  }
  const Matrix dst(core, to, count, Access::write);
  with_word(dst.size(), [&]<class Word>(Word) {
    auto value = static_cast<Word>(static_cast<std::int32_t>(first));
    const auto increment = static_cast<Word>(static_cast<std::int32_t>(step));
    Word* values = elements<Word>(dst);
    for (std::int32_t i = 0; i < count; ++i, value += increment) values[i] = value;
  });
}

void calls::repeat_rows(Core& core, abi::Type type, abi::Address to, abi::Address from,
                        std::uint32_t rows, std::uint32_t width, std::uint32_t copies) {
  if (rows == 0 || width == 0 || copies == 0) return;
  const std::uint32_t stretched = length(std::uint64_t{width} * copies);
  const Matrix src(core, {from, type}, {rows, width, width}, Access::read);
  const Matrix dst(core, {to, type}, {rows, stretched, stretched}, Access::write);
  const std::size_t bytes = src.width() * src.size();
  // Goes backwards, so that dst may start where src does.
  with_word(src.size(), [&]<class Word>(Word) {
    for (std::size_t row = rows; row-- > 0;) {
      if (src.width() == 1) {
        const Word value = *elements<Word>(src, row);
        std::fill_n(elements<Word>(dst, row), copies, value);
      } else {
        for (std::size_t i = copies; i-- > 0;)
          std::memmove(dst.row(row) + i * bytes, src.row(row), bytes);
      }
    }
  });
}

void calls::reframe(Core& core, const Extent* extent, Typed to, Typed from, std::uint32_t first,
                    std::uint32_t left, std::uint32_t right, std::uint64_t bits) {
  const std::uint32_t kept = extent->width - first;
  const std::uint32_t width = length(std::uint64_t{left} + kept + right);
  if (extent->rows == 0 || width == 0) return;
  const Matrix src(core, from, *extent, Access::read);
  const Matrix dst(core, to, {extent->rows, width, width}, Access::write);
  with_word(src.size(), [&]<class Word>(Word) {
    for (std::size_t i = 0; i < extent->rows; ++i) {
      // Rows that grow are moved last first, so that dst may start where src does.
      const std::size_t row = width > extent->pitch ? extent->rows - 1 - i : i;
      Word* out = elements<Word>(dst, row);
      std::memmove(out + left, elements<Word>(src, row) + first, kept * sizeof(Word));
      std::fill_n(out, left, static_cast<Word>(bits));
      std::fill_n(out + left + kept, right, static_cast<Word>(bits));
    }
  });
}

void calls::reorder(Core& core, const abi::Reordering* how, Typed to, Typed from) {
  constexpr std::size_t axes = abi::Reordering::axes;
  std::array<std::size_t, axes> strides{};  // of dst, in elements
  std::uint32_t count = 1;
  for (std::size_t i = axes; i-- != 0;) {
    strides[how->to.axis[i]] = count;
    count = length(std::uint64_t{count} * how->lengths[how->to.axis[i]]);
  }
  if (count == 0) return;
  const Matrix src(core, from, count, Access::read);
  const Matrix dst(core, to, count, Access::write);
  if (src.row(0) < dst.row(1) && dst.row(0) < src.row(1)) {
    fail("is given a dst that overlaps its source");
  }
  // An axis that is innermost on both sides moves in one piece.
  const std::uint8_t last = how->from.axis[axes - 1];
  const std::size_t run = strides[last] == 1 ? how->lengths[last] : 1;
  for (std::size_t first = 0; first < count; first += run) {
    std::size_t place = 0;
    for (std::size_t i = axes, rest = first; i-- != 0;) {
      const std::uint8_t axis = how->from.axis[i];
      place += rest % how->lengths[axis] * strides[axis];
      rest /= how->lengths[axis];
    }
    std::memcpy(dst.row(0) + place * src.size(), src.row(0) + first * src.size(), run * src.size());
  }
}

void calls::drop_out(Core& core, const Extent* extent, Typed to, Typed from, Typed flags,
                     std::uint32_t mask_pitch, float share) {
  if (!(share > 0 && share <= 1)) fail("is given a keepProb of {}; it is above 0, up to 1", share);
  if (is_empty(*extent)) return;
  const FloatRows src(core, from, *extent, Access::read);
  const Matrix mask(core, flags, {extent->rows, extent->width, mask_pitch}, Access::read);
  const FloatRows dst(core, to, *extent, Access::write);
  const bool packed = flags.type == abi::Type::bit;
  const float scale = 1 / share;
  for (std::size_t row = 0; row < extent->rows; ++row) {
    const float* x = src.read(row);
    const auto* kept = elements<std::uint8_t>(mask, row);
    float* y = dst.target(row);
    for (std::size_t i = 0; i < extent->width; ++i) {
      y[i] = (packed ? kept[i / 8] >> i % 8 & 1 : kept[i]) != 0 ? x[i] * scale : 0;
    }
    dst.write(row, y);
  }
}

void calls::masked_fill(Core& core, const Extent* extent, Typed to, Typed from, Typed flags,
                        std::uint32_t mask_pitch, bool where_set, std::uint64_t bits) {
  if (is_empty(*extent)) return;
  const Matrix src(core, from, *extent, Access::read);
  const Matrix dst(core, to, *extent, Access::write);
  const Matrix mask(core, flags, {extent->rows, extent->width, mask_pitch}, Access::read);
  with_word(src.size(), [&]<class Word>(Word) {
    with_word(mask.size(), [&]<class Flag>(Flag) {
      const auto choose = [where_set, value = static_cast<Word>(bits)](Word x, Flag flag) {
        return (flag != 0) == where_set ? value : x;
      };
      for (std::size_t row = 0; row < extent->rows; ++row) {
        const Word* x = elements<Word>(src, row);
        std::transform(x, x + src.width(), elements<Flag>(mask, row), elements<Word>(dst, row),
                       choose);
      }
    });
  });
}

}  // namespace ascjit::runtime
