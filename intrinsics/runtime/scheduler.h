#pragma once

// Takes turns among blocks that wait for each other.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "intrinsics/crew.h"
#include "intrinsics/runtime/fiber.h"
#include "intrinsics/runtime/gate.h"

namespace ascjit::runtime {

/// A block that has started and not ended. One that ends may hand its task to the next to start.
struct Task {
  enum class State : std::uint8_t {
    runnable,
    waiting,  ///< At a gate.
    idle,     ///< In a loop that only a change to global memory can end.
  };

  Scheduler& scheduler;
  std::uint32_t block;
  Fiber::Pointer fiber;
  State state = State::runnable;
  const Wait* wait = nullptr;  ///< While it is waiting.
  bool stop = false;           ///< Tells it to end where it has paused.
  /// It has had `idle_turns` in a row since the scheduler's count of progress was `idle_since`.
  std::uint64_t idle_since = 0;
  std::uint64_t idle_turns = 0;
};

/// As on the device, blocks start in order, and no more are under way than the chip has cores. A
/// thread starts another only when those that it has are paused. See Crew for the first two calls.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  explicit Scheduler(Launch& launch) : launch_(launch) {}

  void expect(unsigned threads);
  Clock::duration work(const Crew::Watcher& watcher);

  // For a running block. Those that pause throw Stopped if the block is to end.

  /// Needed for everything that touches a gate.
  Lock lock();
  Gate& gate(const GateName& name);
  void arrive(Gate& gate, std::uint32_t member);
  /// Returns when the wait is over, having used up a round.
  static void pass(Task& task, const Wait& wait, Lock& lock);
  static void poll(Task& task, bool idle);

 private:
  using Tasks = std::list<Task>;

  /// One thread's tasks, in the order of their turns.
  struct Rota {
    std::vector<Tasks::iterator> tasks;
    std::size_t next = 0;
    std::uint32_t series = 1;  ///< Blocks that its next new task may run.
  };

  bool has_unstarted() const;
  bool has_free_core() const { return tasks_.size() < launch_.job().cores; }
  std::optional<std::uint32_t> claim_block();
  void run_series(Task& task, std::uint32_t blocks);
  bool start_block(Rota& rota);
  /// Moves `next` to a task that can have a turn, which may be a new one.
  bool find_turn(Rota& rota);
  Clock::duration take_turn(Rota& rota, Lock& lock);
  bool is_stalled(const Task& task) const;
  /// Whether the last turn was one of many idle ones, and the thread has nothing better to do.
  bool polls_in_vain(const Rota& rota) const;
  void stop_if_stuck();
  void stop_all();
  void announce();
  void rest(Lock& lock, bool spin);

  Launch& launch_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::uint32_t> changes_{0};  ///< For threads that watch without the mutex.

  std::map<GateName, Gate> gates_;
  Tasks tasks_;
  std::atomic<std::uint32_t> started_{0};  ///< Running tasks advance it without the mutex.
  unsigned in_turn_ = 0;  ///< Tasks that are running. Only their own threads may look at them.
  unsigned joined_ = 0;
  unsigned expected_ = 0;
  Clock::time_point expected_until_;
  std::uint64_t progress_ = 0;  ///< Turns that may have changed something.
  std::optional<Clock::time_point> stalled_at_;
  std::optional<Clock::time_point> faulted_at_;
  bool stopping_ = false;
};

/// Who waits where, when nobody can go on. `tasks` is in block order.
Report describe_deadlock(const std::list<Task>& tasks, std::uint32_t started, const Job& job);

}  // namespace ascjit::runtime
