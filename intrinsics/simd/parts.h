#pragma once

// The reductions of a repeat's data blocks or pairs, or of the whole repeat. Unfused ops and fused
// loops both use these.

#include <algorithm>
#include <limits>

#include "intrinsics/simd/fold.h"
#include "intrinsics/simd/repeat.h"

namespace ascjit::simd::ASCJIT_LEVEL {

/// How sums load, combine and store a register.
template <Type type>
struct PartSums {
  using Register = typename Sum<type>::Register;
  static constexpr Word<type> neutral = 0;

  static Register load(const std::byte* from) {
    if constexpr (type == Type::f16)
      return widen_half(read<Vec<std::uint16_t, lane_count<Register>>>(from));
    return read<Register>(from);
  }
  static Register combine(Register a, Register b) { return Sum<type>::add(a, b); }
  static auto to_words(Register x) {
    if constexpr (type == Type::f16) {
      return narrow_half(canonicalize_nan(x));
    } else {
      return as<Vec<std::uint32_t, lane_count<Register>>>(canonicalize_nan(x));
    }
  }
};

/// The same for extremes. Each element becomes an integer key, and the largest key wins.
template <Type type, bool largest>
struct Keys {
  using Key = std::make_signed_t<Word<type>>;
  static constexpr std::size_t width = register_bytes / sizeof(Key);
  using Register = Vec<Key, width>;
  using Words = Vec<Word<type>, width>;
  static constexpr Word<type> neutral = Extreme<type, largest>::neutral;
  static constexpr Key magnitude = std::numeric_limits<Key>::max();
  /// The number of NaNs of one sign. Subtracting it wraps the NaNs at the bottom around to the top.
  static constexpr Word<type> nans = type == Type::f16 ? 0x3FF : 0x7FFFFF;
  static constexpr auto first_nan = static_cast<Key>(magnitude - 2 * nans + 1);

  /// Orders floats as integers, and back.
  static Register fold_sign(Register x) { return x ^ ((x >> (8 * sizeof(Key) - 1)) & magnitude); }

  static Register load(const std::byte* from) {
    const auto ordered = as<Words>(fold_sign(read<Register>(from)));
    return as<Register>((largest ? ordered : ~ordered) - nans);
  }
  static Register combine(Register a, Register b) { return __builtin_elementwise_max(a, b); }
  static Words to_words(Register key) {
    const auto ordered = as<Register>(as<Words>(key) + nans);
    return as<Words>(key >= first_nan ? Register(magnitude)
                                      : fold_sign(largest ? ordered : ~ordered));
  }
};

/// The same for the maximum of results of Abs. Their bits are in order, with the NaNs on top.
template <Type type>
struct Magnitudes {
  using Key = typename Keys<type, true>::Key;
  using Register = typename Keys<type, true>::Register;
  static constexpr Word<type> neutral = Keys<type, true>::neutral;

  static Register load(const std::byte* from) { return read<Register>(from); }
  static Register combine(Register a, Register b) { return __builtin_elementwise_max(a, b); }
  static Register to_words(Register key) {
    constexpr Key infinity = neutral & Keys<type, true>::magnitude;
    return key > infinity ? Register(Keys<type, true>::magnitude) : key;
  }
};

/// Combines adjacent lanes of `a` followed by `b`.
template <class Rule, class V>
V combine_pairs(V a, V b) {
  constexpr std::size_t width = lane_count<V>;
  return Rule::combine(shuffle<width, [](std::size_t i) { return 2 * i; }>(a, b),
                       shuffle<width, [](std::size_t i) { return 2 * i + 1; }>(a, b));
}

/// The first `count` lanes hold the results of as many groups of `size` elements, each a tree over
/// adjacent pairs.
template <class Rule, std::size_t size, std::size_t count>
typename Rule::Register groups(const std::byte* from) {
  if constexpr (size == 1) {
    return Rule::load(from);
  } else if constexpr (count < lane_count<typename Rule::Register>) {
    const auto halves = groups<Rule, size / 2, 2 * count>(from);
    return combine_pairs<Rule>(halves, halves);
  } else {
    constexpr std::size_t half_bytes = size / 2 * count * sizeof(Rule::neutral);
    return combine_pairs<Rule>(groups<Rule, size / 2, count>(from),
                               groups<Rule, size / 2, count>(from + half_bytes));
  }
}

/// Writes the result of each part of a contiguous repeat. All of it is read first.
template <class Rule, abi::Part part>
void reduce_repeat(std::byte* to, const std::byte* from) {
  constexpr std::size_t element = sizeof(Rule::neutral);
  constexpr std::size_t lanes = abi::repeat_bytes / element;
  constexpr std::size_t size = abi::part_lanes(part, lanes);
  constexpr std::size_t results = lanes / size;
  constexpr std::size_t count = std::min(results, lane_count<typename Rule::Register>);
  Vec<std::remove_const_t<decltype(Rule::neutral)>, count> found[results / count];
  for (std::size_t i = 0; i < results / count; ++i) {
    const auto words = Rule::to_words(groups<Rule, size, count>(from + i * count * size * element));
    found[i] = convert<std::remove_const_t<decltype(Rule::neutral)>>(
        shuffle<count, [](std::size_t lane) { return lane; }>(words, words));
  }
  for (std::size_t i = 0; i < results / count; ++i) write(to + i * count * element, found[i]);
}

/// In each lane, the largest of a contiguous repeat's keys.
template <class Rule>
typename Rule::Register top_keys(const std::byte* from) {
  auto top = Rule::load(from);
  for (std::size_t i = register_bytes; i < abi::repeat_bytes; i += register_bytes) {
    top = Rule::combine(top, Rule::load(from + i));
  }
  return top;
}

template <class Rule>
typename Rule::Key top_key(const std::byte* from) {
  return __builtin_reduce_max(top_keys<Rule>(from));
}

/// As Extreme, for Magnitudes.
template <Type type>
class LargestMagnitude {
  using Rule = Magnitudes<type>;

 public:
  void fold(const void* repeat) {
    top_ = Rule::combine(top_, top_keys<Rule>(static_cast<const std::byte*>(repeat)));
  }
  std::uint32_t result() const { return __builtin_reduce_max(Rule::to_words(top_)); }

 private:
  typename Rule::Register top_ = 0;
};

}  // namespace ascjit::simd::ASCJIT_LEVEL
