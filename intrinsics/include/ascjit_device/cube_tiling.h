#pragma once

// Matmul's tiling data, for kernels and host code alike.

#include <stdint.h>

/// The host has a class with the same fields, so they are listed once.
// clang-format off
#define ASCJIT_CUBE_TILING_FIELDS(F)                                                              \
  F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK)               \
  F(baseM) F(baseN) F(baseK) F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength)     \
  F(iterateOrder) F(shareMode) F(shareL1Size) F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN)  \
  F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb) F(depthAL1CacheUB) F(depthBL1CacheUB)       \
  F(dbL0A) F(dbL0B) F(dbL0C)                                                                      \
  F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN) F(ALayoutInfoG) F(ALayoutInfoD)                 \
  F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD)                 \
  F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2)               \
  F(BatchNum) F(reserved)
// clang-format on

namespace AscendC::tiling {

struct TCubeTiling {
#define ASCJIT_FIELD(name) int32_t name = 0;
  ASCJIT_CUBE_TILING_FIELDS(ASCJIT_FIELD)
#undef ASCJIT_FIELD
};

}  // namespace AscendC::tiling
