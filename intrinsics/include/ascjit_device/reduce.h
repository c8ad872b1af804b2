#pragma once

// Reductions of a whole tensor to one value. Results do not pass through `work`, which the device
// uses as scratch; it keeps its contents.

#include <ascjit_device/repeat.h>

namespace ascjit::device {

template <Op op, class T>
void reduce(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
            const Mask* mask, int32_t repeats, int32_t repeat_stride, bool with_index) {
  constexpr Formula f = checked_formula<op, T>();
  if (mask == nullptr && !with_index) {
    __ascjit_reduce(core(), here, 0, f, repeats, 0, address_of(dst.address_),
                    address_of(src.address_));
  } else {
    __ascjit_reduce_repeats(core(), here, f, use(dst.address_), use(src.address_), mask, repeats,
                            repeat_stride, with_index);
  }
}

template <class T>
Mask mask_for(const Lanes& lanes, bool set_mask = true) {
  return lanes.mask(set_mask, repeat_bytes / sizeof(T));
}

}  // namespace ascjit::device

namespace AscendC {

/// Adds each repeat as a tree over adjacent pairs, then the repeats' totals in sequence.
template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               int32_t count) {
  const auto total = isSetMask ? count : static_cast<int32_t>(Jit::core()->mask[0]);
  Jit::reduce<Jit::Op::reduce_sum>(dst, src, nullptr, total, 8, false);
}

/// Adds the repeats' totals as a tree too.
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               Jit::Lanes lanes, int32_t repeats, int32_t repeat_stride) {
  const Jit::Mask mask = Jit::mask_for<T>(lanes);
  Jit::reduce<Jit::Op::reduce_sum>(dst, src, &mask, repeats, repeat_stride, false);
}

/// With `with_index`, dst[1] gets the bits of the first index that holds the result.
template <class T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               int32_t count, bool with_index = false) {
  Jit::reduce<Jit::Op::reduce_max>(dst, src, nullptr, count, 8, with_index);
}

template <class T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               Jit::Lanes lanes, int32_t repeats, int32_t repeat_stride, bool with_index = false) {
  const Jit::Mask mask = Jit::mask_for<T>(lanes);
  Jit::reduce<Jit::Op::reduce_max>(dst, src, &mask, repeats, repeat_stride, with_index);
}

template <class T>
void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               int32_t count, bool with_index = false) {
  Jit::reduce<Jit::Op::reduce_min>(dst, src, nullptr, count, 8, with_index);
}

template <class T>
void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               Jit::Lanes lanes, int32_t repeats, int32_t repeat_stride, bool with_index = false) {
  const Jit::Mask mask = Jit::mask_for<T>(lanes);
  Jit::reduce<Jit::Op::reduce_min>(dst, src, &mask, repeats, repeat_stride, with_index);
}

}  // namespace AscendC
