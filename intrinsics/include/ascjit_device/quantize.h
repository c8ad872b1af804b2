#pragma once

// Quantisation and dequantisation.

#include <ascjit_device/rows.h>

namespace AscendC {

/// Counts that override the call's own, unless they are 0.
struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

/// `m` rows of `n` elements, of which the first `calCount` are data.
struct DequantParams {
  uint32_t m = 0, n = 0, calCount = 0;
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

}  // namespace AscendC

namespace ascjit::device {

template <class T>
Factor factor(const AscendC::LocalTensor<T>& values, uint32_t rows, uint32_t width) {
  return {0, typed(values), rows, width};
}

template <class T>
Factor factor(T value) {
  return {static_cast<float>(value)};
}

template <class T>
uint32_t count_of(const AscendC::LocalTensor<T>& tensor, Extra given, uint32_t configured) {
  if (configured != 0) return configured;
  return given.counts ? given.count : tensor.GetSize();
}

inline void rescale(const ScaleCall& call) { __ascjit_rescale(core(), here, &call); }

/// Rows are as wide as the tensor of scales, if there is one.
template <class T>
void quantize(const AscendC::LocalTensor<int8_t>& dst, const AscendC::LocalTensor<T>& src,
              const Factor& scale, const Factor& offset, uint32_t count) {
  const uint32_t width = scale.tensor.type != Type::none ? scale.width : count;
  if (count == 0) return;
  require(width != 0 && count % width == 0,
          "is given {} elements, which are not whole rows of {} scales", count, width);
  rescale({{count / width, width, width}, width, typed(dst), real(src), scale, offset});
}

template <class Dst, class Scale>
void dequantize(const AscendC::LocalTensor<Dst>& dst, const AscendC::LocalTensor<int32_t>& src,
                const Factor& scale, const AscendC::DequantParams& p) {
  static_assert(__is_same(Scale, uint64_t)
                    ? is_half<Dst>
                    : is_floating(type_of<Dst>()) &&
                          (__is_same(Scale, float) || __is_same(Scale, bfloat16_t)),
                ASCJIT_THE_CHIP " does not support this operation on these types");
  // Adding -0 changes nothing.
  rescale({aligned_rows<int32_t>(p.m, p.calCount, p.n), padded<Dst>(p.n), typed(dst), typed(src),
           scale, factor(-0.0F)});
}

/// The source has `k` rows or, if `transposed`, `k` columns.
template <bool transposed, class Dst, class Src>
Extent weights_extent(const AscendC::LocalTensor<Src>& src, uint32_t k) {
  static_assert((__is_same(Src, int8_t) || __is_same(Src, AscendC::int4b_t)) &&
                    (is_half<Dst> || __is_same(Dst, bfloat16_t)),
                ASCJIT_THE_CHIP " does not support this operation on these types");
  require(k != 0 && src.GetSize() % k == 0,
          "is given {} elements, which are not a multiple of K ({})", src.GetSize(), k);
  const uint32_t width = transposed ? k : src.GetSize() / k;
  return {transposed ? src.GetSize() / k : k, width, width};
}

/// A tensor's shape is given, or its own, or else has one entry for each channel.
template <bool transposed, class T>
Factor channels(const AscendC::LocalTensor<T>& values, Extent of, uint32_t rows, uint32_t width) {
  if (rows != 0 && width != 0) return factor(values, rows, width);
  const AscendC::ShapeInfo own = values.GetShapeInfo();
  if (own.shapeDim == 2) return factor(values, own.shape[0], own.shape[1]);
  return transposed ? factor(values, of.rows, 1) : factor(values, 1, of.width);
}

template <class Dst, class Src>
void expand_weights(const AscendC::LocalTensor<Dst>& dst, const AscendC::LocalTensor<Src>& src,
                    Extent extent, const Factor& offset, const Factor& scale) {
  rescale({extent, extent.pitch, typed(dst), typed(src), scale, offset});
}

}  // namespace ascjit::device

namespace AscendC {

/// dst = round(src * scale + offset), computed in half.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, float scale,
                 float offset, Jit::Extra count = {}) {
  Jit::quantize(dst, src, Jit::factor(scale), Jit::factor(offset),
                Jit::count_of(src, count, config.calcCount));
}
/// dst = round(src * scale + offset), from half or float. Only the device uses the work tensor.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, Jit::Work /*work*/,
                 float scale, float offset, Jit::Extra count = {}) {
  AscendQuant<T, isReuseSource, config>(dst, src, scale, offset, count);
}

/// dst = round(src * scale + offset), in rows that are as wide as `scale`.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const LocalTensor<T>& scale, Jit::Scalar<T> offset, Jit::Extra scales = {},
                 Jit::Extra count = {}) {
  Jit::quantize(dst, src, Jit::factor(scale, 1, Jit::count_of(scale, scales, config.scaleCount)),
                Jit::factor(offset), Jit::count_of(src, count, config.calcCount));
}
/// dst = round(src * scale + offset), with a scale for each column. Only the device uses the work
/// tensor.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, Jit::Work /*work*/,
                 const LocalTensor<T>& scale, Jit::Scalar<T> offset, Jit::Extra scales = {},
                 Jit::Extra count = {}) {
  AscendQuant<T, isReuseSource, config>(dst, src, scale, offset, scales, count);
}

/// dst = round(src * scale + offset), with a scale and an offset for each column.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const LocalTensor<T>& scale, const LocalTensor<T>& offset, Jit::Extra scales = {},
                 Jit::Extra offsets = {}, Jit::Extra count = {}) {
  Jit::quantize(dst, src, Jit::factor(scale, 1, Jit::count_of(scale, scales, config.scaleCount)),
                Jit::factor(offset, 1, Jit::count_of(offset, offsets, config.offsetCount)),
                Jit::count_of(src, count, config.calcCount));
}
/// dst = round(src * scale + offset), both by column. Only the device uses the work tensor.
template <class T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, Jit::Work /*work*/,
                 const LocalTensor<T>& scale, const LocalTensor<T>& offset, Jit::Extra scales = {},
                 Jit::Extra offsets = {}, Jit::Extra count = {}) {
  AscendQuant<T, isReuseSource, config>(dst, src, scale, offset, scales, offsets, count);
}

/// dst = src * scale, with a scale for each column. dst's rows are padded to whole data blocks.
template <class Dst, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<Scale>& scale, DequantParams p) {
  Jit::dequantize<Dst, Scale>(dst, src, Jit::factor(scale, 1, p.calCount), p);
}
/// dst = src * scale, with a scale for each column. Only the device uses the work tensor.
template <class Dst, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<Scale>& scale, Jit::Work /*work*/, DequantParams p) {
  AscendDequant<Dst, Scale, mode>(dst, src, scale, p);
}

/// dst = src * scale.
/// Rows are as wide as the tensor of scales, and the count is of each row.
template <class Dst, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<Scale>& scale, Jit::Extra work = {}, Jit::Extra count = {}) {
  const uint32_t width = scale.GetSize();
  Jit::require(width != 0 && src.GetSize() % width == 0,
               "is given {} elements, which are not whole rows of {} scales", src.GetSize(), width);
  AscendDequant<Dst, Scale, mode>(
      dst, src, scale,
      DequantParams{src.GetSize() / width, width,
                    Jit::count_of(scale, count.counts ? count : work, 0)});
}

/// dst = src * scale, with one float or bfloat16_t scale. dst's rows are padded to 32 bytes.
template <class Dst, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src, Scale scale,
                   DequantParams p) {
  static_assert(!__is_same(Scale, uint64_t),
                ASCJIT_THE_CHIP " takes uint64_t scales only in a tensor");
  Jit::dequantize<Dst, Scale>(dst, src, Jit::factor(scale), p);
}
/// dst = src * scale, with one scale. Only the device uses the work tensor.
template <class Dst, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src, Scale scale,
                   Jit::Work /*work*/, DequantParams p) {
  AscendDequant<Dst, Scale, mode>(dst, src, scale, p);
}

/// dst = (src + offset) * scale
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     const LocalTensor<Dst>& offset, const LocalTensor<Dst>& scale, uint32_t k,
                     const AntiQuantShapeInfo& shape = {}) {
  const Jit::Extent extent = Jit::weights_extent<isTranspose, Dst>(src, k);
  Jit::expand_weights(
      dst, src, extent,
      Jit::channels<isTranspose>(offset, extent, shape.offsetHeight, shape.offsetWidth),
      Jit::channels<isTranspose>(scale, extent, shape.scaleHeight, shape.scaleWidth));
}
/// dst = (src + offset) * scale, by channel or group. Only the device uses the work tensor.
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     const LocalTensor<Dst>& offset, const LocalTensor<Dst>& scale,
                     Jit::Work /*work*/, uint32_t k, const AntiQuantShapeInfo& shape = {}) {
  AscendAntiQuant<Src, Dst, isTranspose>(dst, src, offset, scale, k, shape);
}

/// dst = src * scale by channel or group, from int8_t or int4b_t. src has `k` rows, or with
/// isTranspose `k` columns.
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     const LocalTensor<Dst>& scale, uint32_t k,
                     const AntiQuantShapeInfo& shape = {}) {
  const Jit::Extent extent = Jit::weights_extent<isTranspose, Dst>(src, k);
  Jit::expand_weights(
      dst, src, extent, Jit::factor(0),
      Jit::channels<isTranspose>(scale, extent, shape.scaleHeight, shape.scaleWidth));
}
/// dst = src * scale, by channel or group. Only the device uses the work tensor.
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     const LocalTensor<Dst>& scale, Jit::Work /*work*/, uint32_t k,
                     const AntiQuantShapeInfo& shape = {}) {
  AscendAntiQuant<Src, Dst, isTranspose>(dst, src, scale, k, shape);
}

/// dst = (src + offset) * scale, with one pair for all of src, from int8_t or int4b_t.
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     Jit::Scalar<Dst> offset, Jit::Scalar<Dst> scale, uint32_t k,
                     const AntiQuantShapeInfo& /*shape*/ = {}) {
  Jit::expand_weights(dst, src, Jit::weights_extent<isTranspose, Dst>(src, k), Jit::factor(offset),
                      Jit::factor(scale));
}
/// dst = (src + offset) * scale, with one pair for all of src. Only the device uses the work
/// tensor.
template <class Src, class Dst, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
                     Jit::Scalar<Dst> offset, Jit::Scalar<Dst> scale, Jit::Work /*work*/,
                     uint32_t k, const AntiQuantShapeInfo& shape = {}) {
  AscendAntiQuant<Src, Dst, isTranspose>(dst, src, offset, scale, k, shape);
}

}  // namespace AscendC
