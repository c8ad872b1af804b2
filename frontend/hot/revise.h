#pragma once

// The changes that verify_plan() makes to a plan. Each throws Revised.

#include "frontend/hot/plan.h"

namespace ascjit::frontend::hot {

struct Revised {};

/// For an action that the caller has changed.
[[noreturn]] void revise(Action& action);
/// Restores its store or copy.
[[noreturn]] void perform(Action& action);
/// Keeps an operand in the unified buffer from now on.
[[noreturn]] void unroute(Action& action, int index);

// These complete an operand's route, or unroute it if there is no code for the result.
[[noreturn]] void set_layout(Action& action, int index, Layout layout);
[[noreturn]] void add_base(Action& action, int index, std::uint64_t base);

}  // namespace ascjit::frontend::hot
