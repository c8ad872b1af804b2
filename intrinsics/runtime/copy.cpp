// Copies between global and local memory.

#include <algorithm>
#include <cstring>
#include <utility>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/global.h"
#include "intrinsics/runtime/parcels.h"
#include "intrinsics/simd/rows.h"

namespace ascjit::runtime {
namespace {

using abi::Address;
using abi::block_bytes;

constexpr std::uint64_t whole_blocks(std::uint64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

/// From the first burst's start to the last one's end.
constexpr std::uint64_t span_of(std::uint32_t bursts, std::uint64_t bytes, std::uint64_t pitch) {
  return (bursts - 1) * pitch + bytes;
}

/// Repeats an element of `size` bytes, a power of two.
void fill(std::byte* to, std::size_t bytes, std::uint64_t element, std::size_t size) {
  for (std::size_t have = size; have < sizeof element; have *= 2) {
    element = (element & ((std::uint64_t{1} << 8 * have) - 1)) * (std::uint64_t{1} << 8 * have | 1);
  }
  const std::uint64_t pattern[] = {element, element, element, element,
                                   element, element, element, element};
  std::memcpy(to, pattern, bytes);
}

/// Fills a data block with the element at `from`, whose size is a power of two.
void fill_block(std::byte* to, const std::byte* from, std::size_t size) {
  const auto repeated = [&]<class Word>(Word element) {
    std::memcpy(&element, from, sizeof element);
    return element * (UINT64_MAX / static_cast<Word>(-1));
  };
  const std::uint64_t word = size == 4   ? repeated(std::uint32_t{})
                             : size == 2 ? repeated(std::uint16_t{})
                             : size == 1 ? repeated(std::uint8_t{})
                                         : repeated(std::uint64_t{});
  const std::uint64_t block[] = {word, word, word, word};
  std::memcpy(to, block, block_bytes);
}

/// Kernels copy millions of single elements and data blocks, so these sizes are handled inline.
[[gnu::always_inline]] inline void copy_burst(const Core& core, std::byte* to,
                                              const std::byte* from, std::size_t bytes,
                                              bool stream) {
  const auto both_ends = [&]<std::size_t size>() {
    std::memcpy(to, from, size);
    std::memcpy(to + bytes - size, from + bytes - size, size);
  };
  if (bytes >= simd::long_copy_bytes) return core.loops().rows->copy(to, from, bytes, stream);
  if (bytes > block_bytes || bytes < 4) return static_cast<void>(std::memcpy(to, from, bytes));
  if (bytes >= 16) return both_ends.operator()<16>();
  bytes >= 8 ? both_ends.operator()<8>() : both_ends.operator()<4>();
}

/// Whether a burst's padding is only whole copies of its first element.
bool pads_plainly(abi::Padding padding, std::uint32_t bytes) {
  const std::uint32_t element = abi::element_of(padding);
  return (abi::left_of(padding) | abi::right_of(padding)) == 0 && element - 1 < 8 &&
         ((element | bytes) & (element - 1)) == 0;
}

/// Copies a burst that pads_plainly(). The padding is written first, as one whole data block.
[[gnu::always_inline]] inline void copy_plainly(const Core& core, std::byte* to,
                                                const std::byte* from, std::uint32_t bytes,
                                                abi::Padding padding) {
  if (bytes % block_bytes != 0)
    fill_block(to + bytes - bytes % block_bytes, from, abi::element_of(padding));
  copy_burst(core, to, from, bytes, false);
}

/// Whether a copy is one burst between the unified buffer and the inside of a global one, and
/// has no observer.
[[gnu::always_inline]] inline bool is_simple(const Core& core, std::uint32_t done, Address local,
                                             std::uint32_t bytes, std::uint32_t bursts,
                                             const abi::Buffer& buffer, const void* global,
                                             Access access) {
  return bursts == 1 && done == 0 && bytes != 0 && local >> abi::memory_shift == 0 &&
         core.observer == nullptr && core.copies_with(local) &&
         is_inside(buffer, global, bytes, access);
}

[[gnu::cold, gnu::noinline]] void warn_of_empty_copy(const Core& core, std::uint64_t bytes) {
  core.warn(
      Warning::empty_copy,
      fmt::format("moves nothing: it is given {} bytes, and rounds that down to whole data blocks "
                  "of 32\n"
                  "use DataCopyPad, which takes any length",
                  bytes));
}

/// Whether a copy does nothing on this core. See calls.def for `gap`.
[[gnu::always_inline]] inline bool moves_nothing(const Core& core, Address local,
                                                 std::uint32_t bytes, std::uint32_t bursts,
                                                 std::uint64_t gap) {
  if (!core.copies_with(local)) return true;
  if (bursts != 0 && bytes == 0 && gap % block_bytes != 0) {
    warn_of_empty_copy(core, gap);
    return true;
  }
  return is_empty_copy(core, bursts == 0 || bytes == 0, "count, blockLen or blockCount");
}

/// Tells the observer that the two operands so far are the sides of a copy.
[[gnu::always_inline]] inline void observe_copy(const Core& core, abi::Call call,
                                                std::uint32_t bursts, Burst to, Burst from) {
  core.observer->operation.set_copy(bursts, to, from);
  core.observer->before_write(call);
}

/// When `done` is not 0, `pad_value` is already resolved: the first element may be overwritten.
[[gnu::noinline]] void copy_any_in(Core& core, std::uint32_t done, Address dst, const void* src,
                                   const abi::Buffer* buffer, std::uint32_t bytes,
                                   std::uint32_t bursts, std::uint64_t local_gap,
                                   std::uint64_t global_gap, abi::Padding padding,
                                   std::uint64_t pad_value) {
  if (moves_nothing(core, dst, bytes, bursts, local_gap)) return;
  const std::size_t element = std::min(abi::element_of(padding), 8U);
  const std::size_t left = abi::left_of(padding) * element;
  const std::size_t right = abi::right_of(padding) * element;
  if (left > block_bytes || right > block_bytes) {
    fail("pads with {} and {} bytes; each side may have 32 at most\npaddings count elements", left,
         right);
  }
  const std::uint64_t local_bytes = whole_blocks(left + bytes + right);
  const std::uint64_t local_pitch = local_bytes + local_gap;
  const std::uint64_t global_pitch = bytes + global_gap;
  std::byte* to = on_chip(core, {dst, span_of(bursts, local_bytes, local_pitch), Access::write});
  const auto* from = static_cast<const std::byte*>(src);
  const std::uint64_t span = span_of(bursts, bytes, global_pitch);
  const bool inside = check_global(core, *buffer, from, span, Access::read);
  if (core.observer != nullptr) [[unlikely]] {
    Operation& operation = core.observer->operation;
    operation.left_padding = left;
    operation.pad_value = left + right == 0        ? PadValue::unspecified
                          : abi::is_given(padding) ? PadValue::argument
                                                   : PadValue::pad_register;
    observe_copy(core, abi::Call::copy_in, bursts, {local_bytes, local_pitch},
                 {bytes, global_pitch});
  }

  core.next_tile = from + span;
  const bool repeats_first = left + right == 0 && done == 0;
  const bool plain = done == 0 && inside && pads_plainly(padding, bytes);
  if (plain && local_pitch == bytes && global_pitch == bytes)
    return copy_burst(core, to, from, span, false);
  if (left + right != 0 && !abi::is_given(padding)) pad_value = core.pad_value;
  for (; bursts != 0; --bursts, to += local_pitch, from += global_pitch) {
    if (plain) {
      copy_plainly(core, to, from, bytes, padding);
      continue;
    }
    if (inside) {
      copy_burst(core, to + left + done, from + done, bytes - done, false);
    } else {
      read_clipped(core, to + left + done, *buffer, from + done, bytes - done);
    }
    if (local_bytes == bytes) continue;
    if (repeats_first) {
      std::memcpy(&pad_value, to, sizeof pad_value);
      // A burst may end inside its first element, and old contents must not show.
      if (bytes < sizeof pad_value) pad_value &= (std::uint64_t{1} << 8 * bytes) - 1;
    }
    if (left != 0) fill(to, left, pad_value, element);
    fill(to + left + bytes, local_bytes - left - bytes, pad_value, element);
  }
}

[[gnu::noinline]] void copy_any_out(Core& core, std::uint32_t done, Address src, void* dst,
                                    const abi::Buffer* buffer, std::uint32_t bytes,
                                    std::uint32_t bursts, std::uint64_t local_gap,
                                    std::uint64_t global_gap) {
  if (moves_nothing(core, src, bytes, bursts, local_gap)) return;
  const std::uint64_t local_pitch = whole_blocks(bytes) + local_gap;
  const std::uint64_t global_pitch = bytes + global_gap;
  const std::byte* from = on_chip(core, {src, span_of(bursts, bytes, local_pitch), Access::read});
  auto* to = static_cast<std::byte*>(dst);
  const std::uint64_t span = span_of(bursts, bytes, global_pitch);
  const bool inside = check_global(core, *buffer, to, span, Access::write);
  if (core.observer != nullptr) [[unlikely]] {
    observe_copy(core, abi::Call::copy_out, bursts, {bytes, global_pitch}, {bytes, local_pitch});
  }

  std::uint64_t size = bytes - done;
  // Bursts with no gaps merge into one.
  if (inside && done == 0 && local_pitch == bytes && global_pitch == bytes)
    size *= std::exchange(bursts, 1);
  for (; bursts != 0; --bursts, from += local_pitch, to += global_pitch) {
    if (!inside) {
      write_clipped(core, *buffer, to + done, from + done, size);
    } else if (core.atomic == abi::Atomic::none) {
      copy_burst(core, to + done, from + done, size, buffer->stream != 0);
    } else {
      write_global(core, to + done, from + done, size);
    }
  }
}

}  // namespace

// Fast paths. Most copies are short and simple, and the general code would cost several times more.

void calls::copy_in(Core& core, std::uint32_t done, Address dst, const void* src,
                    const abi::Buffer* buffer, std::uint32_t bytes, std::uint32_t bursts,
                    std::uint64_t local_gap, std::uint64_t global_gap, abi::Padding padding,
                    std::uint64_t pad_value) {
  if (!is_simple(core, done, dst, bytes, bursts, *buffer, src, Access::read) ||
      !pads_plainly(padding, bytes)) {
    return copy_any_in(core, done, dst, src, buffer, bytes, bursts, local_gap, global_gap, padding,
                       pad_value);
  }
  const auto* from = static_cast<const std::byte*>(src);
  core.next_tile = from + bytes;
  copy_plainly(core, in_ub(core, {dst, whole_blocks(bytes), Access::write}), from, bytes, padding);
}

void calls::copy_out(Core& core, std::uint32_t done, Address src, void* dst,
                     const abi::Buffer* buffer, std::uint32_t bytes, std::uint32_t bursts,
                     std::uint64_t local_gap, std::uint64_t global_gap) {
  if (!is_simple(core, done, src, bytes, bursts, *buffer, dst, Access::write))
    return copy_any_out(core, done, src, dst, buffer, bytes, bursts, local_gap, global_gap);
  copy_through(core, dst, buffer, in_ub(core, {src, bytes, Access::read}), bytes);
}

void calls::copy_through(Core& core, void* dst, const abi::Buffer* buffer, const void* src,
                         std::uint64_t bytes) {
  auto* to = static_cast<std::byte*>(dst);
  const auto* from = static_cast<const std::byte*>(src);
  if (core.atomic != abi::Atomic::none) return write_global(core, to, from, bytes);
  copy_burst(core, to, from, bytes, buffer->stream != 0);
}

void calls::fill_global(Core& core, void* dst, const abi::Buffer* buffer, std::uint64_t count,
                        std::uint32_t size, std::uint64_t bits) {
  if (is_empty_copy(core, count == 0, "count")) return;
  if (count > INT64_MAX / size) {
    fail("is given an impossible count ({})", static_cast<std::int64_t>(count));
  }
  const std::uint64_t bytes = count * size;
  check_global(core, *buffer, dst, bytes, Access::write);
  // The device fills a local buffer first, and waits for its copies.
  set_flow(core, Flow::library);
  before_write(core, abi::Call::fill_global);
  std::byte tile[4096];
  for (std::size_t at = 0; at < std::min<std::uint64_t>(bytes, sizeof tile); at += block_bytes) {
    fill(tile + at, block_bytes, bits, size);
  }
  for (std::uint64_t at = 0; at < bytes; at += sizeof tile) {
    write_clipped(core, *buffer, static_cast<std::byte*>(dst) + at, tile,
                  std::min<std::uint64_t>(bytes - at, sizeof tile));
  }
}

void calls::copy_local(Core& core, Address dst, Address src, std::uint32_t bytes,
                       std::uint32_t bursts, std::uint64_t dst_gap, std::uint64_t src_gap) {
  if (moves_nothing(core, src, bytes, bursts, src_gap)) return;
  std::byte* to = on_chip(core, {dst, span_of(bursts, bytes, bytes + dst_gap), Access::write});
  // Within the unified buffer, the vector unit copies.
  const std::uint32_t alignment =
      memory_at(src | dst) == abi::Memory::ub ? core.alignment_for(8) : abi::block_bytes;
  const std::byte* from =
      on_chip(core, {src, span_of(bursts, bytes, bytes + src_gap), Access::read, alignment});
  if (core.observer != nullptr) [[unlikely]] {
    observe_copy(core, abi::Call::copy_local, bursts, {bytes, bytes + dst_gap},
                 {bytes, bytes + src_gap});
  }
  for (std::uint32_t i = 0; i < bursts; ++i, to += bytes + dst_gap, from += bytes + src_gap) {
    std::memmove(to, from, bytes);
  }
  post_to_partner(core, dst, bytes, {bursts, bytes + dst_gap});
}

void calls::stray_access(Core& core, const void* pointer, const abi::Buffer* buffer,
                         std::uint32_t bytes, bool write) {
  check_overrun(core, *buffer, pointer, bytes, write ? Access::write : Access::read);
}

void calls::set_atomic(Core& core, abi::Atomic mode, abi::Type type) {
  core.atomic = mode;
  core.atomic_type = type;
  if (core.observer != nullptr) core.observer->set_register(Register::atomic_mode);
}

void calls::set_pad_value(Core& core, std::uint64_t bits) {
  core.pad_value = bits;
  if (core.observer != nullptr) core.observer->set_register(Register::pad_value);
}

}  // namespace ascjit::runtime
