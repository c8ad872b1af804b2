#pragma once

// The part of the ABI for vector ops that are not formulas on local memory: they use a register, or
// an element's position.

#include <intrinsics/abi/abi.h>

namespace ascjit::abi {

/// The group of elements that gives one result of a partial reduction.
enum class Part : uint8_t { repeat, block, pair };

constexpr uint32_t part_lanes(Part part, uint32_t lanes_per_repeat) {
  if (part == Part::pair) return 2;
  return part == Part::block ? lanes_per_repeat / 8 : lanes_per_repeat;
}

/// The formula of the bitcode function that reduces each such part of a repeat.
constexpr Formula by_parts(Formula f, Part part) {
  return formula(op_of(f), dst_of(f), src_of(f), 1 + static_cast<uint32_t>(part));
}

/// The formula of a faster bitcode function for a maximum, if no element has its sign bit set.
constexpr Formula of_magnitudes(Formula f) {
  return formula(op_of(f), dst_of(f), src_of(f), mode_of(f) | 0x80);
}

/// What the result of a part holds. An index is an integer as wide as the value, or of 32 bits if
/// alone.
enum class Order : uint8_t { value_index, index_value, value, index };

constexpr uint32_t result_bytes(Order order, uint32_t element_bytes) {
  if (order == Order::index) return 4;
  return order == Order::value ? element_bytes : 2 * element_bytes;
}

/// The layout of Core::deq_scale for int16: a float, an offset of 9 bits, and the result's sign.
inline constexpr int deq_offset_shift = 37;
inline constexpr int deq_signed_shift = 46;
constexpr uint64_t deq_factor(float scale, int16_t offset, bool is_signed) {
  return __builtin_bit_cast(uint32_t, scale) |
         (static_cast<uint64_t>(offset) & 0x1FF) << deq_offset_shift |
         uint64_t{is_signed} << deq_signed_shift;
}
/// With this bit, the register instead holds the Address of a factor for each lane of a data block.
inline constexpr uint64_t deq_table = uint64_t{1} << 63;
inline constexpr uint32_t deq_lanes = 16;

}  // namespace ascjit::abi
