// Built as bitcode, not as native code: the functions that fusion inlines into its loops. The
// frontend finds them through the tables.

#include <new>

#include "intrinsics/simd/catalog.h"
#include "intrinsics/simd/parts.h"
#include "intrinsics/simd/step.h"

namespace level = ascjit::simd::ASCJIT_LEVEL;
using ascjit::abi::Formula;
using ascjit::abi::Op;
using ascjit::abi::Part;
using ascjit::abi::Phase;

template <Formula f>
void ascjit_step(void* dst, const void* a, const void* b, const void* c, std::uint64_t scalar,
                 level::Nans nans) {
  level::step<f>(dst, a, b, c, scalar, nans);
}

/// Folds one repeat into `state`; Phase::finish returns the result's bits.
template <class Fold>
std::uint32_t ascjit_fold(void* state, const void* repeat, Phase phase) {
  static_assert(sizeof(Fold) <= ascjit::abi::fold_state_bytes);
  if (phase == Phase::begin) new (state) Fold;
  if (phase == Phase::fold) static_cast<Fold*>(state)->fold(repeat);
  return phase == Phase::finish ? static_cast<Fold*>(state)->result() : 0;
}

/// Writes the result of each part of one repeat.
template <Formula f, Part part>
void ascjit_part(std::byte* results, const std::byte* repeat) {
  constexpr auto type = ascjit::abi::src_of(f);
  constexpr bool is_sum = ascjit::abi::op_of(f) == Op::reduce_sum;
  using Keys = level::Keys<type, ascjit::abi::op_of(f) == Op::reduce_max>;
  if constexpr (part != Part::repeat) {
    using Rule = std::conditional_t<is_sum, level::PartSums<type>, Keys>;
    level::reduce_repeat<Rule, part>(results, repeat);
  } else if constexpr (is_sum) {
    using Sum = level::Sum<type>;
    level::write(results, static_cast<level::Word<type>>(Sum::bits_of(Sum::total(repeat))));
  } else if constexpr (type == ascjit::abi::Type::f32) {
    level::Fold<f> extreme;
    extreme.fold(repeat);
    level::write(results, extreme.result());
  } else {
    level::write(results, Keys::to_words(level::top_key<Keys>(repeat))[0]);
  }
}

/// As above, for of_magnitudes().
template <ascjit::abi::Type type, Part part>
void ascjit_magnitude_part(std::byte* results, const std::byte* repeat) {
  using Rule = level::Magnitudes<type>;
  if constexpr (part == Part::repeat) {
    level::write(results, __builtin_reduce_max(Rule::to_words(level::top_keys<Rule>(repeat))));
  } else {
    level::reduce_repeat<Rule, part>(results, repeat);
  }
}

template <class Function>
struct Row {
  std::uint64_t formula;
  Function* function;
};
template <class Function>
Row(std::uint32_t, Function*) -> Row<Function>;

template <const level::Catalog& catalog>
constexpr auto step_rows = level::instantiate<catalog>(
    []<Formula f>() { return Row{static_cast<std::uint32_t>(f), &ascjit_step<f>}; });

template <Part part>
constexpr auto part_rows = level::instantiate<level::reductions>([]<Formula f>() {
  return Row{static_cast<std::uint32_t>(by_parts(f, part)), &ascjit_part<f, part>};
});

template <Part part>
constexpr auto magnitude_part_rows = level::instantiate<level::maxima>([]<Formula f>() {
  return Row{static_cast<std::uint32_t>(of_magnitudes(by_parts(f, part))),
             &ascjit_magnitude_part<src_of(f), part>};
});

extern "C" {

extern const std::uint32_t ascjit_step_lanes = level::step_lanes;

extern const auto ascjit_steps = step_rows<level::elementwise>;
extern const auto ascjit_direct_casts = step_rows<level::direct_casts>;
extern const auto ascjit_folds = level::instantiate<level::reductions>(
    []<Formula f>() { return Row{static_cast<std::uint32_t>(f), &ascjit_fold<level::Fold<f>>}; });
extern const auto ascjit_repeat_parts = part_rows<Part::repeat>;
extern const auto ascjit_block_parts = part_rows<Part::block>;
extern const auto ascjit_pair_parts = part_rows<Part::pair>;
extern const auto ascjit_magnitude_folds = level::instantiate<level::maxima>([]<Formula f>() {
  return Row{static_cast<std::uint32_t>(of_magnitudes(f)),
             &ascjit_fold<level::LargestMagnitude<src_of(f)>>};
});
extern const auto ascjit_magnitude_repeats = magnitude_part_rows<Part::repeat>;
extern const auto ascjit_magnitude_blocks = magnitude_part_rows<Part::block>;
}
