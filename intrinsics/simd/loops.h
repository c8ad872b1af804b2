#pragma once

// The runtime's interface to the vector code. Every other file in this folder is compiled once for
// each ISA level, in a namespace of that level's name. Callers have checked all bounds.

#include <intrinsics/abi/vector.h>

#include <cstddef>
#include <cstdint>

namespace ascjit::simd {

/// Loops may read this far past the end of an operand, so local memories are padded by this much.
inline constexpr std::size_t overread_bytes = 1024;

/// A bit for each lane of a repeat.
using LaneMask = unsigned __int128;

/// The lanes that an op covers.
struct Coverage {
  std::uint32_t repeats = 0;
  std::uint32_t lanes = 0;  ///< In a repeat.
  LaneMask mask = 0;        ///< For every repeat except the last.
  LaneMask last_mask = 0;   ///< For the last repeat; a subset of `mask`.
};

/// An operand. Data block j of repeat i is at data + i * repeat_stride + j * block_stride.
struct Stream {
  std::byte* data = nullptr;
  std::uint32_t bits = 0;  ///< Element width; 0 if the op has no such operand.
  std::uint32_t block_stride = 0;
  std::uint32_t repeat_stride = 0;
  std::uint64_t extent = 0;  ///< Bytes from `data` to the end of the last covered element.
};

using Streams = Stream[abi::operand_count];

/// A formula's own loop: `rows` runs of `steps` contiguous steps, each a repeat stride on.
using Sweep = void (*)(const Streams& operands, std::uint64_t scalar, std::size_t rows,
                       std::size_t steps);

struct Reduction {
  abi::Formula formula{};
  Stream src;
  Coverage coverage;
  bool tree = false;                     ///< Add the repeats' totals as a tree, not in sequence.
  const std::uint64_t* carry = nullptr;  ///< The bits of the result for earlier repeats.
};

struct FractalLoops;
struct GemmLoops;
struct PermuteLoops;
struct RowLoops;
struct SortLoops;

/// A reduction of each repeat, data block or pair.
struct PartReduction {
  abi::Formula formula{};
  abi::Part part{};
  abi::Order order{};
  Stream src;
  Coverage coverage;
  std::byte* dst = nullptr;
  std::size_t dst_stride = 0;  ///< Bytes.
};

struct Loops {
  std::size_t step_lanes;  ///< Elements in a step of a Sweep.
  const FractalLoops* fractal;
  const GemmLoops* gemm;
  const PermuteLoops* permute;
  const RowLoops* rows;
  const SortLoops* sort;
  /// Null if the formula is not supported.
  Sweep (*find_sweep)(abi::Formula, abi::Instructions);
  /// A sweep of one row for abi::rescaling_of(). Its operands are dst, src, the scale and the
  /// offset. The last two have the working type; with 0 `bits`, one step serves the whole row.
  Sweep (*find_rescale)(abi::Type to, abi::Type from);
  /// Runs a formula on contiguous operands, each of which is dst itself or disjoint from it.
  void (*walk_dense)(Sweep, const Streams&, std::uint64_t scalar, std::size_t count);
  /// Runs a formula on any operands: repeat by repeat, each one's sources read before its dst.
  void (*walk)(Sweep, const Streams&, std::uint64_t scalar, const Coverage&);
  /// Returns the result's bits.
  std::uint64_t (*reduce)(const Reduction&);
  /// The first covered lane, counted over all repeats, that holds the result `bits`.
  std::uint32_t (*find_lane)(const Reduction&, std::uint64_t bits);
  /// For the extremes of repeats, returns the extreme of all, with its lane in the high word.
  std::uint64_t (*reduce_parts)(const PartReduction&);
  /// Lane i, counted over all repeats, gets the scalar `first` plus i.
  void (*count_up)(abi::Type, std::uint64_t first, const Stream& dst, const Coverage&);
  /// Converts each data block of int16 to the first 16 bytes of one in dst, with a factor for each
  /// lane.
  void (*requantize)(const Stream& dst, const Stream& src, const std::uint64_t* factors,
                     const Coverage&);
  /// dst = op(dst, src) on `count` elements of `type`, with no access past their end.
  void (*combine)(abi::Atomic op, abi::Type type, std::byte* dst, const std::byte* src,
                  std::size_t count);
};

// Static, so that the linker cannot use one ISA level's copy in another.

static constexpr LaneMask first_lanes(std::uint32_t count) {
  return count >= 128 ? ~LaneMask{0} : (LaneMask{1} << count) - 1;
}

/// One past the highest lane that is set.
static constexpr std::uint32_t lane_end(LaneMask mask) {
  const auto high = static_cast<std::uint64_t>(mask >> 64);
  if (high != 0) return 128 - __builtin_clzll(high);
  return mask == 0 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(mask));
}

/// The first `count` elements.
static constexpr Coverage cover_count(std::uint32_t count, std::uint32_t lanes) {
  const int shift = __builtin_ctz(lanes);
  const std::uint32_t tail = count & (lanes - 1);
  return {(count >> shift) + (tail != 0 ? 1U : 0U), lanes, first_lanes(lanes),
          first_lanes(tail != 0 ? tail : lanes)};
}

}  // namespace ascjit::simd
