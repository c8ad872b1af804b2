// Built as bitcode, not as native code: the functions that fusion inlines into its loops. The
// frontend finds one by its name, which holds the formula's number.

#include <new>

#include "intrinsics/simd/catalog.h"
#include "intrinsics/simd/fold.h"
#include "intrinsics/simd/step.h"

namespace level = ascjit::simd::ASCJIT_LEVEL;
using ascjit::abi::Formula;
using ascjit::abi::Phase;

template <std::uint32_t id>
void ascjit_step(void* dst, const void* a, const void* b, const void* c, std::uint64_t scalar,
                 bool settled) {
  level::step<static_cast<Formula>(id)>(dst, a, b, c, scalar, settled);
}

/// Folds one repeat into `state`; Phase::finish returns the result's bits.
template <std::uint32_t id>
std::uint32_t ascjit_fold(void* state, const void* repeat, Phase phase) {
  using Fold = level::Fold<static_cast<Formula>(id)>;
  static_assert(sizeof(Fold) <= ascjit::abi::fold_state_bytes);
  if (phase == Phase::begin) new (state) Fold;
  if (phase == Phase::fold) static_cast<Fold*>(state)->fold(repeat);
  return phase == Phase::finish ? static_cast<Fold*>(state)->result() : 0;
}

extern "C" {

extern const std::uint32_t ascjit_step_lanes = level::step_lanes;

// These keep the functions in the module.
extern const auto ascjit_steps = level::instantiate<level::elementwise>(
    []<Formula f>() { return &ascjit_step<static_cast<std::uint32_t>(f)>; });
extern const auto ascjit_folds = level::instantiate<level::reductions>(
    []<Formula f>() { return &ascjit_fold<static_cast<std::uint32_t>(f)>; });
}
