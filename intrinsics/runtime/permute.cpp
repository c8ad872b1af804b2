// Ops that move elements: checks their operands and hands them to the loops.

#include "intrinsics/simd/permute.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/local.h"

namespace ascjit::runtime {
namespace {

using abi::Address;
using abi::block_bytes;
using abi::repeat_bytes;
using abi::Strides;

/// Repeats of `bytes` each, in as many data blocks as needed. Neither number is 0.
simd::Stream blocks_at(const Core& core, Address address, Access access, std::uint32_t bits,
                       Strides strides, std::uint64_t bytes, std::uint32_t repeats) {
  simd::Stream stream{.bits = bits,
                      .block_stride = abi::block_stride(strides) * block_bytes,
                      .repeat_stride = abi::repeat_stride(strides) * block_bytes};
  const std::uint64_t last = (bytes - 1) / block_bytes;
  stream.extent = std::uint64_t{repeats - 1} * stream.repeat_stride + last * stream.block_stride +
                  (bytes - last * block_bytes);
  stream.data = in_ub(core, {address, stream.extent, access});
  if (stream.block_stride == block_bytes || last == 0) {
    narrow(core, {bytes, {{{repeats, stream.repeat_stride}}}});
  } else if (bytes % block_bytes == 0) {
    narrow(core,
           {block_bytes, {{{last + 1, stream.block_stride}, {repeats, stream.repeat_stride}}}});
  }
  return stream;
}

/// Makes one long repeat of adjacent ones, unless that could change the result.
void join_repeats(simd::Compaction& job) {
  const simd::Stream& src = job.src;
  const std::uint64_t lanes = std::uint64_t{job.count} * job.repeats;
  if (job.pattern == abi::given_pattern || src.block_stride != block_bytes ||
      std::uint64_t{src.repeat_stride} * 8 != std::uint64_t{job.count} * src.bits ||
      lanes > job.room || (job.dst > src.data && job.dst < src.data + src.extent)) {
    return;
  }
  job.count = lanes;
  job.repeats = 1;
}

simd::Gathering gathering(const Core& core, const simd::Stream& dst, Address src,
                          std::uint32_t base, const std::byte* offsets, std::uint32_t size) {
  if (core.observer != nullptr) core.observer->use_offsets(src, base, size, Access::read);
  // Offsets may reach any part of the unified buffer.
  const std::byte* memory = in_ub(core, {src, 0, Access::read, core.alignment_for(8 * size)}) - src;
  return {dst, offsets, memory, core.capacity(abi::Memory::ub), src + base};
}

[[noreturn]] void refuse_offset(const simd::Gathering& job, std::int64_t index,
                                std::uint32_t size) {
  std::int32_t offset = 0;
  std::memcpy(&offset, job.offsets + index * sizeof offset, sizeof offset);
  const std::uint32_t address = job.base + offset;
  if (address > job.capacity - size) {
    fail("finds {} in element {} of its offsets, which leads outside the unified buffer's {} bytes",
         offset, index, job.capacity);
  }
  fail(
      "finds {} in element {} of its offsets, which leads to an address that is not {}-byte "
      "aligned\noffsets are in bytes, not in elements",
      offset, index, size);
}

simd::Rows rows_at(const Core& core, const std::uint64_t* addresses, Access access,
                   std::uint32_t repeats, std::uint32_t stride, bool high_half) {
  simd::Rows rows{{}, std::size_t{stride} * block_bytes};
  // A single repeat starts one stride in, as the manual says of this instruction.
  const std::uint64_t skipped = repeats == 1 ? rows.stride : 0;
  const std::uint64_t bytes = skipped + (repeats - 1) * rows.stride + block_bytes;
  for (std::uint32_t i = 0; i < abi::tile_blocks; ++i) {
    const auto address = static_cast<Address>(std::min<std::uint64_t>(addresses[i], UINT32_MAX));
    rows.blocks[i] =
        in_ub(core, {address, bytes, access}) + skipped + (high_half ? block_bytes / 2 : 0);
    narrow(core, {block_bytes, {{{repeats, rows.stride}}}}, abi::Type::none, skipped);
  }
  return rows;
}

}  // namespace

std::uint64_t calls::compact(Core& core, std::uint32_t size, Address dst, Address src,
                             Strides src_strides, std::uint32_t count, std::uint32_t repeats,
                             std::uint32_t pattern, Address bits, std::uint32_t bits_stride) {
  core.reset_mask();
  if (pattern != abi::given_pattern && !abi::is_built_in(pattern)) {
    fail("is given the pattern {}; the built-in ones are 1 to 7", pattern);
  }
  if (count == 0 || repeats == 0) return 0;
  simd::Compaction job{
      .dst = in_ub(core, {dst, 0, Access::write}),
      .room = (core.capacity(abi::Memory::ub) - dst) / size,
      .src = blocks_at(core, src, Access::read, 8 * size, src_strides, std::uint64_t{count} * size,
                       repeats),
      .count = count,
      .repeats = repeats,
      .pattern = pattern,
      .bits = {},
  };
  job.bits = pattern != abi::given_pattern
                 ? job.src
                 : blocks_at(core, bits, Access::read, 1, abi::strides(1, bits_stride),
                             (std::uint64_t{count} + 7) / 8, repeats);
  if (core.observer != nullptr && pattern == abi::given_pattern) {
    core.observer->operation.last().is_index = true;
  }
  join_repeats(job);
  const std::uint64_t kept = core.loops().permute->compact(job);
  in_ub(core, {dst, kept * size, Access::write});
  return kept;
}

void calls::gather(Core& core, std::uint32_t size, Address dst, Address src, Address offsets,
                   std::uint32_t base, const abi::Mask* mask, std::uint32_t repeats,
                   std::uint32_t dst_stride) {
  const std::uint32_t lanes = repeat_bytes / size;
  if (mask == nullptr) core.reset_mask();
  const simd::Coverage coverage =
      mask == nullptr ? simd::cover_count(checked_count(static_cast<std::int32_t>(repeats)), lanes)
                      : cover(core, *mask, repeats, lanes);
  if (coverage.repeats == 0) return;
  const Strides dense = abi::strides(1, lanes * sizeof(std::uint32_t) / block_bytes);
  const simd::Gathering job = gathering(
      core,
      strided(core, dst, Access::write, 8 * size, abi::strides(1, dst_stride), coverage,
              core.alignment_for(8 * size)),
      src, base,
      strided(core, offsets, Access::read, 32, dense, coverage, core.alignment_for(32)).data, size);
  const std::int64_t bad = core.loops().permute->gather(job, coverage);
  if (bad >= 0) refuse_offset(job, bad, size);
}

void calls::scatter(Core& core, std::uint32_t size, Address dst, Address src, Address offsets,
                    std::uint32_t base, const abi::Mask* mask, std::int32_t repeats,
                    std::uint32_t src_stride) {
  const std::uint32_t lanes = repeat_bytes / std::max(size, 2U);
  const simd::Coverage coverage = cover(core, mask, repeats, lanes);
  if (coverage.repeats == 0) return;
  if (mask == nullptr) src_stride = lanes * size / block_bytes;
  const std::uint32_t alignment = core.alignment_for(8 * size);
  const simd::Stream from =
      strided(core, src, Access::read, 8 * size, abi::strides(1, src_stride), coverage, alignment);
  const Strides dense = abi::strides(1, lanes * sizeof(std::uint32_t) / block_bytes);
  const std::byte* places =
      strided(core, offsets, Access::read, 32, dense, coverage, core.alignment_for(32)).data;
  if (core.observer != nullptr) core.observer->use_offsets(dst, base, size, Access::write);
  std::byte* memory = in_ub(core, {dst, 0, Access::write, alignment}) - dst;
  const simd::Gathering job{from, places, memory, core.capacity(abi::Memory::ub), dst + base};

  for (std::size_t repeat = 0; repeat < coverage.repeats; ++repeat) {
    const simd::LaneMask on = repeat + 1 == coverage.repeats ? coverage.last_mask : coverage.mask;
    // A repeat is read before any of it is written.
    std::byte values[repeat_bytes];
    std::uint32_t steps[repeat_bytes / 2];
    const std::size_t end = simd::lane_end(on);
    std::memcpy(values, from.data + repeat * from.repeat_stride, end * size);
    std::memcpy(steps, places + repeat * lanes * sizeof *steps, end * sizeof *steps);
    for (std::size_t lane = 0; lane < end; ++lane) {
      if ((on >> lane & 1) == 0) continue;
      const std::uint32_t address = job.base + steps[lane];
      if (address > job.capacity - size || (address & (size - 1)) != 0) [[unlikely]]
        refuse_offset(job, static_cast<std::int64_t>(repeat * lanes + lane), size);
      std::memcpy(memory + address, values + lane * size, size);
    }
  }
}

void calls::gather_blocks(Core& core, Address dst, Strides dst_strides, Address src,
                          Address offsets, std::uint32_t repeats) {
  if (repeats == 0) return;
  const simd::Gathering job = gathering(
      core, blocks_at(core, dst, Access::write, 8, dst_strides, repeat_bytes, repeats), src, 0,
      in_ub(core, {offsets, std::uint64_t{repeats} * block_bytes, Access::read}), block_bytes);
  const std::int64_t bad = core.loops().permute->gather_blocks(job, repeats);
  if (bad >= 0) refuse_offset(job, bad, block_bytes);
}

void calls::broadcast_blocks(Core& core, std::uint32_t size, Address dst, Strides dst_strides,
                             Address src, std::uint32_t repeats) {
  if (repeats == 0) return;
  core.loops().permute->broadcast_blocks(
      blocks_at(core, dst, Access::write, 8 * size, dst_strides, repeat_bytes, repeats),
      in_ub(core, {src, std::uint64_t{repeats} * 8 * size, Access::read}), repeats);
}

void calls::transpose(Core& core, std::uint32_t size, Address dst, Address src,
                      std::uint32_t matrices, std::uint32_t rows, std::uint32_t columns) {
  const std::uint64_t matrix_bytes = std::uint64_t{rows} * columns * size;
  if (matrix_bytes == 0 || matrices == 0) return;
  // One matrix first, so that the product cannot overflow.
  in_ub(core, {src, matrix_bytes, Access::read});
  const std::uint64_t bytes = matrix_bytes * matrices;
  const std::byte* from = in_ub(core, {src, bytes, Access::read});
  std::byte* to = in_ub(core, {dst, bytes, Access::write});
  std::byte tile[abi::tile_blocks * block_bytes];
  if (to < from + bytes && from < to + bytes) {
    if (bytes > sizeof tile) fail("is given a dst that overlaps src\nonly a 16 x 16 tile may");
    from = static_cast<std::byte*>(std::memcpy(tile, from, bytes));
  }
  for (std::uint64_t at = 0; at < bytes; at += matrix_bytes) {
    core.loops().permute->transpose(size, to + at, from + at, rows, columns);
  }
}

void calls::transpose_blocks(Core& core, std::uint32_t size, const std::uint64_t* dst,
                             const std::uint64_t* src, std::uint32_t repeats,
                             std::uint32_t dst_stride, std::uint32_t src_stride, bool dst_high,
                             bool src_high) {
  if (repeats == 0) return;
  // A production kernel passes misaligned addresses for rows that it discards.
  std::array<std::uint64_t, abi::tile_blocks> to{};
  for (std::uint32_t i = 0; i < to.size(); ++i) to[i] = dst[i] / block_bytes * block_bytes;
  if (const auto [rounded, given] = std::mismatch(to.begin(), to.end(), dst); rounded != to.end()) {
    core.warn(Warning::misaligned,
              fmt::format("is given local address {} for row {} of dst, and writes at {}\n"
                          "each row must start at a multiple of {} bytes",
                          *given, rounded - to.begin(), *rounded, block_bytes));
  }
  core.loops().permute->transpose_blocks(
      size, rows_at(core, to.data(), Access::write, repeats, dst_stride, size == 1 && dst_high),
      rows_at(core, src, Access::read, repeats, src_stride, size == 1 && src_high), repeats);
}

}  // namespace ascjit::runtime
