#pragma once

// Conversions between element types.

#include <ascjit_device/repeat.h>

namespace AscendC {

/// In the order of abi::Rounding.
enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
};

/// The frontend refuses a conversion that the chip lacks, once dead code is gone: kernels often
/// choose between casts with a plain `if` on their types.
template <class Dst, class Src, bool isSetMask = true>
void Cast(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src, RoundMode mode,
          Jit::Lanes lanes, Jit::Repeats repeats = {}, const UnaryRepeatParams& params = {}) {
  constexpr Jit::Type to = Jit::type_of<Dst>();
  constexpr Jit::Type from = Jit::type_of<Src>();
  static_assert(to != Jit::Type::none && from != Jit::Type::none,
                "the Atlas A2 does not support Cast on this type");
  constexpr bool scaled = to == Jit::Type::f16 && from == Jit::Type::i32;
  Jit::map<isSetMask>(Jit::formula(Jit::Op::cast, to, from, static_cast<uint32_t>(mode)), lanes,
                      repeats, scaled ? Jit::core()->deq_scale : 0,
                      Jit::operand(dst.address_, params.dstBlkStride, params.dstRepStride),
                      Jit::operand(src.address_, params.srcBlkStride, params.srcRepStride));
}

/// The factor that Cast applies from int32_t to half.
inline void SetDeqScale(half scale) { Jit::core()->deq_scale = Jit::to_bits(scale); }

}  // namespace AscendC
