#pragma once

// The compiler's own names for the calls that set a core's modes.

#include <ascjit_device/copy.h>
#include <ascjit_device/repeat.h>

namespace ascjit::builtin {

inline void set_vector_mask(uint64_t high, uint64_t low) {
  AscendC::SetVectorMask<uint8_t>(high, low);
}
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_atomic_none() { AscendC::SetAtomicNone(); }

}  // namespace ascjit::builtin

namespace AscendC {

/// Restores the modes that a block starts in.
inline void InitSocState() {
  SetAtomicNone();
  SetMaskNorm();
  ResetMask();
}

}  // namespace AscendC
