// Each of the API's waits between blocks, in terms of gates. The device keeps some of this state in
// the workspace that the kernel lends; here the workspace only tells gates apart.

#include <ascjit_device/abi_system.h>

#include "intrinsics/runtime/global.h"
#include "intrinsics/runtime/import.h"
#include "intrinsics/runtime/scheduler.h"

namespace ascjit::runtime {
namespace {

using Kind = GateName::Kind;

constexpr std::int64_t flag_count = 16;
constexpr std::uint64_t max_pending_sets = 16;

std::uint32_t index_of(const Core& core) { return static_cast<std::uint32_t>(core.block_index); }
std::uint32_t blocks_of(const Core& core) { return static_cast<std::uint32_t>(core.block_count); }
std::uint64_t key_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

/// Checks that the device would find `slots` of 32 bytes from slot `first` in global memory, and as
/// many in local memory. Returns their key.
std::uint64_t check_slots(const Core& core, const abi::Workspace& workspace, std::uint64_t first,
                          std::uint64_t slots) {
  const std::uint64_t bytes = slots * abi::block_bytes;
  const std::byte* start =
      static_cast<const std::byte*>(workspace.global) + first * abi::block_bytes;
  if (!is_inside(*workspace.buffer, start, bytes, Access::write)) {
    judge_stray(core, *workspace.buffer, start, bytes, Access::write);
  }
  in_ub(core, {workspace.local, bytes, Access::write});
  return key_of(start);
}

void meet_all(Core& core, const abi::Workspace* workspace, std::int32_t used) {
  if (used < 0 || used > core.block_count) {
    fail("is told that {} cores take part, but the launch has {} blocks", used, core.block_count);
  }
  const std::uint32_t members = used != 0 ? used : blocks_of(core);
  const std::uint64_t key = workspace != nullptr ? check_slots(core, *workspace, 0, members) : 0;
  Scheduler& scheduler = core.task->scheduler;
  Scheduler::Lock lock = scheduler.lock();
  Gate& gate = scheduler.gate({Kind::barrier, key, members, blocks_of(core)});
  if (index_of(core) < members) scheduler.arrive(gate, index_of(core));
  Scheduler::pass(*core.task,
                  {&gate, nullptr, &gate.passes(index_of(core)), "all {} blocks", members}, lock);
}

/// A flag is raised when all blocks have set it in mode 0, or both of an AI Core's in mode 1.
struct Flag {
  Flag(const Core& core, std::int64_t number)
      : all(core.task->scheduler.gate(
            {Kind::flag, checked(number), blocks_of(core), blocks_of(core)})),
        pair(core.task->scheduler.gate(
            {Kind::pair_flag, checked(number) + flag_count * (index_of(core) / 2),
             std::min(2U, blocks_of(core) - (index_of(core) & ~1U)), 0})),
        waits(all.passes(index_of(core))) {}

  static std::uint64_t checked(std::int64_t number) {
    if (number < 0 || number >= flag_count) {
      fail("is given flag {}; the range is 0 to {}", number, flag_count - 1);
    }
    return number;
  }

  Gate& all;
  Gate& pair;
  std::uint64_t& waits;
};

void meet_set_flag(Core& core, std::uint32_t mode, std::int64_t number) {
  if (mode > 1) {
    fail("is given mode {}, which is not supported\nvector cores alone have modes 0 and 1", mode);
  }
  Scheduler& scheduler = core.task->scheduler;
  const Scheduler::Lock lock = scheduler.lock();
  const Flag flag(core, number);
  const std::uint32_t block = index_of(core);
  if (flag.all.arrivals(block) + flag.pair.arrivals(block % 2) >= flag.waits + max_pending_sets) {
    fail("sets flag {} again after {} sets that no wait has taken, which is all that it can count",
         number, max_pending_sets);
  }
  scheduler.arrive(mode == 0 ? flag.all : flag.pair, mode == 0 ? block : block % 2);
}

void meet_wait_flag(Core& core, std::int64_t number) {
  Scheduler::Lock lock = core.task->scheduler.lock();
  const Flag flag(core, number);
  Scheduler::pass(*core.task, {&flag.all, &flag.pair, &flag.waits, "flag {}", number}, lock);
}

void meet_event(Core& core, const abi::Workspace* workspace, std::int32_t block, std::int32_t event,
                bool wait) {
  if (block < 0 || block >= core.block_count) {
    fail("is given block {}, but the launch has {} blocks", block, core.block_count);
  }
  const std::uint64_t slot = core.block_count * checked_count(event, "event id") + block;
  const std::uint64_t key = check_slots(core, *workspace, slot, 1);
  Scheduler& scheduler = core.task->scheduler;
  Scheduler::Lock lock = scheduler.lock();
  Gate& gate = scheduler.gate({Kind::event, key, 1, 1});
  if (wait) {
    Scheduler::pass(*core.task,
                    {&gate, nullptr, &gate.passes(0), "event {} of block {}", event, block}, lock);
  } else {
    scheduler.arrive(gate, 0);
  }
}

void meet_group(Core& core, const abi::Group* group, std::uint32_t index, bool wait) {
  if (std::max(group->arrivers, group->waiters) > core.block_count) {
    fail("is used on a barrier where {} blocks arrive and {} wait, but the launch has {}",
         group->arrivers, group->waiters, core.block_count);
  }
  if (const std::uint32_t size = wait ? group->waiters : group->arrivers; index >= size) {
    fail("is given index {}, but its group has {} blocks", index, size);
  }
  Scheduler& scheduler = core.task->scheduler;
  Scheduler::Lock lock = scheduler.lock();
  Gate& gate =
      scheduler.gate({Kind::group, key_of(group->workspace), group->arrivers, group->waiters});
  if (!wait) {
    scheduler.arrive(gate, index);
  } else if (group->arrivers != 0) {
    Scheduler::pass(*core.task,
                    {&gate, nullptr, &gate.passes(index), "a group of {}", group->arrivers}, lock);
  }
}

void meet_poll(Core& core, bool idle) { Scheduler::poll(*core.task, idle); }

}  // namespace

std::vector<Import> crosscore_imports() {
  return {ASCJIT_IMPORT(meet_all),   ASCJIT_IMPORT(meet_set_flag), ASCJIT_IMPORT(meet_wait_flag),
          ASCJIT_IMPORT(meet_event), ASCJIT_IMPORT(meet_group),    ASCJIT_IMPORT(meet_poll)};
}

}  // namespace ascjit::runtime
