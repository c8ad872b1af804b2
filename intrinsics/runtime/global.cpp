#include "intrinsics/runtime/global.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>
#include <iterator>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace ascjit::runtime {
namespace {

constexpr std::uint64_t null_page = 4096;

constexpr Region null_region{{0, 0, 0, 0}, {}};
constexpr Region endless_region{{null_page, INT64_MAX, INT64_MAX, 0}, {}};

/// Copies the intersection of two ranges: `bytes` at `offset`, and `size` bytes of data at `start`.
void copy_overlap(std::byte* to, std::int64_t offset, std::int64_t bytes, const std::byte* data,
                  std::int64_t start, std::int64_t size) {
  const std::int64_t first = std::max(offset, start);
  if (first - start >= size || first - offset >= bytes) return;
  std::memcpy(to + (first - offset), data + (first - start),
              std::min(bytes - (first - offset), size - (first - start)));
}

/// A lock that is held for a page of arithmetic at most. A mutex would cost more than a short copy.
class alignas(64) Stripe {
 public:
  void lock() {
    constexpr int patience = 1000;
    for (int spins = 0; is_held_.exchange(true, std::memory_order_acquire);) {
      // The holder may need this CPU.
      while (is_held_.load(std::memory_order_relaxed)) {
        spins < patience ? (++spins, relax())
                         : std::this_thread::sleep_for(std::chrono::microseconds(1));
      }
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};
std::array<Stripe, 64> stripes;

/// A forked child lacks the threads that held these locks.
[[gnu::constructor]] void free_locks_in_children() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&stripes); });
}

void note_overrun(const Region& region, std::uint64_t end) {
  const std::atomic_ref furthest(region.overrun_end);
  std::uint64_t seen = furthest.load(std::memory_order_relaxed);
  while (seen < end && !furthest.compare_exchange_weak(seen, end, std::memory_order_relaxed)) {
  }
}

/// Takes a lock for each page, so that the loop can be vectorised.
void write_atomically(const Core& core, std::byte* to, const std::byte* from, std::uint64_t bytes) {
  constexpr std::uint64_t page = 4096;
  const std::uint64_t size = abi::bits_of(core.atomic_type) / 8;
  const int shift = std::countr_zero(size);
  while (bytes >= size) {
    const auto address = reinterpret_cast<std::uint64_t>(to);
    const std::uint64_t count = std::min(bytes, page - address % page + size - 1) >> shift;
    const std::scoped_lock lock(stripes[address / page % std::size(stripes)]);
    core.loops().combine(core.atomic, core.atomic_type, to, from, count);
    to += count * size;
    from += count * size;
    bytes -= count * size;
  }
}

}  // namespace

const Region* find_region(std::span<const Region> regions, const void* pointer) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  if (address < null_page) return nullptr;
  // Arguments may overlap: prefer one that starts here, then one that may be written, then the one
  // that reaches furthest.
  const auto rank = [&](const Region& region) {
    return std::tuple(region.begin == address, address - region.begin < region.writable,
                      region.begin + region.readable);
  };
  const Region* best = nullptr;
  for (const Region& region : regions) {
    if (address - region.begin > region.readable) continue;
    if (best == nullptr || rank(region) > rank(*best)) best = &region;
  }
  return best;
}

const Region& find_region(const Core& core, const void* pointer) {
  if (const Region* found = find_region(core.launch().job().regions, pointer)) return *found;
  return reinterpret_cast<std::uint64_t>(pointer) < null_page ? null_region : endless_region;
}

void check_overrun(const Core& core, const abi::Buffer& buffer, const void* pointer,
                   std::uint64_t bytes, Access access) {
  const auto& region = static_cast<const Region&>(buffer);
  const bool write = access == Access::write;
  const std::string_view verb = write ? "writes" : "reads";
  if (&region == &null_region) {
    fail(
        "{} through a null pointer\nthe tensor has had no SetGlobalBuffer, or its argument is null",
        verb);
  }
  if (&region == &endless_region) fail("{} at an address that is not in global memory", verb);
  if (write && region.writable < region.readable) {
    fail("writes to argument '{}', which is read-only\nit was passed as const, or compiled in",
         region.name);
  }
  const std::int64_t offset = offset_in(region, pointer);
  if (offset >= 0) note_overrun(region, offset + bytes);
  const bool forgiven =
      offset >= 0 && offset + bytes <= region.readable + core.launch().job().padding;
  if (forgiven && core.observer == nullptr) return;

  std::string message =
      fmt::format("{} {} bytes at offset {} of argument '{}', which has {} bytes\n", verb, bytes,
                  offset, region.name, region.readable);
  if (forgiven) {
    message +=
        "the device's allocations are padded, which forgives this; a view into a larger "
        "tensor is not. DataCopyPad copies an exact length";
  } else if (write) {
    fail("{}check the buffer's size, the number of blocks and the last tile", message);
  } else {
    message += "what lies outside reads as zeros here; the device may fault";
  }
  core.warn(forgiven ? Warning::padded_overrun : Warning::overrun, std::move(message));
}

void read_clipped(const Core& core, std::byte* to, const abi::Buffer& buffer, const void* from,
                  std::uint64_t bytes) {
  std::memset(to, 0, bytes);
  const std::int64_t offset = offset_in(buffer, from);
  const auto size = static_cast<std::int64_t>(buffer.readable);
  const auto count = static_cast<std::int64_t>(bytes);
  copy_overlap(to, offset, count, static_cast<const std::byte*>(from) - offset, 0, size);
  if (offset <= size - count) return;
  Paddings& all = core.launch().paddings();
  const std::scoped_lock lock(all.mutex);
  if (const auto found = all.written.find(&buffer); found != all.written.end()) {
    copy_overlap(to, offset, count, found->second.data(), size, std::ssize(found->second));
  }
}

void write_clipped(const Core& core, const abi::Buffer& buffer, std::byte* to,
                   const std::byte* from, std::uint64_t bytes) {
  const auto offset = static_cast<std::uint64_t>(offset_in(buffer, to));
  const std::uint64_t forgiven_bytes = core.launch().job().padding;
  const std::uint64_t inside = offset < buffer.writable ? buffer.writable - offset : 0;
  bytes = std::min(bytes, std::max(offset, buffer.writable + forgiven_bytes) - offset);
  if (bytes <= inside) return write_global(core, to, from, bytes);

  // An atomic element may straddle the end, so its two parts are joined for the write.
  constexpr std::uint64_t widest_element = 4;
  const std::uint64_t shared = inside % widest_element;
  const std::uint64_t before = inside - shared;
  write_global(core, to, from, before);
  Paddings& all = core.launch().paddings();
  const std::scoped_lock lock(all.mutex);
  std::vector<std::byte>& kept = all.written[&buffer];
  kept.resize(forgiven_bytes);
  std::byte* const padding = kept.data() + (offset + inside - buffer.writable);
  std::vector<std::byte> joined(to + before, to + inside);
  joined.insert(joined.end(), padding, padding + (bytes - inside));
  write_global(core, joined.data(), from + before, bytes - before);
  std::memcpy(to + before, joined.data(), shared);
  std::memcpy(padding, joined.data() + shared, bytes - inside);
}

void write_global(const Core& core, std::byte* to, const std::byte* from, std::uint64_t bytes) {
  if (core.atomic == abi::Atomic::none) {
    std::memcpy(to, from, bytes);
  } else {
    write_atomically(core, to, from, bytes);
  }
}

}  // namespace ascjit::runtime
