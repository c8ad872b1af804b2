#pragma once

#include <atomic>

#include "engine/dispatch/pool.h"
#include "engine/dispatch/sharing.h"
#include "intrinsics/intrinsics.h"

namespace ascjit::engine {

/// The cost of a kernel's last launch, to predict whether its next is worth sharing. Races are
/// harmless.
struct History {
  std::atomic<float> nanoseconds_per_unit{1e9F};  ///< On one thread. Unknown counts as long.
  std::atomic<Clock::time_point> ended{};
  Sharing sharing;
};

/// Runs every block of a launch on the calling thread. `waits`: they may wait for each other.
void run_serially(runtime::Launch& launch, bool waits);

/// Runs every block of a launch, on the calling thread and on as many of the pool's as will help.
void dispatch(runtime::Launch& launch, Pool& pool, History& history);

/// The same, for a kernel whose blocks may wait for each other.
void dispatch_fibers(runtime::Launch& launch, Pool& pool, History& history);

}  // namespace ascjit::engine
