#pragma once

// What every kind of wait between blocks comes down to.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ascjit::runtime {

/// Opens for one more round each time that all of its members have arrived once more.
class Gate {
 public:
  Gate(std::uint32_t members, std::uint32_t waiters) : arrivals_(members), passes_(waiters) {}

  /// Returns whether that completed a round.
  bool arrive(std::uint32_t member) {
    if (arrivals_[member]++ == rounds_) ++ahead_;
    if (ahead_ < arrivals_.size()) return false;
    ++rounds_;
    ahead_ = std::ranges::count_if(arrivals_, [&](std::uint64_t n) { return n > rounds_; });
    return true;
  }

  std::uint64_t rounds() const { return rounds_; }
  std::uint64_t arrivals(std::uint32_t member) const { return arrivals_[member]; }
  /// The rounds that a waiter has used.
  std::uint64_t& passes(std::uint32_t waiter) { return passes_[waiter]; }

 private:
  std::vector<std::uint64_t> arrivals_;
  std::vector<std::uint64_t> passes_;
  std::uint64_t rounds_ = 0;
  std::size_t ahead_ = 0;  ///< Members that have arrived for the next round.
};

/// Tells a launch's gates apart.
struct GateName {
  enum class Kind : std::uint8_t {
    barrier,
    full_barrier,
    flag,
    pair_flag,
    partner_flag,
    event,
    group
  };

  Kind kind;
  std::uint64_t key;  ///< An address or a flag's number.
  std::uint32_t members;
  std::uint32_t waiters;

  auto operator<=>(const GateName&) const = default;
};

/// A block's wait for a round that it has not used yet.
struct Wait {
  std::array<const Gate*, 3> gates;  ///< The rounds of all that are not null serve.
  std::uint64_t* passes;
  /// What is awaited, for a deadlock's report. Each {} takes a number.
  std::string_view what;
  std::int64_t first = 0;
  std::int64_t second = 0;

  bool is_over() const {
    std::uint64_t rounds = 0;
    for (const Gate* gate : gates) rounds += gate != nullptr ? gate->rounds() : 0;
    return rounds > *passes;
  }
};

}  // namespace ascjit::runtime
