#pragma once

// LayerNorm and RmsNorm, over the last axis.

#include <ascjit_device/rows.h>

namespace ascjit::device {

template <class T, class Tiling>
Extent norm_extent(const Tiling& tiling) {
  const uint64_t rows = uint64_t{tiling.bLength} * tiling.sLength;
  require(tiling.hLength != 0 && rows <= UINT32_MAX, "is given a tiling that holds no shape");
  return aligned_rows<T>(
      rows, tiling.originalHLength != 0 ? tiling.originalHLength : tiling.hLength, tiling.hLength);
}

inline void normalize(const NormCall& call) { __ascjit_normalize(core(), here, &call); }

}  // namespace ascjit::device

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
  uint32_t aLength = 0, rLength = 0, rLengthWithPadding = 0;
};

template <class T, bool isReuseSource = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,
               const LocalTensor<T>& variance, const LocalTensor<T>& src,
               const LocalTensor<T>& gamma, const LocalTensor<T>& beta, Jit::Scalar<T> epsilon,
               const LayerNormTiling& tiling) {
  Jit::normalize({Jit::norm_extent<T>(tiling), static_cast<float>(epsilon), false, Jit::real(dst),
                  Jit::real(src), Jit::real(gamma), Jit::real(beta), Jit::real(mean),
                  Jit::real(variance)});
}
template <class T, bool isReuseSource = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,
               const LocalTensor<T>& variance, const LocalTensor<T>& src,
               const LocalTensor<T>& gamma, const LocalTensor<T>& beta, Jit::Work /*work*/,
               Jit::Scalar<T> epsilon, const LayerNormTiling& tiling) {
  LayerNorm<T, isReuseSource>(dst, mean, variance, src, gamma, beta, epsilon, tiling);
}

/// `rstd` gets 1 / sqrt(variance + epsilon).
template <class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,
               const LocalTensor<float>& rstd, const LocalTensor<T>& src,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const LayerNormPara& shape, const LayerNormSeparateTiling& /*tiling*/) {
  static_assert(!config.isNoBeta && !config.isNoGamma && !config.isOnlyOutput,
                "ascjit implements LayerNorm with LNCFG_NORM only");
  Jit::normalize({Jit::aligned_rows<T>(shape.aLength, shape.rLength, shape.rLengthWithPadding),
                  epsilon, true, Jit::real(dst), Jit::real(src), Jit::real(gamma), Jit::real(beta),
                  Jit::real(mean), Jit::real(rstd)});
}
template <class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,
               const LocalTensor<float>& rstd, const LocalTensor<T>& src,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               Jit::Work /*work*/, const LayerNormPara& shape,
               const LayerNormSeparateTiling& tiling) {
  LayerNorm<U, T, isReuseSource, config>(dst, mean, rstd, src, gamma, beta, epsilon, shape, tiling);
}

template <class T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             Jit::Scalar<T> epsilon, const RmsNormTiling& tiling) {
  Jit::normalize({Jit::norm_extent<T>(tiling), static_cast<float>(epsilon), false, Jit::real(dst),
                  Jit::real(src), Jit::real(gamma)});
}
template <class T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             Jit::Work /*work*/, Jit::Scalar<T> epsilon, const RmsNormTiling& tiling) {
  RmsNorm<T, isBasicBlock>(dst, src, gamma, epsilon, tiling);
}

}  // namespace AscendC
