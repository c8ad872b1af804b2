#pragma once

// The part of the ABI for vector ops that are not formulas on local memory: they use a register, or
// an element's position.

#include <ascjit_device/abi.h>

namespace ascjit::abi {

/// What gives one result of a partial reduction.
enum class Part : uint8_t { repeat, block, pair };

constexpr uint32_t part_lanes(Part part, uint32_t lanes_per_repeat) {
  if (part == Part::pair) return 2;
  return part == Part::block ? lanes_per_repeat / 8 : lanes_per_repeat;
}

/// What that result holds. An index is an integer as wide as the value, or of 32 bits if alone.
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
/// With this bit, the register holds instead the Address of a factor for each lane of a block.
inline constexpr uint64_t deq_table = uint64_t{1} << 63;
inline constexpr uint32_t deq_lanes = 16;

// NOLINTBEGIN(bugprone-reserved-identifier): these names must not collide with a kernel's.
extern "C" {

/// Reduces each part of each repeat. `dst_stride` counts what one repeat gives.
void __ascjit_reduce_parts(Core*, Site, Formula, Part, Order, Address dst, Address src, const Mask*,
                           int32_t repeats, int32_t dst_stride, int32_t block_stride,
                           int32_t repeat_stride) noexcept;
/// The bits of the last whole sum; or of the last extreme, with its index in the high word.
uint64_t __ascjit_accumulator(Core*, Site, bool extreme) noexcept;

// With no mask, `repeats` counts elements.

void __ascjit_count_up(Core*, Site, Type, uint64_t first, Address dst, Strides, const Mask*,
                       int32_t repeats) noexcept;
void __ascjit_requantize(Core*, Site, bool by_lane, bool upper, Address dst, Address src,
                         Strides dst_strides, Strides src_strides, const Mask*,
                         int32_t repeats) noexcept;

// The compare register, of 128 bits.

/// Compares one repeat into it.
void __ascjit_compare_to_register(Core*, Site, Formula, Address a, Address b, Strides a_strides,
                                  Strides b_strides, const Mask*) noexcept;
/// Selects by it in every repeat, under the mask register.
void __ascjit_select_by_register(Core*, Site, Formula, uint32_t repeats, Address dst, Address a,
                                 Address b, Strides dst_strides, Strides a_strides,
                                 Strides b_strides) noexcept;
void __ascjit_load_compare_mask(Core*, Site, Address src) noexcept;
void __ascjit_store_compare_mask(Core*, Site, Address dst) noexcept;
/// Its low 32 bits.
uint32_t __ascjit_compare_word(Core*, Site) noexcept;

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace ascjit::abi
