// Compaction, gathers, broadcasts and transposition.

#include "intrinsics/simd/permute.h"

#include "intrinsics/simd/repeat.h"

namespace ascjit::simd::ASCJIT_LEVEL {
namespace {

using abi::block_bytes;
using abi::repeat_bytes;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr size_t repeat_blocks = repeat_bytes / block_bytes;

/// For each byte, the places of its set bits, and how many there are.
struct SetBits {
  uint8_t places[256][8] = {};
  uint8_t counts[256] = {};
};
constexpr SetBits set_bits = [] {
  SetBits table;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint8_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) table.places[byte][table.counts[byte]++] = bit;
    }
  }
  return table;
}();

/// Packs the elements whose bit is set, among the first `lanes`. Writes up to 8 more than it keeps.
/// Reads whole words of bits.
template <class T>
size_t keep_chosen(std::byte* to, const Stream& src, const std::byte* bits, size_t lanes) {
  const std::byte* data = src.data;
  const size_t stride = src.block_stride;
  size_t kept = 0;
  for (size_t lane = 0; lane < lanes; lane += 64) {
    auto word = read<uint64_t>(bits + lane / 8);
    if (lanes - lane < 64) word &= (uint64_t{1} << (lanes - lane)) - 1;
    for (size_t at = lane * sizeof(T); word != 0; word >>= 8, at += 8 * sizeof(T)) {
      const auto byte = static_cast<uint8_t>(word);
      const auto values = read<Vec<T, 8>>(data + at / block_bytes * stride + at % block_bytes);
      const auto places = convert<T>(read<Vec<uint8_t, 8>>(set_bits.places[byte]));
      write(to + kept * sizeof(T), __builtin_shufflevector(values, places));
      kept += set_bits.counts[byte];
    }
  }
  return kept;
}

/// Packs by a built-in pattern. Writes whole data blocks.
template <class T, uint32_t pattern>
size_t keep_every(std::byte* to, const Stream& src, size_t lanes) {
  constexpr size_t period = abi::selection_of(pattern).period;
  constexpr size_t phase = abi::selection_of(pattern).phase;
  constexpr size_t width = block_bytes / sizeof(T);
  const size_t last = (lanes - 1) / width;
  const auto block = [&](size_t i) {
    return read<Vec<T, width>>(src.data + (i < last ? i : last) * src.block_stride);
  };
  constexpr auto index = [](size_t i) { return i * period + phase; };
  for (size_t i = 0; i <= last; i += period, to += block_bytes) {
    if constexpr (period == 4) {
      write(to,
            shuffle<width, index>(join(block(i), block(i + 1)), join(block(i + 2), block(i + 3))));
    } else {
      write(to, shuffle<width, index>(block(i), block(i + 1)));
    }
  }
  return abi::selection_of(pattern).kept_of(lanes);
}

template <class T>
size_t keep(std::byte* to, const Stream& src, uint32_t pattern, const std::byte* bits,
            size_t lanes) {
  switch (pattern) {
    case 1:
      return keep_every<T, 1>(to, src, lanes);
    case 2:
      return keep_every<T, 2>(to, src, lanes);
    case 3:
      return keep_every<T, 3>(to, src, lanes);
    case 4:
      return keep_every<T, 4>(to, src, lanes);
    case 5:
      return keep_every<T, 5>(to, src, lanes);
    case 6:
      return keep_every<T, 6>(to, src, lanes);
    case 7:
      return keep_every<T, 7>(to, src, lanes);
    default:
      return keep_chosen<T>(to, src, bits, lanes);
  }
}

template <class T>
uint64_t compact_as(const Compaction& job) {
  // Each piece is packed in a temporary, so that nothing is written past the last element kept.
  constexpr size_t piece_bytes = 4 * repeat_bytes;
  constexpr size_t piece_lanes = piece_bytes / sizeof(T);
  alignas(64) std::byte packed[piece_bytes + block_bytes];
  uint64_t total = 0;
  for (size_t repeat = 0; repeat < job.repeats; ++repeat) {
    Stream src = job.src;
    src.data += repeat * src.repeat_stride;
    const std::byte* bits = job.bits.data + repeat * job.bits.repeat_stride;
    for (size_t lane = 0; lane < job.count; lane += piece_lanes) {
      const size_t lanes = job.count - lane < piece_lanes ? job.count - lane : piece_lanes;
      const size_t kept = keep<T>(packed, src, job.pattern, bits + lane / 8, lanes);
      if (total + kept > job.room) return total + kept;
      __builtin_memcpy(job.dst + total * sizeof(T), packed, kept * sizeof(T));
      total += kept;
      src.data += piece_bytes / block_bytes * src.block_stride;
    }
  }
  return total;
}

uint64_t compact(const Compaction& job) {
  return job.src.bits == 16 ? compact_as<uint16_t>(job) : compact_as<uint32_t>(job);
}

using Addresses = Vec<uint32_t, 8>;

/// A bit for each address at which `size` bytes may not be read.
uint32_t bad_addresses(Addresses addresses, uint32_t size, uint32_t capacity) {
  return to_bits((addresses > capacity - size) | ((addresses & (size - 1)) != 0));
}

/// The elements at `count` offsets from `base`.
template <class T, size_t count>
Vec<T, count> load_at(const std::byte* base, const std::byte* offsets) {
  if constexpr (count * sizeof(T) > 16) {
    const auto low = load_at<T, count / 2>(base, offsets);
    return join(low, load_at<T, count / 2>(base, offsets + count / 2 * sizeof(uint32_t)));
  } else {
    Vec<T, count> part;
    // Volatile, or the offsets are extracted from registers, which is slower than loading them.
    const auto* each = reinterpret_cast<const volatile std::int32_t*>(offsets);
#pragma unroll
    for (size_t i = 0; i < count; ++i) part[i] = read<T>(base + each[i]);
    return part;
  }
}

/// Gathers a whole repeat. Returns false, with nothing written, if an address is bad.
template <class T>
bool gather_whole(std::byte* to, const std::byte* offsets, const Gathering& job) {
  constexpr size_t lanes = repeat_bytes / sizeof(T);
  using Register = Vec<uint32_t, register_bytes / sizeof(uint32_t)>;
  Register highest = 0;
  Register all = 0;
  for (size_t i = 0; i < lanes * sizeof(uint32_t); i += register_bytes) {
    const Register addresses = read<Register>(offsets + i) + job.base;
    highest = __builtin_elementwise_max(highest, addresses);
    all |= addresses;
  }
  const uint32_t size = sizeof(T);
  if (to_bits((highest > job.capacity - size) | ((all & (size - 1)) != 0)) != 0) return false;

  // Both the base and the sum are small, so the offset is the same as a signed number.
  write(to, load_at<T, lanes>(job.memory + job.base, offsets));
  return true;
}

template <class T>
std::int64_t gather_as(const Gathering& job, const Coverage& coverage) {
  constexpr size_t lanes = repeat_bytes / sizeof(T);
  size_t repeat = 0;
  if (coverage.mask == first_lanes(lanes) && job.base <= job.capacity) {
    const size_t whole = coverage.repeats - (coverage.last_mask == coverage.mask ? 0 : 1);
    while (repeat < whole && gather_whole<T>(job.dst.data + repeat * job.dst.repeat_stride,
                                             job.offsets + repeat * lanes * sizeof(uint32_t), job))
      ++repeat;
    if (repeat == coverage.repeats) return -1;
  }
  const ByteMask usual(coverage.mask, 8 * sizeof(T));
  const ByteMask last(coverage.last_mask, 8 * sizeof(T));
  for (; repeat < coverage.repeats; ++repeat) {
    const bool is_last = repeat + 1 == coverage.repeats;
    LaneMask mask = is_last ? coverage.last_mask : coverage.mask;
    alignas(64) std::byte values[repeat_bytes];
    for (size_t lane = 0; mask != 0; lane += 8, mask >>= 8) {
      const size_t index = repeat * lanes + lane;
      auto addresses = read<Addresses>(job.offsets + index * sizeof(uint32_t)) + job.base;
      const auto active = static_cast<uint8_t>(mask);
      if (active != 0xFF) addresses = choose(active, addresses, Addresses{});
      const uint32_t bad = bad_addresses(addresses, sizeof(T), job.capacity);
      if (bad != 0) return static_cast<std::int64_t>(index) + __builtin_ctz(bad);
      Vec<T, 8> some;
#pragma unroll
      for (size_t i = 0; i < 8; ++i) some[i] = read<T>(job.memory + addresses[i]);
      write(values + lane * sizeof(T), some);
    }
    (is_last ? last : usual)
        .scatter(job.dst.data + repeat * job.dst.repeat_stride, block_bytes, values);
  }
  return -1;
}

std::int64_t gather_elements(const Gathering& job, const Coverage& coverage) {
  return job.dst.bits == 16 ? gather_as<uint16_t>(job, coverage)
                            : gather_as<uint32_t>(job, coverage);
}

std::int64_t gather_blocks(const Gathering& job, uint32_t repeats) {
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    const auto addresses = read<Addresses>(job.offsets + repeat * sizeof(Addresses)) + job.base;
    const uint32_t bad = bad_addresses(addresses, block_bytes, job.capacity);
    if (bad != 0) return static_cast<std::int64_t>(repeat * repeat_blocks) + __builtin_ctz(bad);
    Block blocks[repeat_blocks];
    for (size_t i = 0; i < repeat_blocks; ++i) blocks[i] = read<Block>(job.memory + addresses[i]);
    std::byte* to = job.dst.data + repeat * job.dst.repeat_stride;
    for (size_t i = 0; i < repeat_blocks; ++i) write(to + i * job.dst.block_stride, blocks[i]);
  }
  return -1;
}

template <class T>
void broadcast_as(Stream dst, const std::byte* src, uint32_t repeats) {
  using Filled = Vec<T, block_bytes / sizeof(T)>;
  for (; repeats != 0; --repeats, dst.data += dst.repeat_stride, src += repeat_blocks * sizeof(T)) {
    const auto values = read<Vec<T, repeat_blocks>>(src);
#pragma unroll
    for (size_t i = 0; i < repeat_blocks; ++i) {
      write(dst.data + i * dst.block_stride, static_cast<Filled>(values[i]));
    }
  }
}

void broadcast_blocks(const Stream& dst, const std::byte* src, uint32_t repeats) {
  (dst.bits == 16 ? broadcast_as<uint16_t> : broadcast_as<uint32_t>)(dst, src, repeats);
}

/// A square whose rows have 16 bytes, the width at which every level interleaves in one step.
template <class T>
void transpose_square(std::byte* to, size_t to_pitch, const std::byte* from, size_t from_pitch) {
  constexpr size_t n = 16 / sizeof(T);
  Vec<T, n> rows[n];
#pragma unroll
  for (size_t i = 0; i < n; ++i) rows[i] = read<Vec<T, n>>(from + i * from_pitch);
#pragma unroll
  for (size_t round = 1; round < n; round *= 2) {
    Vec<T, n> mixed[n];
#pragma unroll
    for (size_t i = 0; i < n / 2; ++i) {
      const auto both =
          shuffle<2 * n, [](size_t k) { return k / 2 + k % 2 * n; }>(rows[i], rows[i + n / 2]);
      mixed[2 * i] = half_of<0>(both);
      mixed[2 * i + 1] = half_of<1>(both);
    }
#pragma unroll
    for (size_t i = 0; i < n; ++i) rows[i] = mixed[i];
  }
#pragma unroll
  for (size_t i = 0; i < n; ++i) write(to + i * to_pitch, rows[i]);
}

template <class T>
void transpose_as(std::byte* dst, const std::byte* src, size_t rows, size_t columns) {
  constexpr size_t n = 16 / sizeof(T);
  const auto to = [&](size_t r, size_t c) { return dst + (c * rows + r) * sizeof(T); };
  const auto from = [&](size_t r, size_t c) { return src + (r * columns + c) * sizeof(T); };
  if (rows < n || columns < n) {
    for (size_t r = 0; r < rows; ++r) {
      for (size_t c = 0; c < columns; ++c) write(to(r, c), read<T>(from(r, c)));
    }
    return;
  }
  // The last square in each direction moves back to fit, and does some elements again.
  for (size_t row = 0; row < rows; row += n) {
    const size_t r = row + n <= rows ? row : rows - n;
    for (size_t column = 0; column < columns; column += n) {
      const size_t c = column + n <= columns ? column : columns - n;
      transpose_square<T>(to(r, c), rows * sizeof(T), from(r, c), columns * sizeof(T));
    }
  }
}

void transpose(uint32_t size, std::byte* dst, const std::byte* src, size_t rows, size_t columns) {
  if (size == 1) return transpose_as<uint8_t>(dst, src, rows, columns);
  (size == 2 ? transpose_as<uint16_t> : transpose_as<uint32_t>)(dst, src, rows, columns);
}

template <class T>
void transpose_blocks_as(const Rows& dst, const Rows& src, uint32_t repeats) {
  using Row = Vec<uint8_t, sizeof(T) == 1 ? block_bytes / 2 : block_bytes>;
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    Row before[abi::tile_blocks];
    Row after[abi::tile_blocks];
    for (size_t i = 0; i < abi::tile_blocks; ++i) {
      before[i] = read<Row>(src.blocks[i] + repeat * src.stride);
    }
    transpose_as<T>(reinterpret_cast<std::byte*>(after), reinterpret_cast<std::byte*>(before),
                    abi::tile_blocks, sizeof(Row) / sizeof(T));
    for (size_t i = 0; i < abi::tile_blocks; ++i) {
      write(dst.blocks[i] + repeat * dst.stride, after[i]);
    }
  }
}

void transpose_blocks(uint32_t size, const Rows& dst, const Rows& src, uint32_t repeats) {
  if (size == 1) return transpose_blocks_as<uint8_t>(dst, src, repeats);
  (size == 2 ? transpose_blocks_as<uint16_t> : transpose_blocks_as<uint32_t>)(dst, src, repeats);
}

}  // namespace

constinit const PermuteLoops permute_loops = {
    .compact = compact,
    .gather = gather_elements,
    .gather_blocks = gather_blocks,
    .broadcast_blocks = broadcast_blocks,
    .transpose = transpose,
    .transpose_blocks = transpose_blocks,
};

}  // namespace ascjit::simd::ASCJIT_LEVEL
