#pragma once

// The part of the ABI for the library's operations on rows. They compute in float.

#include <intrinsics/abi/abi.h>

namespace ascjit::abi {

/// A local tensor. An operand that the call lacks has Type::none.
struct Typed {
  Address address = 0;
  Type type = Type::none;
};

/// A matrix's shape in elements: of each `pitch`, the first `width` are data.
struct Extent {
  uint32_t rows = 0;
  uint32_t width = 0;
  uint32_t pitch = 0;
};

/// The layout of rows in memory: consecutive, or NZ, which is strips of 16 columns.
struct RowLayout {
  Extent extent;
  uint32_t strip_rows = 0;  ///< Capacity of each strip in rows; 0 unless NZ.
};

enum class SoftmaxKind : uint8_t {
  whole,     ///< Divides by the sum.
  flash,     ///< Does not divide.
  finished,  ///< Uses the given maximum and sum.
  log,       ///< Gives the logarithm of `whole`, to base 10.
};

/// The operands after `src` have a value for each row, which fills a data block unless `packed`.
struct SoftmaxCall {
  SoftmaxKind kind{};
  bool packed = false;
  RowLayout layout;
  Typed dst, src;
  Typed sum, max;
  Typed old_sum, old_max;  ///< The sum and maximum of the earlier columns.
  Typed correction;        ///< The factor that rescales the earlier results.
};

/// `spread` is the variance or, with `inverse`, the scale factor. A missing `gamma` is 1, and a
/// missing `beta` is 0.
struct NormCall {
  Extent extent;
  float epsilon = 0;
  bool inverse = false;
  Typed dst, src, gamma, beta, mean, spread;
  bool centred = true;   ///< Otherwise the mean is taken as 0.
  float reciprocal = 0;  ///< If not 0, it replaces 1 / width in the variance.
  Typed given_mean, given_variance;
  Typed residual;  ///< If given, alpha * src + residual is normalised.
  float alpha = 0;
};

/// `variance` is a sum of squared deviations until the last call. `factor` is 1 / samples.
struct WelfordCall {
  uint32_t length = 0;
  float factor = 0;
  Typed mean, variance, old_mean, old_squares;
};

/// The sample count of each element: a tensor, or `head` for the first elements and `tail` for the
/// rest.
struct WelfordCounts {
  Typed tensor;
  uint32_t head = 0, head_length = 0, tail = 0;
};

/// Permutes the axes of a dense array. An unused axis has length 1.
struct Reordering {
  static constexpr uint32_t axes = 6;
  /// Indices into `lengths`, outermost first.
  struct Order {
    uint8_t axis[axes];
  };

  uint32_t lengths[axes];
  Order from, to;
};

enum class Statistic : uint8_t { sum, mean, product, max, min, any, all };

/// One `value` for all elements, or a tensor of them.
struct Factor {
  float value = 0;
  Typed tensor;
  uint32_t rows = 1;   ///< Each row applies to an equal share of the source's rows.
  uint32_t width = 1;  ///< Likewise for columns.
};

/// The steps of a ScaleCall.
struct Rescaling {
  Type working;  ///< Each step is rounded to it.
  bool offset_first;
};

/// For half or float to int8; int32 to any float; and int8 or int4 to a 16-bit float.
constexpr Rescaling rescaling_of(Type dst, Type src) {
  if (bits_of(src) <= 8) return {dst == Type::f16 ? Type::f16 : Type::f32, true};
  return {src == Type::i32 ? Type::f32 : Type::f16, false};
}

/// dst = src * scale + offset, or (src + offset) * scale, as rescaling_of() its types says.
struct ScaleCall {
  Extent extent;
  uint32_t dst_pitch = 0;
  Typed dst, src;
  Factor scale, offset;
};

struct TopCall {
  Extent extent;
  int32_t k = 0;
  bool largest = true;
  bool small = false;  ///< Results are packed, and each row has its own `labels`.
  Typed values, indices, src;
  Typed labels;    ///< The value that `indices` gets for each column. Default: its number.
  Typed finished;  ///< A byte for each row. Where it is set, every index is the width.
};

}  // namespace ascjit::abi
