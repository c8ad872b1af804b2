// Quantisation and its inverses: a cast, a product, a sum and a cast, row by row.

#include <algorithm>
#include <cstring>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/matrix.h"

namespace ascjit::runtime {
namespace {

using abi::Type;

/// A Factor as rows of the working type, each as wide as the source's.
class Factors {
 public:
  Factors(const Core& core, const abi::Factor& factor, const abi::ScaleCall& call)
      : core_(core),
        working_(abi::rescaling_of(call.dst.type, call.src.type).working),
        width_(call.extent.width),
        row_(is_given(factor.tensor) ? width_ : core.loops().step_lanes),
        share_(call.extent.rows) {
    if (!is_given(factor.tensor)) {
      const std::size_t lanes = core.loops().step_lanes;
      std::fill_n(row_.get(), lanes, factor.value);
      convert(core, lanes, working_, row_.get(), Type::f32, row_.get());
      return;
    }
    const abi::Extent extent{factor.rows, factor.width, factor.width};
    if (is_empty(extent) || call.extent.rows % extent.rows != 0 || width_ % extent.width != 0) {
      fail("is given {} by {} scales or offsets, which do not divide its {} by {} elements",
           extent.rows, extent.width, call.extent.rows, width_);
    }
    values_.emplace(core, factor.tensor, extent, Access::read);
    share_ /= extent.rows;
  }

  /// Call it for each row in turn.
  simd::Stream of_row(std::size_t row) const {
    if (values_ && row % share_ == 0) spread(*values_, row / share_);
    return {reinterpret_cast<std::byte*>(row_.get()), values_ ? abi::bits_of(working_) : 0};
  }

 private:
  void spread(const Matrix& values, std::size_t row) const {
    if (values.type() == Type::u64) {
      // The low half of each is a float, which is then the working type.
      for (std::size_t i = 0; i < values.width(); ++i) {
        std::memcpy(row_.get() + i, values.row(row) + i * sizeof(std::uint64_t), sizeof(float));
      }
    } else {
      convert(core_, values.width(), working_, row_.get(), values.type(), values.row(row));
    }
    const std::size_t copies = width_ / values.width();
    if (copies == 1) return;
    // Goes backwards, so that no value is overwritten before it is read.
    const auto stretch = [&](auto* elements) {
      for (std::size_t i = values.width(); i-- > 0;)
        std::fill_n(elements + i * copies, copies, +elements[i]);
    };
    if (working_ == Type::f32) return stretch(row_.get());
    stretch(reinterpret_cast<std::uint16_t*>(row_.get()));
  }

  const Core& core_;
  Type working_;
  std::size_t width_;
  Spare row_;
  std::size_t share_;  // source rows for each factor row
  std::optional<Matrix> values_;
};

}  // namespace

void calls::rescale(Core& core, const abi::ScaleCall* call) {
  if (is_empty(call->extent)) return;
  const auto [rows, width, pitch] = call->extent;
  const Matrix src(core, call->src, call->extent, Access::read);
  const Matrix dst(core, call->dst, {rows, width, call->dst_pitch}, Access::write);
  if (src.type() == Type::i4 && pitch % 2 != 0)
    fail("is given rows of {} int4b_t, which are not whole bytes", pitch);
  const Factors scale(core, call->scale, *call);
  const Factors offset(core, call->offset, *call);
  if (dst.type() == Type::bf16) {  // faults on a chip that lacks the type
    constexpr auto even = static_cast<std::uint32_t>(abi::Rounding::even);
    sweep_of(core, abi::formula(abi::Op::cast, Type::bf16, Type::f32, even));
  }
  const simd::Sweep sweep = core.loops().find_rescale(dst.type(), src.type());
  const std::uint32_t src_bits = abi::bits_of(src.type());
  const std::size_t src_bytes = (src.width() * src_bits + 7) / 8;
  std::optional<Spare> copy;
  for (std::size_t row = 0; row < rows; ++row) {
    std::byte* to = dst.row(row);
    std::byte* from = src.row(row);
    if (to < from + src_bytes && from < to + width * dst.size()) {
      if (!copy) copy.emplace(width);
      from = static_cast<std::byte*>(std::memcpy(copy->get(), from, src_bytes));
    }
    const simd::Streams operands = {
        {to, abi::bits_of(dst.type())}, {from, src_bits}, scale.of_row(row), offset.of_row(row)};
    core.loops().walk_dense(sweep, operands, 0, width);
  }
}

}  // namespace ascjit::runtime
