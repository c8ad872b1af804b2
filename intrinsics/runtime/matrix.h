#pragma once

// Building blocks of the library's row operations: bounds-checked matrices, and row arithmetic.

#include <intrinsics/abi/library.h>

#include <algorithm>
#include <optional>

#include "intrinsics/runtime/local.h"
#include "intrinsics/runtime/scratch.h"
#include "intrinsics/simd/rows.h"

namespace ascjit::runtime {

inline bool is_given(abi::Typed tensor) { return tensor.type != abi::Type::none; }
inline bool is_empty(const abi::Extent& extent) { return extent.rows == 0 || extent.width == 0; }

/// Rows in the unified buffer. Faults unless all of them lie inside it.
class Matrix {
 public:
  /// `extent` is not empty.
  Matrix(const Core& core, abi::Typed tensor, const abi::Extent& extent, Access access);
  /// One row.
  Matrix(const Core& core, abi::Typed tensor, std::uint32_t count, Access access)
      : Matrix(core, tensor, {1, count, count}, access) {}

  abi::Type type() const { return type_; }
  std::size_t width() const { return width_; }
  /// In bytes.
  std::size_t pitch() const { return pitch_; }
  /// The element size in bytes.
  std::size_t size() const { return abi::bits_of(type_) / 8; }
  std::byte* row(std::size_t index) const { return data_ + index * pitch_; }

 private:
  std::byte* data_;
  abi::Type type_;
  std::size_t width_;
  std::size_t pitch_;  // bytes
};

/// A scratch buffer of floats outside local memory. The loops may read and write a step past its
/// end.
class Spare {
 public:
  explicit Spare(std::size_t count);
  Spare(std::size_t count, float value) : Spare(count) { std::fill_n(get(), count, value); }
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;
  ~Spare();

  float* get() const { return reinterpret_cast<float*>(memory_.data()); }

 private:
  Scratch memory_;
};

/// Runs a formula on contiguous elements. An operand that it lacks is null.
void apply(const Core& core, abi::Formula formula, std::size_t count, void* dst, const void* a,
           const void* b = nullptr, std::uint64_t scalar = 0);
/// The same, on floats.
void apply(const Core& core, abi::Op op, std::size_t count, float* dst, const float* a,
           const float* b);
void apply(const Core& core, abi::Op op, std::size_t count, float* dst, const float* a,
           float scalar);
/// Rounds to nearest even. The types are equal, or a pair that Cast has.
void convert(const Core& core, std::size_t count, abi::Type to, void* dst, abi::Type from,
             const void* src);

/// A matrix whose rows are read and written as floats: in place if they are floats, and otherwise
/// through one spare row.
class FloatRows {
 public:
  template <class Shape>
  FloatRows(const Core& core, abi::Typed tensor, const Shape& shape, Access access)
      : core_(core), matrix_(core, tensor, shape, access) {
    if (tensor.type != abi::Type::f32) spare_.emplace(matrix_.width());
  }

  const float* read(std::size_t row = 0) const;
  /// Where to put a row's results, before write().
  float* target(std::size_t row = 0) const {
    return spare_ ? spare_->get() : reinterpret_cast<float*>(matrix_.row(row));
  }
  void write(std::size_t row, const float* values) const;
  /// Combines the first `rows` in order, into a Spare.
  void fold_columns(abi::Op op, std::size_t rows, float* results) const;

 private:
  const Core& core_;
  Matrix matrix_;
  std::optional<Spare> spare_;
};

}  // namespace ascjit::runtime
