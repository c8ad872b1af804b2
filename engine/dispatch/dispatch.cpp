#include "engine/dispatch/dispatch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "intrinsics/fiber_scheduler.h"

namespace ascjit::engine {
namespace {

using namespace std::chrono_literals;
using Nanoseconds = std::chrono::duration<float, std::nano>;

/// The least work that may be worth sharing with a helper that is awake, and worth waking one for.
constexpr Nanoseconds worth_sharing = 2us;
constexpr Nanoseconds worth_waking = 20us;
/// With less work, sharing can be slower even if the helpers are awake; see Sharing.
constexpr Nanoseconds beyond_doubt = 50us;
/// With at least this much work, or an unknown amount, the caller flushes printed text while it
/// waits.
constexpr Nanoseconds worth_polling = 100ms;

/// Work stealing over the blocks from `first` on. Each seat (thread slot) has a contiguous range,
/// so a thread gets the same blocks on each launch and finds their data in its cache. Then it
/// steals from the others.
class BlockRanges final : public Pool::Work, public runtime::BlockTracker {
 public:
  BlockRanges(runtime::Launch& launch, std::uint32_t first, unsigned seats)
      : launch_(launch),
        many_(seats > few_.size() ? seats : 0),
        ranges_(many_.empty() ? few_.data() : many_.data(), seats) {
    const std::uint32_t count = launch.job().blocks - first;
    for (unsigned seat = 0; seat < seats; ++seat) {
      ranges_[seat].next.store(first + count * seat / seats, std::memory_order_relaxed);
      ranges_[seat].end = first + count * (seat + 1) / seats;
    }
    launch.output().set_tracker(this);
  }
  BlockRanges(const BlockRanges&) = delete;
  BlockRanges& operator=(const BlockRanges&) = delete;
  ~BlockRanges() { launch_.output().set_tracker(nullptr); }

  std::uint32_t first_unfinished() override {
    std::uint32_t first = launch_.job().blocks;
    // In this order, as a seat publishes a block before it claims it.
    for (const Range& range : ranges_) {
      if (const std::uint32_t next = range.next; next < range.end) first = std::min(first, next);
    }
    for (const Range& range : ranges_) first = std::min(first, range.running.load());
    return first;
  }

  /// Returns how many blocks it ran.
  std::uint32_t work(runtime::Worker& worker, unsigned seat) {
    std::atomic<std::uint32_t>& running = ranges_[seat].running;
    std::uint32_t ran = 0;
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      Range& range = ranges_[(seat + i) % ranges_.size()];
      for (;;) {
        const std::uint32_t next = range.next.load(std::memory_order_relaxed);
        if (next >= range.end) break;
        running.store(next, std::memory_order_release);
        const std::uint32_t block = range.next.fetch_add(1, std::memory_order_release);
        if (block >= range.end) break;
        running.store(block, std::memory_order_release);
        worker.run(block);
        ++ran;
      }
    }
    running.store(UINT32_MAX, std::memory_order_release);
    return ran;
  }

  void help(unsigned seat) noexcept override {
    try {
      runtime::Worker worker(launch_);
      work(worker, seat);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): others take its blocks
    }
  }

 private:
  struct alignas(64) Range {
    std::atomic<std::uint32_t> next;
    std::uint32_t end;
    std::atomic<std::uint32_t> running{UINT32_MAX};  ///< This seat's block, or a lower one.
  };

  runtime::Launch& launch_;
  /// Inline storage for a few threads, which saves an allocation and a cache miss.
  std::array<Range, 8> few_;
  std::vector<Range> many_;
  std::span<Range> ranges_;
};

/// Lets the pool's threads run fibers, and adds up their time in blocks.
class FiberWork final : public Pool::Work {
 public:
  explicit FiberWork(runtime::FiberScheduler& scheduler) : scheduler_(scheduler) {}

  void help(unsigned /*seat*/) noexcept override {
    try {
      busy_ += scheduler_.work().count();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): others take its blocks
    }
  }

  std::chrono::nanoseconds busy() const { return std::chrono::nanoseconds(busy_.load()); }

 private:
  runtime::FiberScheduler& scheduler_;
  std::atomic<std::int64_t> busy_{0};
};

/// A measure of a launch's size, to which its time should be proportional.
float units_of(const runtime::Job& job) {
  constexpr std::uint64_t bytes_worth_a_block = 1024;
  std::uint64_t units = job.blocks * bytes_worth_a_block;
  for (const runtime::Region& region : job.regions) units += region.readable;
  return static_cast<float>(units);
}

/// Waits for the other threads' blocks, and flushes what they print meanwhile.
void wait_and_flush(runtime::Launch& launch, runtime::BlockTracker& tracker) {
  while (tracker.first_unfinished() < launch.job().blocks && launch.output().flush_if_due()) {
    std::this_thread::sleep_for(Pool::linger);
  }
}

void dispatch_on_host(runtime::Launch& launch, const ParallelFor& loop, unsigned seats) {
  BlockRanges ranges(launch, 0, seats);
  if (seats > 1) loop(seats, [&](unsigned seat) { ranges.help(seat % seats); });
  // Runs any blocks that are left, if a task ran out of memory.
  runtime::Worker worker(launch);
  ranges.work(worker, 0);
}

}  // namespace

void run_serially(runtime::Launch& launch, bool waits) {
  if (waits) {
    runtime::FiberScheduler(launch).work();
    return;
  }
  runtime::Worker worker(launch);
  const std::uint32_t blocks = launch.job().blocks;
  for (std::uint32_t block = 0; block < blocks; ++block) worker.run(block);
}

void dispatch(runtime::Launch& launch, Pool& pool, History& history) {
  const std::uint32_t blocks = launch.job().blocks;
  if (pool.host_loop()) {
    return dispatch_on_host(launch, pool.host_loop(), std::min(pool.threads(), blocks));
  }
  if (pool.threads() == 1 || blocks == 1) return run_serially(launch, /*waits=*/false);
  runtime::Worker worker(launch);
  std::uint32_t ran = 0;

  constexpr auto relaxed = std::memory_order_relaxed;
  const Clock::time_point start = Clock::now();
  // Launches in quick succession keep the helpers awake.
  const bool busy = start - history.ended.load(relaxed) < Pool::linger;
  const float units = units_of(launch.job());
  const Nanoseconds expected(history.nanoseconds_per_unit.load(relaxed) * units);
  const bool is_in_doubt = busy && expected >= worth_sharing && expected < beyond_doubt;
  const bool starts_alone = is_in_doubt ? !history.sharing.should_share() : expected < worth_waking;
  if (starts_alone) {
    // The launch should be short, but a scalar argument can change that, so check the clock
    // periodically.
    const Nanoseconds patience = is_in_doubt ? beyond_doubt : worth_waking;
    do {
      worker.run(ran++);
    } while (ran < blocks && (!std::has_single_bit(ran) || Clock::now() - start < patience));
  }

  Clock::time_point end;
  bool had_help = false;
  if (ran < blocks) {
    const unsigned seats = std::min(pool.threads(), blocks - ran);
    BlockRanges ranges(launch, ran, seats);
    std::optional<Pool::Invitation> invitation;
    if (seats > 1) invitation.emplace(pool, ranges, seats - 1);
    const Clock::time_point invited = Clock::now();
    const std::uint32_t own = ranges.work(worker, 0);
    end = Clock::now();
    if (expected >= worth_polling) wait_and_flush(launch, ranges);
    // The cost of inviting is left out, or a small launch would never look small again.
    const Nanoseconds each =
        ran != 0 ? (end - start) / (ran + own) : (end - invited) / std::max(own, 1U);
    history.nanoseconds_per_unit.store(each.count() * static_cast<float>(blocks) / units, relaxed);
    had_help = ran + own < blocks;
  } else {
    end = Clock::now();
    history.nanoseconds_per_unit.store(Nanoseconds(end - start).count() / units, relaxed);
  }
  // A helper that is still waking up says nothing about the cost of sharing.
  if (is_in_doubt && (starts_alone || had_help)) {
    if (had_help) end = Clock::now();
    history.sharing.record(!starts_alone, Nanoseconds(end - start).count() / units);
  }
  history.ended.store(end, relaxed);
}

void dispatch_fibers(runtime::Launch& launch, Pool& pool, History& history) {
  const unsigned seats = std::min({pool.threads(), launch.job().blocks, launch.job().cores});
  if (seats == 1) return run_serially(launch, /*waits=*/true);
  runtime::FiberScheduler scheduler(launch);
  FiberWork helpers(scheduler);
  if (pool.host_loop()) {
    scheduler.expect(seats);
    pool.host_loop()(seats, [&](unsigned seat) { helpers.help(seat); });
    scheduler.work();
    return;
  }

  constexpr auto relaxed = std::memory_order_relaxed;
  const float units = units_of(launch.job());
  std::optional<Pool::Invitation> invitation;
  bool invited = false;
  const auto invite = [&] {
    invited = true;
    scheduler.expect(seats);
    try {
      invitation.emplace(pool, helpers, seats - 1);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the caller does the work
    }
  };
  const Nanoseconds expected(history.nanoseconds_per_unit.load(relaxed) * units);
  // A fiber stays on its thread, so helpers must be asked before the caller has started them all.
  if (expected >= worth_waking) invite();
  const std::chrono::nanoseconds own = scheduler.work([&](std::chrono::nanoseconds so_far) {
    if (!invited && so_far >= worth_waking) invite();
  });
  if (expected >= worth_polling) wait_and_flush(launch, scheduler.tracker());
  invitation.reset();
  history.nanoseconds_per_unit.store(Nanoseconds(own + helpers.busy()).count() / units, relaxed);
}

}  // namespace ascjit::engine
