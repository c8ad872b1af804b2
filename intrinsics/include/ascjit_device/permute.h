#pragma once

// Ops that move elements without changing their bits.

#include <ascjit_device/repeat.h>

namespace AscendC {

/// Reserved: it changes nothing.
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

/// Strides count 32-byte data blocks, from start to start, here and below.
struct GatherMaskParams {
  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(uint8_t src_block, uint16_t repeats, uint16_t src_repeat,
                             uint8_t pattern_repeat)
      : src0BlockStride(src_block),
        repeatTimes(repeats),
        src0RepeatStride(src_repeat),
        src1RepeatStride(pattern_repeat) {}
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

struct GatherRepeatParams {
  constexpr GatherRepeatParams() = default;
  constexpr GatherRepeatParams(uint8_t block, uint8_t repeat)
      : dstBlkStride(block), dstRepStride(repeat) {}
  uint8_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams() = default;
  constexpr BrcbRepeatParams(uint16_t block, uint16_t repeat)
      : dstBlkStride(block), dstRepStride(repeat) {}
  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
  // The library's: see transpose.h.
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
};

struct TransposeParamsExt {
  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = Jit::tile_blocks;

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst_repeat,
                                 uint16_t src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}
  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

}  // namespace AscendC

namespace ascjit::device {

/// The size of T, or a compile error unless it is `least` to `most` bytes.
template <class T, uint32_t least = 2, uint32_t most = 4>
constexpr uint32_t moved_size() {
  static_assert(sizeof(T) >= least && sizeof(T) <= most && !__is_same(T, AscendC::int4b_t),
                ASCJIT_THE_CHIP " does not support this operation on this type");
  return sizeof(T);
}

template <class T>
uint64_t compact(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                 uint32_t pattern, Address bits, bool counted, uint32_t count,
                 const AscendC::GatherMaskParams& p) {
  if (!counted) count = repeat_bytes / sizeof(T);
  const uint64_t kept =
      __ascjit_compact(core(), here, moved_size<T>(), address_of(dst.address_),
                       address_of(src.address_), strides(p.src0BlockStride, p.src0RepeatStride),
                       count, p.repeatTimes, pattern, bits, p.src1RepeatStride);
  // Computed here if possible, so that the compiler knows the counts of later calls.
  if (pattern == given_pattern) return kept;
  return core()->side == Side::cube ? 0 : p.repeatTimes * selection_of(pattern).kept_of(count);
}

}  // namespace ascjit::device

namespace AscendC {

/// Packs the elements whose bit is 1. A repeat is 256 bytes or, if `counted`, `count` elements.
template <class T, class U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counted, uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  static_assert(__is_integral(U) && sizeof(U) == sizeof(T), ASCJIT_THE_CHIP
                " needs a uint16_t pattern for 16-bit data, and uint32_t for 32-bit");
  kept = Jit::compact(dst, src, Jit::given_pattern, Jit::address_of(pattern.address_), counted,
                      count, params);
  if constexpr (Jit::checked) Jit::__ascjit_note_mask(Jit::core(), Jit::here, false);
}

/// Patterns 1 and 2 keep the first or second of every two, 3 to 6 one of every four, and 7 all.
template <class T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  kept = Jit::compact(dst, src, pattern, 0, counted, count, params);
  if constexpr (Jit::checked) Jit::__ascjit_note_mask(Jit::core(), Jit::here, false);
}

/// dst[i] is the element `base + offsets[i]` bytes into src.
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, Jit::Lanes lanes,
            Jit::Repeats repeats = {}, uint16_t dst_stride = 8) {
  const Jit::Mask mask = lanes.mask(true, Jit::repeat_bytes / sizeof(T));
  Jit::__ascjit_gather(Jit::core(), Jit::here, Jit::moved_size<T>(), Jit::address_of(dst.address_),
                       Jit::address_of(src.address_), Jit::address_of(offsets.address_), base,
                       repeats.given ? &mask : nullptr,
                       repeats.given ? repeats.times : static_cast<uint32_t>(lanes.number),
                       dst_stride);
  if constexpr (Jit::checked) {
    if (!repeats.given) Jit::__ascjit_note_mask(Jit::core(), Jit::here, false);
  }
}

/// Each repeat gathers eight data blocks, each from its own byte offset.
template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint8_t repeats,
             const GatherRepeatParams& params) {
  static_assert(Jit::moved_size<T>() != 0);
  Jit::need<Jit::Feature::block_gather>();
  Jit::__ascjit_gather_blocks(Jit::core(), Jit::here, Jit::address_of(dst.address_),
                              Jit::strides(params.dstBlkStride, params.dstRepStride),
                              Jit::address_of(src.address_), Jit::address_of(offsets.address_),
                              repeats);
}

/// src[i] goes to the element `base + offsets[i]` bytes into dst.
template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint32_t base, Jit::Lanes lanes,
             Jit::Repeats repeats = {}, uint8_t src_stride = 8) {
  Jit::need<Jit::Feature::scatter>();
  if constexpr (sizeof(T) == 1) Jit::need<Jit::Feature::scatter_8>();
  if constexpr (sizeof(T) == 8) Jit::need<Jit::Feature::scatter_64>();
  const Jit::Mask mask = Jit::mask_for<T>(lanes);
  Jit::__ascjit_scatter(Jit::core(), Jit::here, Jit::moved_size<T, 1, 8>(),
                        Jit::address_of(dst.address_), Jit::address_of(src.address_),
                        Jit::address_of(offsets.address_), base, repeats.given ? &mask : nullptr,
                        repeats.given ? repeats.times : static_cast<int32_t>(lanes.number),
                        src_stride);
}

/// Each repeat reads eight elements, and fills a data block with each.
template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
          const BrcbRepeatParams& params) {
  const uint16_t block_stride = params.dstBlkStride != 0 ? params.dstBlkStride : 1;
  Jit::__ascjit_broadcast_blocks(
      Jit::core(), Jit::here, Jit::moved_size<T>(), Jit::address_of(dst.address_),
      Jit::strides(block_stride, params.dstRepStride), Jit::address_of(src.address_), repeats);
}

/// One matrix of 16 by 16.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  Jit::__ascjit_transpose(Jit::core(), Jit::here, Jit::moved_size<T, 2, 2>(),
                          Jit::address_of(dst.address_), Jit::address_of(src.address_), 1, 16, 16);
}

/// NCHW to NHWC or back, or one tile of 16 by 16, as `params` says.
/// `work`, which the device uses as scratch, keeps its contents.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& /*work*/, const TransposeParamsExt& params) {
  const TransposeType type = params.transposeType;
  const bool tile = type == TransposeType::TRANSPOSE_ND2ND_B16;
  const bool to_nhwc = type == TransposeType::TRANSPOSE_NCHW2NHWC;
  Jit::require(tile || to_nhwc || type == TransposeType::TRANSPOSE_NHWC2NCHW,
               "is given no transposeType");
  Jit::require(!tile || sizeof(T) == 2, "is given TRANSPOSE_ND2ND_B16 for elements of {} bits",
               8 * sizeof(T));
  const uint32_t channels = tile ? 16 : params.cSize;
  const uint32_t pixels = tile ? 16 : uint32_t{params.hSize} * params.wSize;
  Jit::__ascjit_transpose(Jit::core(), Jit::here, Jit::moved_size<T, 1>(),
                          Jit::address_of(dst.address_), Jit::address_of(src.address_),
                          tile ? 1 : params.nSize, to_nhwc ? channels : pixels,
                          to_nhwc ? pixels : channels);
}

/// Each repeat transposes the matrix whose rows are 16 data blocks. The lists hold GetPhyAddr's
/// results.
template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
  Jit::__ascjit_transpose_blocks(Jit::core(), Jit::here, Jit::moved_size<T, 1>(), dst, src,
                                 params.repeatTimes, params.dstRepStride, params.srcRepStride,
                                 params.dstHighHalf, params.srcHighHalf);
}

/// Each repeat transposes the matrix whose 16 rows are the 32-byte data blocks that the tensors
/// start at.
template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[Jit::tile_blocks],
                    const LocalTensor<T> (&src)[Jit::tile_blocks],
                    const TransDataTo5HDParams& params) {
  uint64_t to[Jit::tile_blocks];
  uint64_t from[Jit::tile_blocks];
  for (uint32_t i = 0; i < Jit::tile_blocks; ++i) {
    to[i] = Jit::address_of(dst[i].address_);
    from[i] = Jit::address_of(src[i].address_);
  }
  TransDataTo5HD<T>(to, from, params);
}

/// Each repeat transposes the matrix whose 16 rows are 32-byte data blocks. The lists of addresses
/// are in local memory.
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params) {
  uint64_t to[Jit::tile_blocks];
  uint64_t from[Jit::tile_blocks];
  for (uint32_t i = 0; i < Jit::tile_blocks; ++i) {
    to[i] = dst.GetValue(i);
    from[i] = src.GetValue(i);
  }
  TransDataTo5HD<T>(to, from, params);
}

}  // namespace AscendC
