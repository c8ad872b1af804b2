#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace ascjit::engine {

/// Decides by measurement whether to share a kernel's short launches with helpers. The cost of
/// sharing depends on the distance between the CPUs, which can change at any time in a virtual
/// machine. Races only delay a decision.
class Sharing {
 public:
  /// Both ways are measured again after this many launches.
  static constexpr std::uint32_t period = 1024;

  bool should_share() const {
    constexpr std::uint32_t turn = 12;
    const std::uint32_t position = launches_.load(relaxed);
    if (position < 2 * turn) return position < turn;
    return times_[1].load(relaxed) < times_[0].load(relaxed);
  }

  /// `time` is above 0, in any unit. Only recorded launches count, so the shared turn lasts until
  /// the helpers have woken up.
  void record(bool shared, float time) {
    launches_.store((launches_.load(relaxed) + 1) % period, relaxed);
    std::atomic<float>& mean = times_[shared ? 1 : 0];
    const float old = mean.load(relaxed);
    // A moving mean, which one interrupted launch cannot move far.
    mean.store(old == 0 ? time : old + (std::min(time, 1.5F * old) - old) / 4, relaxed);
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::atomic<std::uint32_t> launches_{0};
  std::array<std::atomic<float>, 2> times_{};  ///< Alone, and shared; 0 if unknown.
};

}  // namespace ascjit::engine
