#pragma once

// The functions that one ISA level's files share. ASCJIT_LEVEL names the level.

#include "intrinsics/simd/loops.h"

namespace ascjit::simd::ASCJIT_LEVEL {

#if defined(__AVX512F__)
inline constexpr std::size_t register_bytes = 64;
#elif defined(__AVX2__)
inline constexpr std::size_t register_bytes = 32;
#else
inline constexpr std::size_t register_bytes = 16;
#endif

/// Elements that a formula handles at a time: a register of 16-bit ones, or two of 32-bit ones.
inline constexpr std::size_t step_lanes = register_bytes / 2;

// The members of Loops.
extern const FractalLoops fractal_loops;
extern const GemmLoops gemm_loops;
extern const PermuteLoops permute_loops;
extern const RowLoops row_loops;
extern const SortLoops sort_loops;
Sweep find_sweep(abi::Formula formula, abi::Instructions set);
Sweep find_rescale(abi::Type to, abi::Type from);
void walk_dense(Sweep sweep, const Streams& operands, std::uint64_t scalar, std::size_t count);
void walk(Sweep sweep, const Streams& operands, std::uint64_t scalar, const Coverage& coverage);
std::uint64_t reduce(const Reduction& reduction);
std::uint32_t find_lane(const Reduction& reduction, std::uint64_t bits);
std::uint64_t reduce_parts(const PartReduction& reduction);
void count_up(abi::Type type, std::uint64_t first, const Stream& dst, const Coverage& coverage);
void requantize(const Stream& dst, const Stream& src, const std::uint64_t* factors,
                const Coverage& coverage);
void combine(abi::Atomic op, abi::Type type, std::byte* dst, const std::byte* src,
             std::size_t count);

extern const Loops loops;

}  // namespace ascjit::simd::ASCJIT_LEVEL
