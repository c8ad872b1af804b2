#pragma once

// The part of the ABI through which blocks wait for each other, and show what they hold.

#include <ascjit_device/abi.h>

namespace ascjit::abi {

/// The memory that a kernel lends to a wait: global, and a scratch tensor.
struct Workspace {
  const void* global;
  const Buffer* buffer;
  Address local;
};

/// Blocks that arrive, and blocks that wait for them all.
struct Group {
  const void* workspace;
  uint32_t arrivers;
  uint32_t waiters;
};

/// What heads a tensor's dump, and how its elements nest.
struct Dump {
  uint32_t label;
  Type type;
  uint32_t count;
  const uint32_t* shape;
  uint32_t rank;
};

/// Why a kernel has a type, weakest first: an API needs those cores, or the source names the type
/// for all tiling keys, or for this one.
enum class Claim : uint8_t { implied, by_default, by_key };

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

// The frontend replaces these two. Without a claim, it infers a kernel's type from the calls that
// it reaches: see frontend/ir/sides.cpp for how their names tell their side.

void __ascjit_kernel_type(KernelType, Claim) noexcept;
[[gnu::const]] Side __ascjit_side() noexcept;

// A kernel that calls a function whose name starts with "meet" runs as fibers.

/// A barrier. With a workspace, `blocks` other than 0 says that only the first so many arrive. The
/// cube cores of a mixed kernel take no part.
void __ascjit_meet_all(Core*, Site, const Workspace*, int32_t blocks) noexcept;
/// A barrier of every core, of either kind.
void __ascjit_meet_both_sides(Core*, Site) noexcept;
void __ascjit_meet_set_flag(Core*, Site, uint32_t mode, int64_t flag) noexcept;
void __ascjit_meet_wait_flag(Core*, Site, int64_t flag) noexcept;
/// Sends an event of `block`, or waits for one and takes it.
void __ascjit_meet_event(Core*, Site, const Workspace*, int32_t block, int32_t event,
                         bool wait) noexcept;
void __ascjit_meet_group(Core*, Site, const Group*, uint32_t index, bool wait) noexcept;
/// Lets other blocks run. The frontend puts it into loops that may be waiting for them. `idle`
/// says that the loop will go round for ever unless someone else changes global memory.
void __ascjit_meet_poll(Core*, Site, bool idle) noexcept;

void __ascjit_dump_local(Core*, Site, const Dump*, Address) noexcept;
void __ascjit_dump_global(Core*, Site, const Dump*, const void*, const Buffer*) noexcept;
/// The host's steady clock, in the device's ticks.
int64_t __ascjit_ticks(Core*, Site) noexcept;

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace ascjit::abi
