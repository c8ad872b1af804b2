#pragma once

// The part of the ABI for ops that reorder elements. `size` is the element size in bytes.

#include <intrinsics/abi/abi.h>

namespace ascjit::abi {

/// GatherMask's patterns 1 to 7 are built in. This value selects a tensor of bits.
inline constexpr uint32_t given_pattern = 256;

/// A built-in pattern, which keeps element `phase` of every `period`.
struct Selection {
  uint32_t period;
  uint32_t phase;

  constexpr uint64_t kept_of(uint64_t count) const { return (count + period - 1 - phase) / period; }
};

constexpr bool is_built_in(uint32_t pattern) { return pattern >= 1 && pattern <= 7; }

constexpr Selection selection_of(uint32_t pattern) {
  if (pattern <= 2) return {2, pattern - 1};
  return pattern <= 6 ? Selection{4, pattern - 3} : Selection{1, 0};
}

/// Data blocks that one repeat of TransDataTo5HD reads and writes.
inline constexpr uint32_t tile_blocks = 16;

/// The sorting ops work on records: 4 bytes with the score in the low ones, then a 32-bit index.
inline constexpr uint32_t record_bytes = 8;
/// Records that one repeat of a sort makes.
inline constexpr uint32_t group_records = 32;
inline constexpr uint32_t merge_lists = 4;

/// The 310P sorts region proposals: x1, y1, x2, y2, the score, a label and two unused elements.
inline constexpr uint32_t proposal_fields = 8;
inline constexpr int32_t score_field = 4;
inline constexpr int32_t label_field = 5;
/// Proposals in a repeat.
inline constexpr uint32_t group_proposals = 16;

}  // namespace ascjit::abi
