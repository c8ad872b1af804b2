#pragma once

#include <span>

#include "frontend/fusion/group.h"

namespace ascjit::frontend::fusion {

/// Decides for each place that a loop writes whether anything could miss the store. `groups` are
/// all of the function's. `is_entry` says that local memory is dead when it returns.
void find_dead_stores(llvm::Function& function, std::span<Group> groups, const Facts& facts,
                      bool is_entry);

}  // namespace ascjit::frontend::fusion
