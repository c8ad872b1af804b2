#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "intrinsics/intrinsics.h"

namespace ascjit::runtime {

class Scheduler;

/// The threads that run a launch whose blocks may wait for each other. Each block is a fiber that
/// stays on the thread that started it. One thread is enough to finish.
class Crew {
 public:
  explicit Crew(Launch& launch);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Keeps a share of the blocks for each of `threads`, for as long as one takes to wake.
  void expect(unsigned threads);

  /// Is told the work that a thread has done so far: the time that sharing it could have saved.
  using Watcher = std::function<void(std::chrono::nanoseconds)>;

  /// Lends the calling thread until every block has started and its own have ended, and returns
  /// its work. Calls `watcher`, if given, between the blocks' turns.
  std::chrono::nanoseconds work(const Watcher& watcher = {});

 private:
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace ascjit::runtime
