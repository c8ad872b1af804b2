#include "intrinsics/runtime/local.h"

#include <algorithm>
#include <ranges>

#include "intrinsics/runtime/calls.h"

namespace ascjit::runtime {
void refuse(const Core& core, const LocalRange& range, bool ub_only) {
  const std::string_view verb = range.access == Access::write ? "writes" : "reads";
  const abi::Memory memory = memory_at(range.address);
  const std::uint32_t offset = offset_at(range.address);
  if (memory == abi::Memory::none) {
    fail("{} a local tensor that has no buffer\nget one from AllocTensor, DeQue or a TBuf", verb);
  }
  if (memory > abi::Memory::none) {
    fail("{} at address {}, outside local memory\nis a tensor's index negative?", verb,
         static_cast<std::int32_t>(range.address));
  }
  if (ub_only && memory != abi::Memory::ub) {
    fail("{} a tensor in {}, which the vector unit cannot reach\nuse VECIN, VECOUT or VECCALC",
         verb, name_of(memory));
  }
  Fault fault{.message = {}, .address = range.address};
  if (offset + range.bytes > core.capacity(memory)) {
    fault.message = fmt::format(
        "{} {} bytes at address {}, past the end of local memory: {} has {} bytes\n"
        "counts and indices are in elements, not in bytes",
        verb, range.bytes, offset, name_of(memory), core.capacity(memory));
    refuse_past_end(core, range.address, range.bytes, std::move(fault));
  }
  fault.message = fmt::format(
      "{} at local address {}, which is not {}-byte aligned\n"
      "it is {} bytes past a boundary; index a local tensor by whole data blocks",
      verb, offset, range.alignment, offset % range.alignment);
  constexpr abi::Feature unaligned = abi::Feature::unaligned_operands;
  if (ub_only && range.alignment == abi::block_bytes &&
      !core.launch().job().chip->architecture().has(unaligned)) {
    fault.message += "\nelementwise ops can do without that alignment: " + chips_with(unaligned);
  }
  throw std::move(fault);
}

void refuse_past_end(const Core& core, std::uint64_t address, std::uint64_t bytes, Fault fault) {
  for (const Overcommit& reserved : core.overcommits | std::views::reverse) {
    if (address >= reserved.end || address + bytes <= reserved.begin) continue;
    fault.notes.push_back(Note::after_api(
        reserved.site,
        fmt::format("reserves bytes {} to {}, more than {} has", offset_at(reserved.begin),
                    offset_at(reserved.end) - 1, name_of(memory_at(reserved.begin)))));
    const std::string larger = name_chips([&](const abi::Architecture& other) {
      return other.capacity(memory_at(reserved.begin)) >= offset_at(reserved.end);
    });
    if (!larger.empty()) fault.message += "\nthat takes a larger memory: " + larger;
    break;
  }
  throw std::move(fault);
}

void calls::lack(Core& core, abi::Feature feature, std::uint32_t /*cause*/) {
  throw Fault{explain_lack(feature, *core.launch().job().chip)};
}

void calls::overcommit(Core& core, abi::Memory memory, std::uint32_t used, std::uint64_t bytes) {
  const std::uint32_t capacity = core.capacity(memory);
  std::string message = fmt::format(
      "asks for {} bytes of local memory, but only {} of {} are left\n"
      "the length is in bytes, and a queue takes it once for each of its buffers",
      bytes, capacity - std::min(used, capacity), capacity);
  // Beyond this, an abi::Address would overflow into another memory.
  if (used + bytes >= std::uint64_t{1} << abi::memory_shift) throw Fault{std::move(message)};
  const abi::Address begin = static_cast<abi::Address>(memory) << abi::memory_shift | used;
  const Overcommit made{core.site, begin, static_cast<abi::Address>(begin + bytes)};
  // A loop may reset its TPipe and reserve the same again.
  std::erase_if(core.overcommits, [&](const Overcommit& old) {
    return old.site == made.site && old.begin == made.begin;
  });
  core.overcommits.push_back(made);
  core.warn(Warning::overcommit, message + "\nan access past the memory's end is a fault");
}

[[gnu::noinline]] void observe_operand(const Core& core, const Region* region, std::int64_t start,
                                       std::uint64_t bytes, Access access) {
  core.observer->add_operand(region, start, bytes, access);
}

std::byte* on_chip(const Core& core, const LocalRange& range) {
  const abi::Memory memory = memory_at(range.address);
  const std::uint32_t offset = offset_at(range.address);
  if (memory >= abi::Memory::none || offset + range.bytes > core.capacity(memory) ||
      (offset & (range.alignment - 1)) != 0) [[unlikely]] {
    refuse(core, range, false);
  }
  if (core.observer != nullptr) [[unlikely]]
    observe_operand(core, nullptr, range.address, range.bytes, range.access);
  return reinterpret_cast<std::byte*>(core.memory[static_cast<int>(memory)]) + offset;
}

simd::Coverage cover(Core& core, const abi::Mask& mask, std::uint32_t repeats,
                     std::uint32_t lanes) {
  const simd::LaneMask all = simd::first_lanes(lanes);
  if (mask.form == abi::MaskForm::all) return {repeats, lanes, all, all};
  if (core.observer != nullptr) [[unlikely]]
    core.observer->use_mask(mask, repeats, lanes);

  if (core.counter_mode != 0) {
    if (mask.form != abi::MaskForm::stored) {
      core.mask[0] = mask.low;
      core.mask[1] = 0;
    }
    if (core.mask[0] > INT32_MAX) {
      fail(
          "runs in counter mode, but the mask register holds no count\n"
          "call SetVectorMask after SetMaskCount");
    }
    return simd::cover_count(core.mask[0], lanes);
  }

  simd::LaneMask bits = simd::LaneMask{mask.high} << 64 | mask.low;
  if (mask.form == abi::MaskForm::stored) {
    bits = simd::LaneMask{core.mask[1]} << 64 | core.mask[0];
  } else if (mask.form == abi::MaskForm::first) {
    // The register holds at most one repeat's lanes, so a larger number means all.
    bits = simd::first_lanes(std::min<std::uint64_t>(mask.low, 128));
  }
  core.mask[0] = static_cast<std::uint64_t>(bits);
  core.mask[1] = static_cast<std::uint64_t>(bits >> 64);
  bits &= all;
  return {bits == 0 ? 0 : repeats, lanes, bits, bits};
}

}  // namespace ascjit::runtime
