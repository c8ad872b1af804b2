#pragma once

// Copies between global and local memory.

#include <ascjit_device/tensor.h>

#if __NPU_ARCH__ == 3510
#include <ascjit_device/ascend950/loop_mode.h>
#endif

namespace AscendC {

/// Bursts with gaps between them. DataCopy counts in 32-byte data blocks. DataCopyPad counts the
/// length, and the gap in global memory, in bytes.
struct DataCopyParams {
  constexpr DataCopyParams() = default;
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t src_gap, uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}
  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  // The manual has the second names since CANN 8.3.
  union {
    uint16_t srcStride = 0, srcGap;
  };
  union {
    uint16_t dstStride = 0, dstGap;
  };
};

struct DataCopyExtParams {
  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t src_gap, uint32_t dst_gap,
                              uint32_t reserved)
      : blockCount(count),
        blockLen(length),
        srcStride(src_gap),
        dstStride(dst_gap),
        rsv(reserved) {}
  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

/// Paddings count elements.
template <class T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() = default;
  constexpr DataCopyPadExtParams(bool is_pad, uint8_t left, uint8_t right, T value)
      : isPad(is_pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue{};
};

/// The value is a bit pattern.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace ascjit::device {

/// A copy's shape, in bytes.
struct Bursts {
  uint32_t count;
  uint32_t bytes;
  uint64_t src_gap;
  uint64_t dst_gap;
};

/// One burst. The device drops the remainder that does not fill a `granule`; the gaps record its
/// size.
inline Bursts whole_blocks(uint64_t bytes, uint32_t granule = block_bytes) {
  const uint64_t dropped = bytes % granule;
  if constexpr (checked) {
    expect(dropped == 0, Check::granule,
           "is given {} bytes, which are not whole data blocks of 32, so only {} move\n"
           "use DataCopyPad, which takes any length",
           static_cast<int64_t>(bytes), static_cast<int64_t>(bytes - dropped));
  }
  return {1,
          static_cast<uint32_t>(__builtin_elementwise_min(bytes, uint64_t{UINT32_MAX})) & -granule,
          dropped, dropped};
}

/// The burst of a copy of `count` elements.
template <class T>
Bursts counted(uint32_t count) {
  if constexpr (__is_same(T, AscendC::int4b_t)) {
    // Working kernels copy 32 of these, which are half a data block.
    if constexpr (checked) {
      advise(count % 64 != 32, Check::granule,
             "is given {} int4b_t, which end in the middle of a block of 32 bytes\n"
             "the device may move more than these; a multiple of 64 is exact",
             count);
    }
    return whole_blocks(count == 1 ? 1 : count / 2, block_bytes / 2);
  } else {
    return whole_blocks(bytes_of<T>(count));
  }
}

template <class Params>
Bursts bursts(const Params& params, uint32_t length_unit, uint64_t src_unit, uint64_t dst_unit) {
  return {params.blockCount, params.blockLen * length_unit, params.srcStride * src_unit,
          params.dstStride * dst_unit};
}

inline Bursts in_blocks(const AscendC::DataCopyParams& params) {
  return bursts(params, block_bytes, block_bytes, block_bytes);
}

/// Tells the checker of a copy's side in global memory.
template <class T>
void show(const AscendC::GlobalTensor<T>& tensor, Bursts shape) {
  advise(shape.bytes % sizeof(T) == 0 || block_bytes % sizeof(T) != 0, Check::parameter,
         "is given a blockLen of {}, which is not whole elements of {} bytes\nit counts bytes",
         shape.bytes, sizeof(T));
  tensor.show();
}

template <bool is_pass = false, class T>
void copy(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, Bursts shape,
          Padding pad = padding(0, 0, sizeof(T), false), uint64_t pad_value = 0) {
#if __NPU_ARCH__ == 3510
  if constexpr (!is_pass) {
    return for_each_pass<true>(dst, src, [&](const auto& local, const auto& global) {
      copy<true>(local, global, shape, pad, pad_value);
    });
  }
#endif
  if constexpr (checked) show(src, shape);
  __ascjit_copy_in(core(), here, 0, address_of(dst.address_), src.address_, src.buffer_,
                   shape.bytes, shape.count, shape.dst_gap, shape.src_gap, pad, pad_value);
}

template <bool is_pass = false, class T>
void copy(const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Bursts shape) {
#if __NPU_ARCH__ == 3510
  if constexpr (!is_pass) {
    return for_each_pass<false>(
        src, dst, [&](const auto& local, const auto& global) { copy<true>(global, local, shape); });
  }
#endif
  if constexpr (checked) show(dst, shape);
  if constexpr (!chip_has(Feature::l1_to_global))
    need_for<Feature::l1_to_global, Memory::l1>(src.address_.logicPos);
  __ascjit_copy_out(core(), here, 0, address_of(src.address_), dst.address_, dst.buffer_,
                    shape.bytes, shape.count, shape.src_gap, shape.dst_gap);
}

template <class T>
void copy(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Bursts shape) {
  __ascjit_copy_local(core(), here, address_of(dst.address_), address_of(src.address_), shape.bytes,
                      shape.count, shape.dst_gap, shape.src_gap);
}

template <class T, class Params, class Value>
void copy_padded(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src,
                 const Params& params, const AscendC::DataCopyPadExtParams<Value>& pad) {
  need<Feature::padded_copy>();
  copy(dst, src, bursts(params, 1, 1, block_bytes),
       padding(pad.leftPadding, pad.rightPadding, sizeof(T), pad.isPad), to_bits(pad.paddingValue));
}

template <class T>
void set_atomic(Atomic mode) {
  constexpr Type type = type_of<T>();
  static_assert(is_floating(type) || type == Type::i8 || type == Type::i16 || type == Type::i32,
                ASCJIT_THE_CHIP " has no atomic copy for this type");
  if constexpr (type == Type::i32) need<Feature::int32_atomics>();
  if constexpr (type == Type::i8 || type == Type::bf16) need<Feature::narrow_atomics>();
  __ascjit_set_atomic(core(), here, mode, type);
}

}  // namespace ascjit::device

namespace AscendC {

/// From global to local memory: `count` elements, rounded down to whole 32-byte data blocks. dst
/// starts at a multiple of 32 bytes; for any length, use DataCopyPad.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
  Jit::copy(dst, src, Jit::counted<T>(count));
}
/// From local to global memory: `count` elements, rounded down to whole 32-byte data blocks. src
/// starts at a multiple of 32 bytes; for any length, use DataCopyPad.
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  Jit::copy(dst, src, Jit::counted<T>(count));
}
/// Within local memory: `count` elements, rounded down to whole 32-byte data blocks.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  Jit::copy(dst, src, Jit::counted<T>(count));
}

/// Bursts from global to local memory. Their length and the gaps between them are in 32-byte data
/// blocks.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params) {
  Jit::copy(dst, src, Jit::in_blocks(params));
}
/// Bursts from local to global memory. Their length and the gaps between them are in 32-byte data
/// blocks.
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  Jit::copy(dst, src, Jit::in_blocks(params));
}
/// Bursts within local memory, in 32-byte data blocks. For a dst at C2 the length and dst's gap are
/// in 64 bytes, and at C2PIPE2GM in 128.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  // The cube unit's tables have larger data blocks.
  const auto position = static_cast<TPosition>(dst.GetPosition());
  const uint32_t unit = Jit::same_position(position, TPosition::C2)          ? 64
                        : Jit::same_position(position, TPosition::C2PIPE2GM) ? 128
                                                                             : 32;
  Jit::copy(dst, src, Jit::bursts(params, unit, Jit::block_bytes, unit));
}

/// Copies any number of bytes, and pads each burst to a whole data block. blockLen and srcStride
/// are in bytes, dstStride in 32-byte data blocks, and paddings in elements.
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<Jit::Scalar<T>>& pad) {
  Jit::copy_padded(dst, src, params, pad);
}
/// Copies any number of bytes in. blockLen, at most 65535, and srcStride are in bytes, and
/// dstStride is in 32-byte data blocks.
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad) {
  Jit::copy_padded(dst, src, params, pad);
}

/// Copies any number of bytes out, with no padding in global memory. blockLen and dstStride are in
/// bytes, and srcStride is in 32-byte data blocks.
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params) {
  Jit::need<Jit::Feature::padded_copy>();
  Jit::copy(dst, src, Jit::bursts(params, 1, Jit::block_bytes, 1));
}
/// Copies any number of bytes out. blockLen, at most 65535, and dstStride are in bytes, and
/// srcStride is in 32-byte data blocks.
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params) {
  Jit::need<Jit::Feature::padded_copy>();
  Jit::copy(dst, src, Jit::bursts(params, 1, Jit::block_bytes, 1));
}

/// Sets `count` elements of global memory. The next two are earlier names.
template <class T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, Jit::Scalar<T> value) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4,
                ASCJIT_THE_CHIP " fills global memory only with types of 16 and 32 bits");
  Jit::__ascjit_fill_global(Jit::core(), Jit::here, dst.address_, dst.buffer_, count, sizeof(T),
                            Jit::to_bits(value));
}
/// Sets `count` elements of 16 or 32 bits to `value`; an earlier name of Fill.
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, Jit::Scalar<T> value) {
  Fill(dst, count, value);
}
/// Sets `count` elements of 16 or 32 bits to `value`; the earliest name of Fill.
template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, Jit::Scalar<T> value = 0) {
  Fill(dst, count, value);
}

/// The padding of a DataCopyPad whose isPad is false.
template <class T, TPosition position = TPosition::MAX>
void SetPadValue(T value) {
  Jit::__ascjit_set_pad_value(Jit::core(), Jit::here, Jit::to_bits(value));
}

/// Later copies to global memory add to what is there, as elements of T.
template <class T>
void SetAtomicAdd() {
  Jit::set_atomic<T>(Jit::Atomic::add);
}
/// Later copies to global memory keep the larger element of T, until SetAtomicNone.
template <class T>
void SetAtomicMax() {
  Jit::set_atomic<T>(Jit::Atomic::max);
}
/// Later copies to global memory keep the smaller element of T, until SetAtomicNone.
template <class T>
void SetAtomicMin() {
  Jit::set_atomic<T>(Jit::Atomic::min);
}
/// Changes the type and keeps the operation.
template <class T>
void SetAtomicType() {
  Jit::set_atomic<T>(Jit::core()->atomic);
}
/// Later copies to global memory overwrite it again.
inline void SetAtomicNone() {
  Jit::__ascjit_set_atomic(Jit::core(), Jit::here, Jit::Atomic::none, Jit::Type::none);
}
/// Later copies to global memory overwrite it again; the newer name of SetAtomicNone.
inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC
