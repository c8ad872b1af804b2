#include "intrinsics/runtime/core.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>

#include "intrinsics/runtime/observer.h"

namespace ascjit::runtime {
namespace {

thread_local Core* running = nullptr;

/// Several times the most that known kernels reserve past the end of a memory.
constexpr std::size_t local_guard_bytes = 1U << 20;
constexpr std::uint64_t half_one = 0x3C00;
constexpr std::uint32_t vector_memories = 1U << static_cast<int>(abi::Memory::ub);
constexpr std::uint32_t cube_memories = (1U << abi::memory_count) - 1 - vector_memories;

}  // namespace

void throw_fault(fmt::string_view message, fmt::format_args args) {
  throw Fault{fmt::vformat(message, args)};
}

Core::~Core() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_);
}

Core* Core::current() { return running; }

void Core::make_current() { running = this; }

void Core::clear_current() { running = nullptr; }

void Core::allocate(const abi::Architecture& architecture) {
  const auto& capacities = architecture.capacities;
  // Each memory ends at a page boundary. It is followed by a read-only page for loops that
  // over-read, and by a guard region for raw pointers, which nothing else checks.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto whole_pages = [&](std::size_t bytes) { return (bytes + page - 1) / page * page; };
  std::size_t total = 0;
  for (const std::uint32_t bytes : capacities) total += whole_pages(bytes) + local_guard_bytes;
  // Pages are zero, and cost nothing until a kernel touches them.
  void* mapping = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  std::array<std::uint8_t*, abi::memory_count> starts{};
  auto* next = static_cast<std::uint8_t*>(mapping);
  for (int i = 0; i < abi::memory_count; ++i) {
    const std::size_t bytes = whole_pages(capacities[i]);
    // A chip may lack a memory, and QEMU refuses a length of 0.
    if ((bytes != 0 && mprotect(next, bytes, PROT_READ | PROT_WRITE) != 0) ||
        mprotect(next + bytes, whole_pages(simd::overread_bytes), PROT_READ) != 0) {
      munmap(mapping, total);
      throw std::bad_alloc();
    }
    starts[i] = next + bytes - capacities[i];
    next += bytes + local_guard_bytes;
  }
  if (mapping_ != nullptr) munmap(mapping_, mapped_);
  mapping_ = mapping;
  mapped_ = total;
  architecture_ = &architecture;
  instructions_ = architecture.instructions;
  takes_unaligned_ = architecture.has(abi::Feature::unaligned_operands);
  capacities_ = std::to_array(capacities);
  std::ranges::copy(starts, memory);
}

void Core::attach(Launch& launch) {
  const Job& job = launch.job();
  if (architecture_ != &job.chip->architecture()) allocate(job.chip->architecture());
  launch_ = &launch;
  loops_ = &loops_for(job.isa);
  block_count = job.blocks / (partners_of(job.type) + 1);
}

void start_block(abi::Core& core, abi::KernelType type, std::uint32_t position) {
  const Place place(type, position);
  core.block_index = place.block;
  core.peer_index = place.peer;
  core.side = place.side;
  core.sub_block_index = place.sub_block;
  core.sub_block_count = place.sub_blocks;

  core.mask[0] = core.mask[1] = UINT64_MAX;
  core.counter_mode = 0;
  core.deq_scale = half_one;
  core.atomic = abi::Atomic::none;
  std::memset(core.used, 0, sizeof core.used);
  core.buffers = core.pool_buffers = 0;
  std::memset(core.events, 0, sizeof core.events);
  std::memset(core.merged, 0, sizeof core.merged);
}

void Core::run(std::uint32_t block) {
  const abi::KernelType type = launch_->job().type;
  start_block(*this, type, block);
  position = block;
  site = abi::here;
  foreign_memories_ = side == abi::Side::cube  ? vector_memories
                      : partners_of(type) != 0 ? cube_memories
                                               : 0;
  shapes.clear();
  overcommits.clear();
  matmuls.objects = 0;
  pad_value = 0;
  system_workspace = launch_->job().system_workspace;
  compare_mask = last_sum = last_extreme = 0;

  make_current();
  if (launch_->job().observer != nullptr) [[unlikely]] {
    run_observed();
  } else if (_setjmp(exit_) == 0) {
    launch_->job().entry(this, launch_->job().args);
  }
  running = nullptr;
}

void Core::run_observed() {
  try {
    Observer& own = launch_->job().observer->begin_block(*this);
    observer = &own;
    if (_setjmp(exit_) == 0) {
      launch_->job().entry(this, launch_->job().args);
      own.end_block(/*returned=*/true);
    } else {
      own.end_block(/*returned=*/false);
    }
  } catch (const std::bad_alloc&) {
    record_fault();
  }
  observer = nullptr;
}

void Core::warn(Warning kind, std::string message) const {
  if (observer != nullptr) observer->warn(kind, message);
  if (kind == Warning::padded_overrun) return;
  launch_->record_warning(kind, {site, position, std::move(message)});
}

void Core::print(std::string_view text) const {
  launch_->output().append(position, text);
  if (launch_->output().flush_if_due()) return;
  // This stops the later blocks. The caller gets the print callback's exception, not this fault.
  launch_->record_fault({site, position, {}});
  throw Stopped();
}

void Core::record_fault() const noexcept {
  Report report{site, position, {}};
  try {
    throw;
  } catch (const Stopped&) {
    return;
  } catch (Fault& fault) {
    try {
      if (observer != nullptr) observer->explain(fault);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the fault needs no notes
    }
    report.message = std::move(fault.message);
    report.notes = std::move(fault.notes);
  } catch (...) {
    report.message = "lacks memory";  // short enough to need no allocation
  }
  launch_->record_fault(std::move(report));
}

void Core::abandon() { _longjmp(exit_, 1); }

}  // namespace ascjit::runtime
