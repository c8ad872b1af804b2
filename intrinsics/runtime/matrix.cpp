#include "intrinsics/runtime/matrix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace ascjit::runtime {

using abi::Type;

namespace {

/// The memory of a thread's earlier Spares, as allocating takes longer than a short call.
struct FreeSpares {
  std::array<Scratch, 8> memories;
  std::size_t count = 0;
};

}  // namespace

Spare::Spare(std::size_t count) {
  auto& free_spares = per_thread<FreeSpares>();
  if (free_spares.count != 0) std::swap(memory_, free_spares.memories[--free_spares.count]);
  memory_.reserve(count * sizeof(float) + simd::overread_bytes);
}

Spare::~Spare() {
  auto& free_spares = per_thread<FreeSpares>();
  if (free_spares.count == free_spares.memories.size()) return;
  std::swap(memory_, free_spares.memories[free_spares.count++]);
}

Matrix::Matrix(const Core& core, abi::Typed tensor, const abi::Extent& extent, Access access)
    : type_(tensor.type), width_(extent.width) {
  if (extent.width > extent.pitch) {
    fail("is given {} elements in a row that has room for {}", extent.width, extent.pitch);
  }
  // Far more than any memory holds, and far from overflow.
  constexpr std::uint64_t most = std::uint64_t{1} << 48;
  const std::uint64_t count =
      std::min(most, std::uint64_t{extent.rows - 1} * extent.pitch + extent.width);
  const std::uint64_t bits = abi::bits_of(type_);
  pitch_ = extent.pitch * bits / 8;
  data_ = in_ub(core, {tensor.address, (count * bits + 7) / 8, access});
  narrow(core, {(width_ * bits + 7) / 8, {{{extent.rows, pitch_}}}}, type_);
}

void apply(const Core& core, abi::Formula formula, std::size_t count, void* dst, const void* a,
           const void* b, std::uint64_t scalar) {
  const void* const places[] = {dst, a, b, nullptr};
  simd::Streams operands;
  for (int i = 0; i < abi::operand_count; ++i) {
    if (places[i] == nullptr) continue;
    operands[i].data = static_cast<std::byte*>(const_cast<void*>(places[i]));
    operands[i].bits = abi::bits_of(abi::operand_type(formula, i));
  }
  core.loops().walk_dense(sweep_of(core, formula), operands, scalar, count);
}

void apply(const Core& core, abi::Op op, std::size_t count, float* dst, const float* a,
           const float* b) {
  apply(core, abi::formula(op, Type::f32, Type::f32), count, dst, a, b);
}

void apply(const Core& core, abi::Op op, std::size_t count, float* dst, const float* a,
           float scalar) {
  apply(core, abi::formula(op, Type::f32, Type::f32), count, dst, a, nullptr,
        std::bit_cast<std::uint32_t>(scalar));
}

void convert(const Core& core, std::size_t count, Type to, void* dst, Type from, const void* src) {
  if (to != from) {
    constexpr auto even = static_cast<std::uint32_t>(abi::Rounding::even);
    apply(core, abi::formula(abi::Op::cast, to, from, even), count, dst, src);
  } else if (dst != src) {
    std::memmove(dst, src, count * abi::bits_of(to) / 8);
  }
}

const float* FloatRows::read(std::size_t row) const {
  convert(core_, matrix_.width(), Type::f32, target(row), matrix_.type(), matrix_.row(row));
  return target(row);
}

void FloatRows::fold_columns(abi::Op op, std::size_t rows, float* results) const {
  const std::size_t width = matrix_.width();
  std::copy_n(read(0), width, results);
  const simd::Sweep sweep = sweep_of(core_, abi::formula(op, Type::f32, Type::f32));
  const simd::Loops& loops = core_.loops();
  const std::size_t steps = (width + loops.step_lanes - 1) / loops.step_lanes;
  // Floats need no conversion, so one sweep takes all their rows.
  const std::size_t at_once = spare_ ? 1 : rows - 1;
  const simd::Stream sums{reinterpret_cast<std::byte*>(results)};
  for (std::size_t row = 1; row < rows; row += at_once) {
    const simd::Stream terms{.data = reinterpret_cast<std::byte*>(const_cast<float*>(read(row))),
                             .repeat_stride = static_cast<std::uint32_t>(matrix_.pitch())};
    sweep({sums, sums, terms, {}}, 0, at_once, steps);
  }
}

void FloatRows::write(std::size_t row, const float* values) const {
  convert(core_, matrix_.width(), matrix_.type(), matrix_.row(row), Type::f32, values);
}

}  // namespace ascjit::runtime
