#include "engine/core/chip_names.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace ascjit::engine {

const abi::Chip* chip_named(std::string_view name) {
  const auto* found = std::ranges::find_if(abi::chips, [&](const abi::Chip& chip) {
    return llvm::StringRef(name).equals_insensitive(chip.name);
  });
  return found != std::end(abi::chips) ? found : nullptr;
}

std::vector<const abi::Chip*> chips_like(std::string_view text) {
  constexpr std::size_t most = 8;
  std::vector<const abi::Chip*> similar, firsts;
  for (const abi::Chip& chip : abi::chips) {
    if (similar.size() < most && llvm::StringRef(chip.name).contains_insensitive(text)) {
      similar.push_back(&chip);
    }
    const auto is_same_series = [&](const abi::Chip* each) {
      return &each->series == &chip.series;
    };
    if (std::ranges::none_of(firsts, is_same_series)) firsts.push_back(&chip);
  }
  return similar.empty() ? firsts : similar;
}

}  // namespace ascjit::engine
