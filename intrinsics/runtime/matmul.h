#pragma once

#include <array>
#include <cstdint>

#include "intrinsics/runtime/scratch.h"

namespace ascjit::runtime {

/// What a Matmul object keeps between Iterate and GetTensorC, and from one tile to the next.
struct MatmulState {
  std::uint32_t object = 0;
  std::uint64_t last_use = 0;  ///< As MatmulStates::uses was then.
  simd::ProductShape shape;    ///< The shape of the packed operands; no rows if there are none.
  /// With few rows the first tile computes them all, and `a` holds the product instead.
  bool has_product = false;
  Scratch a;
  Scratch b;
  std::size_t rows = 0;  ///< Rows of the tile. Each is padded to 16 sums.
  std::size_t columns = 0;
  Scratch sums;
};

/// A core's Matmul states. Successive blocks reuse their memory.
struct MatmulStates {
  std::uint32_t objects = 0;  ///< The number of ids that this block has assigned.
  std::uint64_t uses = 0;
  std::array<MatmulState, 16> slots;
};

}  // namespace ascjit::runtime
