// Sorting, merging and splitting records. T is the unsigned type that holds a score's bits.

#include "intrinsics/simd/permute.h"
#include "intrinsics/simd/vec.h"

namespace ascjit::simd::ASCJIT_LEVEL {
namespace {

using abi::group_records;
using abi::record_bytes;
using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint16_t;
using std::uint32_t;

/// Integers that are ordered as the scores are. The zeros are equal, and NaNs are equal and
/// highest.
template <class T, class Ints>
Ints key_of(Ints bits) {
  constexpr int32_t magnitude_bits = sizeof(T) == 2 ? 0x7FFF : 0x7FFF'FFFF;
  constexpr int32_t infinity = sizeof(T) == 2 ? 0x7C00 : 0x7F80'0000;
  const Ints magnitude = bits & magnitude_bits;
  const Ints number = bits == magnitude ? magnitude : -magnitude;
  return magnitude > infinity ? static_cast<Ints>(infinity + 1) : number;
}

/// A record's place is the number of records that come before it, so no step depends on the data.
template <class T>
void sort_group(std::byte* dst, const std::byte* scores, const std::byte* indices) {
  using Ints = Vec<int32_t, group_records>;
  const Ints bits = convert<int32_t>(read<Vec<T, group_records>>(scores));
  const Ints keys = key_of<T>(bits);
  constexpr auto interleaved = [](size_t i) { return i / 2 + i % 2 * group_records; };
  std::uint64_t records[group_records];
  write(records, shuffle<2 * group_records, interleaved>(bits, read<Ints>(indices)));

  Ints lanes;
  for (size_t i = 0; i < group_records; ++i) lanes[i] = static_cast<int32_t>(i);
  int32_t others[group_records];
  write(others, keys);
  Ints ranks = 0;
  // A true comparison is -1. An earlier record also comes first when the keys are equal.
  for (int32_t i = 0; i < int32_t{group_records}; ++i) ranks -= others[i] > keys + (lanes > i);

  int32_t places[group_records];
  write(places, ranks);
  for (size_t i = 0; i < group_records; ++i) write(dst + places[i] * record_bytes, records[i]);
}

void sort_groups(uint32_t size, std::byte* dst, const std::byte* scores, const std::byte* indices,
                 uint32_t groups) {
  const auto sort = size == 2 ? sort_group<uint16_t> : sort_group<uint32_t>;
  for (size_t first = 0; first < size_t{groups} * group_records; first += group_records) {
    sort(dst + first * record_bytes, scores + first * size, indices + first * sizeof(uint32_t));
  }
}

/// Scalar, as each step depends on the last and a merge may have to stop after any record.
template <class T>
uint32_t merge_as(std::byte* dst, Lists& lists, bool until_one_ends) {
  // The low bits of a head say which list it is from, and favour the earlier ones.
  const auto head_of = [&](size_t i) -> int64_t {
    if (lists[i].length == 0) return INT64_MIN;
    const int64_t key = key_of<T>(static_cast<int32_t>(read<T>(lists[i].data)));
    return key * 4 + static_cast<int64_t>(3 - i);
  };
  const auto higher = [](int64_t a, int64_t b) { return a > b ? a : b; };
  int64_t heads[] = {head_of(0), head_of(1), head_of(2), head_of(3)};
  for (uint32_t taken = 0;; dst += record_bytes) {
    const int64_t best = higher(higher(heads[0], heads[1]), higher(heads[2], heads[3]));
    if (best == INT64_MIN) return taken;
    const size_t i = 3 - (best & 3);
    write(dst, read<std::uint64_t>(lists[i].data));
    ++taken;
    lists[i].data += record_bytes;
    if (--lists[i].length == 0 && until_one_ends) return taken;
    heads[i] = head_of(i);
  }
}

uint32_t merge(uint32_t size, std::byte* dst, Lists& lists, bool until_one_ends) {
  return (size == 2 ? merge_as<uint16_t> : merge_as<uint32_t>)(dst, lists, until_one_ends);
}

template <class T>
void split_as(std::byte* scores, std::byte* indices, const std::byte* src, uint32_t groups) {
  for (size_t first = 0; first < size_t{groups} * group_records; first += step_lanes) {
    const auto words = read<Vec<uint32_t, 2 * step_lanes>>(src + first * record_bytes);
    write(scores + first * sizeof(T),
          convert<T>(shuffle<step_lanes, [](size_t i) { return 2 * i; }>(words, words)));
    write(indices + first * sizeof(uint32_t),
          shuffle<step_lanes, [](size_t i) { return 2 * i + 1; }>(words, words));
  }
}

void split(uint32_t size, std::byte* scores, std::byte* indices, const std::byte* src,
           uint32_t groups) {
  (size == 2 ? split_as<uint16_t> : split_as<uint32_t>)(scores, indices, src, groups);
}

}  // namespace

constinit const SortLoops sort_loops = {.sort_groups = sort_groups, .merge = merge, .split = split};

}  // namespace ascjit::simd::ASCJIT_LEVEL
