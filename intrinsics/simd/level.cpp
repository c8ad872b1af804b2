#include "intrinsics/simd/level.h"

namespace ascjit::simd::ASCJIT_LEVEL {

constinit const Loops loops = {
    .step_lanes = step_lanes,
    .fractal = &fractal_loops,
    .gemm = &gemm_loops,
    .permute = &permute_loops,
    .rows = &row_loops,
    .sort = &sort_loops,
    .find_sweep = find_sweep,
    .find_rescale = find_rescale,
    .walk_dense = walk_dense,
    .walk = walk,
    .reduce = reduce,
    .find_lane = find_lane,
    .reduce_parts = reduce_parts,
    .count_up = count_up,
    .requantize = requantize,
    .combine = combine,
};

}  // namespace ascjit::simd::ASCJIT_LEVEL
