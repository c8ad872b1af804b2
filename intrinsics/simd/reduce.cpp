// Reductions of a whole tensor to one value.

#include "intrinsics/simd/catalog.h"
#include "intrinsics/simd/fold.h"
#include "intrinsics/simd/repeat.h"

namespace ascjit::simd::ASCJIT_LEVEL {
namespace {

/// Adds the repeats' totals as a tree over adjacent pairs, like the carries of a binary counter.
template <Type type>
std::uint64_t sum_tree(const Reduction& reduction) {
  using S = Sum<type>;
  typename S::Register pending[32];
  std::size_t depth = 0;
  std::size_t seen = 0;
  for_each_repeat(reduction.src, reduction.coverage, Word<type>{0}, [&](const void* repeat) {
    auto total = S::total(repeat);
    for (std::size_t n = seen++; n % 2 == 1; n /= 2) total = S::add(pending[--depth], total);
    pending[depth++] = total;
  });
  for (; depth > 1; --depth) pending[depth - 2] = S::add(pending[depth - 2], pending[depth - 1]);
  return S::bits_of(pending[0]);
}

template <abi::Formula f>
std::uint64_t reduce_as(const Reduction& reduction) {
  constexpr Type type = abi::src_of(f);
  if (abi::op_of(f) == abi::Op::reduce_sum && reduction.tree) return sum_tree<type>(reduction);
  Fold<f> state;
  if (reduction.carry != nullptr) state.resume(*reduction.carry);
  for_each_repeat(reduction.src, reduction.coverage, static_cast<Word<type>>(Fold<f>::neutral),
                  [&](const void* repeat) { state.fold(repeat); });
  return state.result();
}

template <Type type>
std::uint32_t find_lane_as(const Reduction& reduction, std::uint64_t bits) {
  const Vec<Word<type>> wanted = static_cast<Word<type>>(bits);
  const bool nan = Extreme<type, true>::is_nan(bits);
  // Masked-off lanes get a value that cannot match.
  const auto other = static_cast<Word<type>>(nan ? 0 : ~0U);
  std::uint32_t lane = 0;
  bool found = false;
  for_each_repeat(reduction.src, reduction.coverage, other, [&](const std::byte* repeat) {
    for (std::size_t i = 0; !found && i < abi::repeat_bytes; i += sizeof(Vec<Word<type>>)) {
      const Vec<float> x = load<type>(repeat + i);
      // Numbers are compared as bits, which tells the two zeros apart.
      const auto same = read<Vec<Word<type>>>(repeat + i) == wanted;
      const auto hits = nan ? to_bits(x != x) : to_bits(same);  // NOLINT(misc-redundant-*)
      found = hits != 0;
      lane += found ? __builtin_ctz(hits) : step_lanes;
    }
  });
  return lane;
}

}  // namespace

std::uint64_t reduce(const Reduction& reduction) {
  static constexpr auto functions =
      instantiate<reductions>([]<abi::Formula f>() { return &reduce_as<f>; });
  std::size_t i = 0;
  while (reductions.formulas[i] != reduction.formula) ++i;
  return functions[i](reduction);
}

std::uint32_t find_lane(const Reduction& reduction, std::uint64_t bits) {
  return reduction.src.bits == 16 ? find_lane_as<Type::f16>(reduction, bits)
                                  : find_lane_as<Type::f32>(reduction, bits);
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
