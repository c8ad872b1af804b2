#include "engine/dispatch/pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "intrinsics/intrinsics.h"

namespace ascjit::engine {
namespace {

using runtime::relax;

/// Polls for a short while. Returns whether `ready` came true.
template <class Ready>
bool spin_until(Ready ready) {
  if (ready()) return true;
  constexpr std::chrono::microseconds selfish{10};
  const Clock::time_point start = Clock::now();
  for (Clock::duration spent{}; spent < Pool::linger; spent = Clock::now() - start) {
    // The thread that we wait for may need this CPU.
    spent < selfish ? relax() : std::this_thread::yield();
    if (ready()) return true;
  }
  return false;
}

/// A woken thread often lands on its waker's CPU, and the system takes milliseconds to part them.
void leave_cpu(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || sched_getcpu() != cpu || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/// The mutex is held for a few instructions, so sleeping on it would cost far more than waiting.
std::unique_lock<std::mutex> lock_soon(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
  return lock;
}

/// The host's asynchronous signals should reach its own threads.
void block_host_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
    sigdelset(&signals, own);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

unsigned usable_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

Pool::Invitation::Invitation(Pool& pool, Work& work, unsigned helpers)
    : pool_(pool), work_(work), wanted_(helpers) {
  {
    const auto lock = lock_soon(pool_.mutex_);
    pool_.start_helpers(helpers);
    pool_.open_.push_back(this);
    pool_.caller_cpu_ = sched_getcpu();
  }
  ++pool_.invitations_;
  for (unsigned i = 0; i < helpers; ++i) pool_.invited_.notify_one();
}

Pool::Invitation::~Invitation() {
  {
    const auto lock = lock_soon(pool_.mutex_);
    std::erase(pool_.open_, this);
  }
  const auto all_left = [&] { return left_ == joined_; };
  if (spin_until(all_left)) return;
  for (std::uint32_t seen = pool_.departures_; !all_left(); seen = pool_.departures_) {
    pool_.departures_.wait(seen);
  }
}

Pool::~Pool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  ++invitations_;
  invited_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Pool::start_helpers(unsigned count) {
  try {
    while (helpers_.size() < count) helpers_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller does the work
  }
}

void Pool::serve() {
  pthread_setname_np(pthread_self(), "ascjit");
  block_host_signals();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (open_.empty()) {
      const std::uint32_t seen = invitations_;
      const int caller_cpu = caller_cpu_;
      lock.unlock();
      leave_cpu(caller_cpu);
      const bool news = spin_until([&] { return invitations_ != seen; });
      lock = lock_soon(mutex_);
      if (!news && open_.empty() && !stopping_) invited_.wait(lock);
      continue;
    }
    Invitation& invitation = *open_.front();
    const unsigned seat = ++invitation.joined_;
    if (seat == invitation.wanted_) open_.erase(open_.begin());
    const int caller_cpu = caller_cpu_;
    lock.unlock();
    leave_cpu(caller_cpu);
    invitation.work_.help(seat);
    ++invitation.left_;  // the invitation may be gone after this
    ++departures_;
    departures_.notify_all();
    lock = lock_soon(mutex_);
  }
}

}  // namespace ascjit::engine
