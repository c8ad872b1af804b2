#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

namespace ascjit::bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Interpolates between neighbours. `values` is not empty.
inline double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return values[below] + ((values[above] - values[below]) * (place - static_cast<double>(below)));
}

}  // namespace ascjit::bench
