#pragma once

// The always-on checks of local memory. Every op gets its operands through these.

#include "intrinsics/runtime/core.h"

namespace ascjit::runtime {

enum class Access : std::uint8_t { read, write };

/// `bytes` at an address in local memory.
struct LocalRange {
  abi::Address address;
  std::uint64_t bytes;
  Access access;
  std::uint32_t alignment = abi::block_bytes;
};

[[noreturn, gnu::cold]] void refuse(const Core& core, const LocalRange& range, bool ub_only);

/// The range's place in the unified buffer, where the vector unit works. Faults if it is elsewhere,
/// misaligned or too long.
inline std::byte* in_ub(const Core& core, const LocalRange& range) {
  if (range.address + range.bytes > core.capacity(abi::Memory::ub) ||
      (range.address & (range.alignment - 1)) != 0) [[unlikely]] {
    refuse(core, range, true);
  }
  return reinterpret_cast<std::byte*>(core.memory[0]) + range.address;
}

/// The same, in any on-chip memory.
std::byte* on_chip(const Core& core, const LocalRange& range);

/// A vector operand whose elements have `bits`. `coverage` must not be empty.
simd::Stream strided(const Core& core, abi::Address address, Access access, std::uint32_t bits,
                     abi::Strides strides, const simd::Coverage& coverage,
                     std::uint32_t alignment = abi::block_bytes);

/// The lanes that a call with repeats covers, given the mask register and its mode. A mask that the
/// call brings stays in the register. Empty if `repeats` is 0 in the result.
simd::Coverage cover(Core& core, const abi::Mask& mask, std::uint32_t repeats, std::uint32_t lanes);

/// Faults if a count is negative.
inline std::uint32_t checked_count(std::int32_t count, std::string_view what = "count") {
  if (count < 0) fail("is given a negative {} ({})", what, count);
  return static_cast<std::uint32_t>(count);
}

/// As above; with no `mask`, the call has a count, and `repeats` is that.
inline simd::Coverage cover(Core& core, const abi::Mask* mask, std::int32_t repeats,
                            std::uint32_t lanes) {
  if (mask != nullptr)
    return cover(core, *mask, checked_count(repeats, "number of repeats"), lanes);
  core.reset_mask();
  return simd::cover_count(checked_count(repeats), lanes);
}

/// Faults if the chip lacks the formula.
inline simd::Sweep sweep_of(const Core& core, abi::Formula formula) {
  const simd::Sweep sweep = core.loops().find_sweep(formula);
  if (sweep == nullptr) throw Fault{explain_unsupported(formula)};
  return sweep;
}

}  // namespace ascjit::runtime
