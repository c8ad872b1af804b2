#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace ascjit::cli {

struct Variant {
  Options options;
  /// The swept defines and arguments, such as "define:TILE=128".
  std::vector<std::string> settings{};
};

/// `options` once for each combination of the --sweep values. Throws UsageError.
std::vector<Variant> expand_sweeps(const Options& options);

}  // namespace ascjit::cli
