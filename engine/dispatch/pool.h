#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace ascjit::engine {

using Clock = std::chrono::steady_clock;

/// The CPUs that this process may use.
unsigned usable_cpus();

/// Threads that help callers with their work. A caller works too, and never waits for a helper to
/// become free. Helpers start when first wanted, and sleep when idle.
class Pool {
 public:
  /// How long an idle helper stays awake. Waking one costs several microseconds.
  static constexpr std::chrono::microseconds linger{100};

  class Work {
   public:
    /// Called on a helper's thread. Each helper has its own seat, from 1; the caller's is 0.
    virtual void help(unsigned seat) noexcept = 0;

   protected:
    ~Work() = default;
  };

  /// Lets helpers join some work while it lives. Its end waits for those that did.
  class Invitation {
   public:
    Invitation(Pool& pool, Work& work, unsigned helpers);
    Invitation(const Invitation&) = delete;
    Invitation& operator=(const Invitation&) = delete;
    ~Invitation();

   private:
    friend class Pool;
    Pool& pool_;
    Work& work_;
    unsigned wanted_;
    unsigned joined_ = 0;  // under the pool's mutex
    std::atomic<unsigned> left_{0};
  };

  /// `threads` counts the caller.
  explicit Pool(unsigned threads) : threads_(threads) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  unsigned threads() const { return threads_; }

 private:
  void start_helpers(unsigned count);
  void serve();

  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable invited_;
  std::vector<Invitation*> open_;
  std::vector<std::thread> helpers_;
  int caller_cpu_ = -1;  ///< Where the last invitation came from.
  bool stopping_ = false;
  /// These count invitations, and helpers that finished, for those that watch without the mutex.
  alignas(64) std::atomic<std::uint32_t> invitations_{0};
  alignas(64) std::atomic<std::uint32_t> departures_{0};
};

}  // namespace ascjit::engine
