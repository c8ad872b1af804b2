#pragma once

// The library's operations that fill, reshape, reduce and rank the rows of a matrix.

#include <ascjit_device/functions.h>
#include "../kernel_tiling/kernel_tiling.h"

namespace ascjit::device {

/// A temporary tensor that the device is not known to need. Its contents are unchanged.
using Work = const AscendC::LocalTensor<uint8_t>&;

/// One that the device does need. The routine must call use_scratch(), which consumes it.
#ifdef ASCJIT_STRICT
struct Scratch {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Scratch(const AscendC::LocalTensor<uint8_t>& tensor = {}) { lent_tensor() = tensor.address_; }
};
#else
using Scratch = Work;
#endif

template <class T>
Typed typed(const AscendC::LocalTensor<T>& tensor) {
  return {address_of(tensor.address_), type_of<T>()};
}

template <class T>
Typed real(const AscendC::LocalTensor<T>& tensor) {
  return {address_of(tensor.address_), real_type<T>()};
}

/// `count` elements, rounded up to whole data blocks.
template <class T>
constexpr uint32_t padded(uint32_t count) {
  constexpr uint32_t block = block_bytes / sizeof(T);
  return (count + block - 1) / block * block;
}

/// Saturates, so that a length that is too large stays too large.
constexpr uint32_t product_of(uint64_t a, uint64_t b, uint64_t more = 0) {
  return a * b + more < UINT32_MAX ? a * b + more : UINT32_MAX;
}

/// The shape of rows that must each start a data block.
template <class T>
Extent aligned_rows(uint32_t rows, uint32_t width, uint32_t pitch) {
  require(pitch == padded<T>(pitch),
          "is given rows of {} elements, which are not a multiple of 32 bytes\npad each row to {}",
          pitch, padded<T>(pitch));
  return {rows, width, pitch};
}

#ifdef ASCJIT_STRICT
template <class T, class... Results>
void use_scratch_by_rows(Extent extent, bool reuses_source, const AscendC::LocalTensor<T>& src,
                         const Results&... results) {
  use_scratch(scratch_by_rows(extent.rows, extent.pitch, sizeof(T)), reuses_source, src,
              results...);
}
#endif

template <Statistic statistic, class T>
void summarize(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
               Extent extent, bool of_rows) {
  __ascjit_summarize(core(), here, &extent, statistic, of_rows, real(dst), real(src));
  ASCJIT_IF_STRICT(
      use_scratch(scratch_for_totals(extent.rows, extent.width, sizeof(T)), false, src, dst));
}

template <Statistic statistic, class Axes, bool reuses_source, class T>
void reduce_axis(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                 const uint32_t* shape, bool is_padded) {
  constexpr bool logical = statistic == Statistic::any || statistic == Statistic::all;
  static_assert(__is_same(T, float) ||
                    (logical ? __is_same(T, uint8_t) : statistic >= Statistic::max && is_half<T>),
                ASCJIT_THE_CHIP " does not support this operation on this type: use float");
  const Extent extent = {shape[0], shape[1], is_padded ? padded<T>(shape[1]) : shape[1]};
  __ascjit_summarize(core(), here, &extent, statistic, Axes::of_rows, typed(dst), typed(src));
  ASCJIT_IF_STRICT(use_scratch(
      scratch_to_fold(extent.rows, extent.pitch, sizeof(T), Axes::of_rows, reuses_source),
      reuses_source, src, dst));
}

template <class T>
void reframe(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Extent extent,
             uint32_t first, uint32_t left, uint32_t right, T value) {
  static_assert((sizeof(T) == 2 || sizeof(T) == 4) && !__is_same(T, bfloat16_t),
                ASCJIT_THE_CHIP " does not support this operation on this type");
  __ascjit_reframe(core(), here, &extent, typed(dst), typed(src), first, left, right,
                   to_bits(value));
}

template <class T, class U, class Info>
void masked_fill(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, T value,
                 const AscendC::LocalTensor<U>& mask, const Info& info, bool where_set) {
  static_assert(__is_integral(U) && sizeof(U) <= 4,
                ASCJIT_THE_CHIP " does not support a mask of this type");
  const Extent extent = aligned_rows<T>(info.firstAxis, info.srcLastAxis, info.srcLastAxis);
  __ascjit_masked_fill(core(), here, &extent, real(dst), real(src), typed(mask),
                       aligned_rows<U>(0, 0, info.maskLastAxis).pitch, where_set, to_bits(value));
}

}  // namespace ascjit::device

namespace AscendC {

/// dst[i] = first + i * step
template <class T>
void Arange(const LocalTensor<T>& dst, Jit::Scalar<T> first, Jit::Scalar<T> step, int32_t count) {
  Jit::checked_formula<Jit::Op::adds, T>();
  Jit::__ascjit_progression(Jit::core(), Jit::here, Jit::typed(dst), count,
                            static_cast<double>(first), static_cast<double>(step));
}
/// dst[i] = first + i * step, for half, float, int16_t or int32_t; the earlier name of Arange.
template <class T>
void ArithProgression(const LocalTensor<T>& dst, Jit::Scalar<T> first, Jit::Scalar<T> step,
                      int32_t count) {
  Arange<T>(dst, first, step, count);
}

/// Copies src, of shape `from`, into dst, of shape `to`; both have one or two dimensions.
/// Stretches `axis`, which in `from` has length 1.
template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* to,
               const uint32_t* from, [[maybe_unused]] Jit::Work work = {}) {
  static_assert(axis >= 0 && axis < dim && dim <= 2, "Broadcast takes one or two dimensions");
  static_assert(sizeof(T) <= 4 && Jit::type_of<T>() != Jit::Type::none && !__is_same(T, int4b_t),
                ASCJIT_THE_CHIP " does not support this operation on this type");
  Jit::require(from[axis] == 1 || from[axis] == to[axis],
               "cannot stretch an axis from {} to {}\nthe source's must have length 1", from[axis],
               to[axis]);
  const uint32_t other = dim == 2 ? to[dim - 1 - axis] : 1;
  Jit::require(dim == 1 || from[dim - 1 - axis] == other,
               "is given shapes whose other axes differ: {} and {}", other, from[dim - 1 - axis]);
  Jit::__ascjit_repeat_rows(Jit::core(), Jit::here, Jit::type_of<T>(),
                            Jit::address_of(dst.address_), Jit::address_of(src.address_),
                            axis == 1 ? other : from[axis], axis == 1 ? from[axis] : other,
                            from[axis] == 1 ? to[axis] : 1);
#ifdef ASCJIT_STRICT
  if (axis == 1 && other > 1 && from[axis] != to[axis]) {
    Jit::lent_tensor() = work.address_;
    Jit::use_scratch(Jit::scratch_to_spread(other, to[axis], sizeof(T)), false, src, dst);
  }
#endif
}
/// Stretches `axis` of src from length 1 to its length in `to`; the earlier spelling.
template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* to,
               const uint32_t* from, Jit::Work work = {}) {
  Broadcast<T, dim, axis>(dst, src, to, from, work);
}

/// `outter` rows of `inner` elements, of which the first `n` are data.
struct SumParams {
  uint32_t outter = 1, inner = 0, n = 0;
};
struct MeanParams {
  uint32_t outter = 1, inner = 0, n = 0;
};

/// dst[i] = the total of row i, for half or float. Rows are a multiple of 32 bytes.
template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& p) {
  Jit::summarize<Jit::Statistic::sum>(dst, src, Jit::aligned_rows<T>(p.outter, p.n, p.inner), true);
}
/// dst[i] = the total of row i. The device overwrites the work tensor.
template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, Jit::Scratch /*work*/,
         const SumParams& p) {
  Sum<T>(dst, src, p);
}

/// dst[i] = the average of row i, for half or float. Rows are a multiple of 32 bytes.
template <class T, class Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& p) {
  Jit::summarize<Jit::Statistic::mean>(dst, src, Jit::aligned_rows<T>(p.outter, p.n, p.inner),
                                       true);
}
/// dst[i] = the average of row i. The device overwrites the work tensor.
template <class T, class Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, Jit::Scratch /*work*/,
          const MeanParams& p) {
  Mean<T>(dst, src, p);
}

/// R is the axis that is reduced, and A the one that stays.
namespace Pattern::Reduce {
struct AR {
  static constexpr bool of_rows = true;
};
struct RA {
  static constexpr bool of_rows = false;
};
}  // namespace Pattern::Reduce

#define ASCJIT_REDUCTION(Name, statistic)                                                         \
  template <class T, class Axes, bool isReuseSource = false>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* shape,          \
            bool is_padded) {                                                                     \
    Jit::reduce_axis<Jit::Statistic::statistic, Axes, isReuseSource>(dst, src, shape, is_padded); \
  }                                                                                               \
  template <class T, class Axes, bool isReuseSource = false>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Jit::Scratch /*work*/,          \
            const uint32_t* shape, bool is_padded) {                                              \
    Jit::reduce_axis<Jit::Statistic::statistic, Axes, isReuseSource>(dst, src, shape, is_padded); \
  }
/// The total of each row (Pattern::Reduce::AR) or column (RA), for float. `shape` is rows and
/// columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceSum, sum)
/// The average of each row (Pattern::Reduce::AR) or column (RA), for float. `shape` is rows and
/// columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceMean, mean)
/// The product of each row (Pattern::Reduce::AR) or column (RA), for float. `shape` is rows and
/// columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceProd, product)
/// The largest of each row (Pattern::Reduce::AR) or column (RA), for half or float. `shape` is rows
/// and columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceMax, max)
/// The smallest of each row (Pattern::Reduce::AR) or column (RA), for half or float. `shape` is
/// rows and columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceMin, min)
/// The logical or of each row (Pattern::Reduce::AR) or column (RA), for float or uint8_t. `shape`
/// is rows and columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceAny, any)
/// The logical and of each row (Pattern::Reduce::AR) or column (RA), for float or uint8_t. `shape`
/// is rows and columns; with `is_padded`, each row starts at a multiple of 32 bytes.
ASCJIT_REDUCTION(ReduceAll, all)
#undef ASCJIT_REDUCTION

/// dst[0] is the sum of a ^ b, which saturates.
template <class T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
                  Jit::Extra work, Jit::Extra count = {}) {
  static_assert(__is_same(T, int16_t),
                ASCJIT_THE_CHIP " does not support this operation on this type: use int16_t");
  Jit::__ascjit_xor_sum(Jit::core(), Jit::here, Jit::typed(dst), Jit::typed(a), Jit::typed(b),
                        Jit::count_of(a, work, count));
  ASCJIT_IF_STRICT(Jit::use_scratch_for(dst, a, work, count, true, isReuseSource));
}

/// dst = log(abs(gamma(src))). For half or float. A uint8_t work tensor and a count of elements may
/// follow; the default is all of src.
template <class T, bool isReuseSource = false>
void Lgamma(const LocalTensor<T>& dst, const LocalTensor<T>& src, Jit::Extra work = {},
            Jit::Extra count = {}) {
  Jit::__ascjit_log_gamma(Jit::core(), Jit::here, Jit::real(dst), Jit::real(src),
                          Jit::count_of(src, work, count), false);
  ASCJIT_IF_STRICT(Jit::use_scratch_for(dst, src, work, count, true, isReuseSource));
}
/// The derivative of Lgamma. For half or float. A uint8_t work tensor and a count of elements may
/// follow; the default is all of src.
template <class T, bool isReuseSource = false>
void Digamma(const LocalTensor<T>& dst, const LocalTensor<T>& src, Jit::Extra work = {},
             Jit::Extra count = {}) {
  Jit::__ascjit_log_gamma(Jit::core(), Jit::here, Jit::real(dst), Jit::real(src),
                          Jit::count_of(src, work, count), true);
  ASCJIT_IF_STRICT(Jit::use_scratch_for(dst, src, work, count, true, isReuseSource));
}

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = true;
};
inline constexpr CumSumConfig defaultCumSumConfig;
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

/// Running totals along rows, or without isLastAxis down columns, for half or float. Rows are a
/// multiple of 32 bytes.
template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            const CumSumInfo& info) {
  const Jit::Extent extent = Jit::aligned_rows<T>(info.outter, info.inner, info.inner);
  Jit::__ascjit_accumulate(Jit::core(), Jit::here, &extent, config.isLastAxis, Jit::real(dst),
                           config.outputLastRow ? Jit::real(last_row) : Jit::Typed{},
                           Jit::real(src));
  ASCJIT_IF_STRICT(Jit::use_scratch(config.isLastAxis
                                        ? Jit::scratch_by_rows(info.outter, info.inner, sizeof(T))
                                        : Jit::no_scratch(0),
                                    false, src, dst, last_row));
}
/// Running totals along rows or down columns. The device overwrites the work tensor.
template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            Jit::Scratch /*work*/, const CumSumInfo& info) {
  CumSum<T, config>(dst, last_row, src, info);
}

struct TopKInfo {
  int32_t outter = 1, inner = 0, n = 0;
};

/// The k largest or smallest values of each row, sorted. Equal values keep their order.
template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode mode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& labels,
          const LocalTensor<bool>& finished, int32_t k, const TopkTiling& /*tiling*/,
          const TopKInfo& info, bool largest = true) {
  constexpr bool small = mode == TopKMode::TOPK_NSMALL;
  Jit::require(small ? info.inner == 32 : info.inner % 32 == 0,
               "is given rows of {} elements\nthey must be a multiple of 32, and in TOPK_NSMALL 32",
               info.inner);
  const Jit::TopCall call{Jit::aligned_rows<T>(info.outter, info.n, info.inner),
                          k,
                          largest,
                          small,
                          Jit::real(values),
                          Jit::typed(indices),
                          Jit::real(src),
                          isInitIndex ? Jit::typed(labels) : Jit::Typed{},
                          isHasfinish ? Jit::typed(finished) : Jit::Typed{}};
  Jit::__ascjit_top(Jit::core(), Jit::here, &call);
  ASCJIT_IF_STRICT(Jit::use_scratch(Jit::scratch_to_sort(info.inner), false, src, values, indices));
}
/// The k extremes of each row, and their indices. The device overwrites the work tensor.
template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode mode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& labels,
          const LocalTensor<bool>& finished, Jit::Scratch /*work*/, int32_t k,
          const TopkTiling& tiling, const TopKInfo& info, bool largest = true) {
  TopK<T, isInitIndex, isHasfinish, isReuseSrc, mode>(values, indices, src, labels, finished, k,
                                                      tiling, info, largest);
}

struct PadParams {
  constexpr PadParams() = default;
  constexpr PadParams(uint16_t left, uint16_t right, int32_t value)
      : leftPad(left), rightPad(right), padValue(value) {}
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
};
struct UnPadParams {
  constexpr UnPadParams() = default;
  constexpr UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
  uint16_t leftPad = 0, rightPad = 0;
};

/// Pads rows to whole data blocks. Rows that are already whole data blocks lose their last columns
/// instead.
template <class T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& p,
         const PadTiling& tiling) {
  const uint32_t pitch = tiling.srcWidth;
  const uint32_t added = p.leftPad + p.rightPad;
  const bool whole = pitch == Jit::padded<T>(pitch);
  Jit::require(whole ? added <= pitch : pitch + added == Jit::padded<T>(pitch + added),
               "cannot make whole blocks of rows of {} elements by padding {}", pitch, added);
  Jit::reframe(dst, src, {tiling.srcHeight, whole ? pitch - added : pitch, pitch}, 0, p.leftPad,
               p.rightPad, static_cast<T>(p.padValue));
}
/// Widens rows to multiples of 32 bytes, with padValue. Only the device uses the work tensor.
template <class T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& p,
         Jit::Work /*work*/, const PadTiling& tiling) {
  Pad<T>(dst, src, p, tiling);
}

/// Removes leftPad and rightPad elements from each row. src's rows are a multiple of 32 bytes.
template <class T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& p,
           const UnPadTiling& tiling) {
  const uint32_t pitch = tiling.srcWidth;
  const uint32_t removed = p.leftPad + p.rightPad;
  Jit::require(removed <= pitch, "cannot remove {} elements from rows of {}", removed, pitch);
  Jit::reframe(dst, src, Jit::aligned_rows<T>(tiling.srcHeight, pitch - p.rightPad, pitch),
               p.leftPad, 0, 0, T{});
}
/// Removes leftPad and rightPad elements from each row. Only the device uses the work tensor.
template <class T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& p,
           Jit::Work /*work*/, const UnPadTiling& tiling) {
  UnPad<T>(dst, src, p, tiling);
}

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

/// Takes `a` where the mask's element is 0, and `b` elsewhere.
template <class T, class U, bool isReuseMask = true>
void SelectWithBytesMask(const LocalTensor<T>& dst, const LocalTensor<T>& a, Jit::Scalar<T> b,
                         const LocalTensor<U>& mask, Jit::Work /*work*/,
                         const SelectWithBytesMaskShapeInfo& info) {
  Jit::masked_fill(dst, a, b, mask, info, true);
}
/// Takes the scalar `a` where the mask's element is 0, and `b` elsewhere.
template <class T, class U, bool isReuseMask = true>
void SelectWithBytesMask(const LocalTensor<T>& dst, Jit::Scalar<T> a, const LocalTensor<T>& b,
                         const LocalTensor<U>& mask, Jit::Work /*work*/,
                         const SelectWithBytesMaskShapeInfo& info) {
  Jit::masked_fill(dst, b, a, mask, info, false);
}

// Its name since CANN 8.5.
/// Takes `a` where the mask's element is 0, and the scalar `b` elsewhere.
template <class T, class U, bool isReuseMask = true>
ASCJIT_ONLY_WITH(SelectWithBytesMaskShapeInfo)
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& a, Jit::Scalar<T> b,
            const LocalTensor<U>& mask, Jit::Work work, const SelectWithBytesMaskShapeInfo& info) {
  SelectWithBytesMask(dst, a, b, mask, work, info);
}
/// Takes the scalar `a` where the mask's element is 0, and `b` elsewhere.
template <class T, class U, bool isReuseMask = true>
ASCJIT_ONLY_WITH(SelectWithBytesMaskShapeInfo)
void Select(const LocalTensor<T>& dst, Jit::Scalar<T> a, const LocalTensor<T>& b,
            const LocalTensor<U>& mask, Jit::Work work, const SelectWithBytesMaskShapeInfo& info) {
  SelectWithBytesMask(dst, a, b, mask, work, info);
}

/// maskLastAxis counts bytes.
struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

/// dst = src / keepProb where the mask is set, and 0 elsewhere. The mask has a byte for each
/// element in modes 1 and 2, and a bit in 3 and 4; its rows are dense in 2 and 3. Mode 0 infers the
/// mode from the shape.
template <class T, bool isInitBitMode = false, uint32_t mode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             float keepProb, const DropOutShapeInfo& info) {
  static_assert(mode <= 4, "dropOutMode is 0 to 4");
  const uint32_t width = info.srcLastAxis;
  const bool bits = mode == 0 ? width > info.maskLastAxis : mode >= 3;
  const Jit::Extent extent = Jit::aligned_rows<T>(info.firstAxis, width, width);
  Jit::__ascjit_drop_out(
      Jit::core(), Jit::here, &extent, Jit::real(dst), Jit::real(src),
      {Jit::address_of(mask.address_), bits ? Jit::Type::bit : Jit::Type::u8},
      mode == 2 || mode == 3 ? width : Jit::product_of(info.maskLastAxis, bits ? 8 : 1), keepProb);
}
/// dst = src / keepProb where the mask is set, and 0 elsewhere. Only the device uses the work
/// tensor.
template <class T, bool isInitBitMode = false, uint32_t mode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             Jit::Work /*work*/, float keepProb, const DropOutShapeInfo& info) {
  DropOut<T, isInitBitMode, mode>(dst, src, mask, keepProb, info);
}

}  // namespace AscendC
