#pragma once

// The part of the ABI for ops that reorder elements. `size` is an element's, in bytes.

#include <ascjit_device/abi.h>

namespace ascjit::abi {

/// GatherMask's patterns 1 to 7 are built in. This one stands for a tensor of bits.
inline constexpr uint32_t given_pattern = 256;

/// Blocks that one repeat of TransDataTo5HD reads, and writes.
inline constexpr uint32_t tile_blocks = 16;

/// The sorting ops work on records: a score in the low bytes of four, then a 32-bit index.
inline constexpr uint32_t record_bytes = 8;
/// Records that one repeat of a sort makes.
inline constexpr uint32_t group_records = 32;
inline constexpr uint32_t merge_lists = 4;

// NOLINTBEGIN(bugprone-reserved-identifier): these names must not collide with a kernel's.
extern "C" {

/// Packs those of each repeat's `count` elements that the pattern keeps, and returns how many.
uint64_t __ascjit_compact(Core*, Site, uint32_t size, Address dst, Address src, Strides src_strides,
                          uint32_t count, uint32_t repeats, uint32_t pattern, Address bits,
                          uint32_t bits_stride) noexcept;
/// Reads each element at src + base + its offset. With no `mask`, `repeats` counts elements.
void __ascjit_gather(Core*, Site, uint32_t size, Address dst, Address src, Address offsets,
                     uint32_t base, const Mask* mask, uint32_t repeats,
                     uint32_t dst_stride) noexcept;
void __ascjit_gather_blocks(Core*, Site, Address dst, Strides dst_strides, Address src,
                            Address offsets, uint32_t repeats) noexcept;
/// Fills a block with each element.
void __ascjit_broadcast_blocks(Core*, Site, uint32_t size, Address dst, Strides dst_strides,
                               Address src, uint32_t repeats) noexcept;
/// Transposes each of `matrices`, which lie one after another.
void __ascjit_transpose(Core*, Site, uint32_t size, Address dst, Address src, uint32_t matrices,
                        uint32_t rows, uint32_t columns) noexcept;
/// Transposes the matrix whose rows are tile_blocks addresses. Bytes use half of each block.
void __ascjit_transpose_blocks(Core*, Site, uint32_t size, const uint64_t* dst, const uint64_t* src,
                               uint32_t repeats, uint32_t dst_stride, uint32_t src_stride,
                               bool dst_high, bool src_high) noexcept;

/// Makes records, and sorts each group of them or, with `whole`, all.
void __ascjit_sort(Core*, Site, uint32_t size, Address dst, Address scores, Address indices,
                   int32_t groups, bool whole) noexcept;
/// Merges those of merge_lists lists that have a bit in `valid`, and sets Core::merged.
void __ascjit_merge(Core*, Site, uint32_t size, Address dst, const Address* lists,
                    const uint16_t* lengths, uint32_t valid, int32_t repeats,
                    bool until_one_ends) noexcept;
void __ascjit_split_records(Core*, Site, uint32_t size, Address scores, Address indices,
                            Address src, int32_t groups) noexcept;

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace ascjit::abi
