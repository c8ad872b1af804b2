#pragma once

// What the runtime knows of the loops over one row of floats. A result may replace its source.

#include "intrinsics/simd/loops.h"

namespace ascjit::simd {

/// Sums add in one order on every level. A NaN wins an extreme.
struct RowLoops {
  float (*largest)(const float* x, std::size_t count);
  float (*smallest)(const float* x, std::size_t count);
  float (*sum)(const float* x, std::size_t count);
  /// The sum of (x - centre)^2.
  float (*squares)(const float* x, std::size_t count, float centre);
  /// dst = e^(x - top). Returns their sum.
  float (*exponentiate)(float* dst, const float* x, std::size_t count, float top);
  /// dst = (x - centre) * scale * gamma + beta. `beta` may be null.
  void (*normalize)(float* dst, const float* x, std::size_t count, float centre, float scale,
                    const float* gamma, const float* beta);
};

}  // namespace ascjit::simd
