#pragma once

#include <string_view>
#include <vector>

#include "intrinsics/abi/chip.h"

namespace ascjit::engine {

/// Null if there is none. Build scripts spell the names in any letter case.
const abi::Chip* chip_named(std::string_view name);

/// A few chips whose names contain `text`; if there is none, the first of each series.
std::vector<const abi::Chip*> chips_like(std::string_view text);

}  // namespace ascjit::engine
