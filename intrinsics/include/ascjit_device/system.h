#pragma once

// Which block this is.

#include <ascjit_device/base.h>

namespace AscendC {

inline int64_t GetBlockIdx() { return Jit::core()->block_index; }
inline int64_t GetBlockNum() { return Jit::core()->block_count; }

/// This block's share of an argument that gives each block `count` elements.
template <class T>
GM_ADDR ParamOffset(GM_ADDR param, int64_t count) {
  return param + GetBlockIdx() * count * static_cast<int64_t>(sizeof(T));
}

}  // namespace AscendC

#define TILING_KEY_VAR ASCJIT_TILING_KEY
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
