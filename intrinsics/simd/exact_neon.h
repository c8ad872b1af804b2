#pragma once

// On Arm, xsimd divides floats and takes their roots by refining an estimate. That is inexact,
// and wrong for infinities and subnormals. These specialisations also apply inside xsimd's own
// functions.

#include <xsimd/xsimd.hpp>

#if defined(__aarch64__)
namespace xsimd::kernel {

template <>
inline batch<float> div<default_arch>(const batch<float>& a, const batch<float>& b,
                                      requires_arch<neon> /*arch*/) noexcept {
  return vdivq_f32(a, b);
}

template <>
inline batch<float> sqrt<default_arch>(const batch<float>& x,
                                       requires_arch<neon> /*arch*/) noexcept {
  return vsqrtq_f32(x);
}

}  // namespace xsimd::kernel
#endif
