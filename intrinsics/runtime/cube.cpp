// Loading the cube unit's operands, and multiplying them.

#include "intrinsics/runtime/cube.h"

#include <algorithm>
#include <cstring>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/hf32.h"
#include "intrinsics/runtime/scratch.h"

namespace ascjit::runtime {
namespace {

using abi::Address;
using abi::block_bytes;
using abi::fractal_bytes;
using abi::fractal_lines;
using abi::Memory;
using std::uint64_t;

/// The positions of a filter along one axis.
uint64_t positions_of(const abi::Window& axis) {
  const uint64_t padded = uint64_t{axis.size} + axis.pad_before + axis.pad_after;
  if (axis.stride == 0 || axis.taps == 0 || reach(axis.taps, axis.dilation) >= padded) {
    fail("is given a filter of size {}, stride {} and dilation {} for a padded image of size {}",
         axis.taps, axis.stride, axis.dilation, padded);
  }
  return (padded - reach(axis.taps, axis.dilation) - 1) / axis.stride + 1;
}

/// An image of [channels / C0][height][width][C0], viewed as its im2col matrix.
class Image {
 public:
  Image(const Core& core, Address src, const abi::Unfolding& how)
      : how_(how),
        out_width_(positions_of(how.width)),
        rows_(out_width_ * positions_of(how.height)),
        taps_(uint64_t{how.height.taps} * how.width.taps),
        planes_(how.channels * how.element_bytes / block_bytes),
        data_(operand_in(core, {src, block_bytes, Access::read}, {Memory::l1}, "A1 or B1")) {
    for (std::size_t at = 0; at < block_bytes; at += how.element_bytes) {
      std::memcpy(padding_ + at, &how.pad_value, how.element_bytes);
    }
    const uint64_t bytes = planes_ * how.height.size * how.width.size * block_bytes;
    const std::uint32_t offset = offset_at(src);
    if (how.boundary != 0 && offset >= how.boundary) {
      fail("is given an image at byte {} of L1, past the boundary of {}", offset, how.boundary);
    }
    first_part_ = how.boundary == 0 ? bytes : std::min<uint64_t>(bytes, how.boundary - offset);
    on_chip(core, {src, first_part_, Access::read});
    if (first_part_ == bytes) return;
    if (bytes > how.boundary) {
      fail("is given an image of {} bytes and a boundary of {}", bytes, how.boundary);
    }
    second_part_ = on_chip(core, {src - offset, bytes - first_part_, Access::read});
  }

  /// Writes the 16 rows from `row` of one column of data blocks.
  void read_fractal(std::byte* to, uint64_t row, uint64_t column) const {
    const uint64_t plane = column / taps_;
    const uint64_t tap = column % taps_;
    for (const uint64_t end = row + fractal_lines; row < end; ++row, to += block_bytes) {
      const uint64_t y = coordinate(how_.height, row / out_width_, tap / how_.width.taps);
      const uint64_t x = coordinate(how_.width, row % out_width_, tap % how_.width.taps);
      const bool inside =
          row < rows_ && plane < planes_ && y < how_.height.size && x < how_.width.size;
      const uint64_t block = (plane * how_.height.size + y) * how_.width.size + x;
      std::memcpy(to, inside ? at(block * block_bytes) : padding_, block_bytes);
    }
  }

 private:
  const std::byte* at(uint64_t offset) const {
    return offset < first_part_ ? data_ + offset : second_part_ + (offset - first_part_);
  }

  /// In the padding before the image, the unsigned result wraps around.
  static uint64_t coordinate(const abi::Window& axis, uint64_t position, uint64_t tap) {
    return position * axis.stride + tap * axis.dilation - axis.pad_before;
  }

  const abi::Unfolding& how_;
  uint64_t out_width_;
  uint64_t rows_;
  uint64_t taps_;
  uint64_t planes_;
  const std::byte* data_;
  uint64_t first_part_ = 0;  ///< The bytes before the boundary.
  const std::byte* second_part_ = nullptr;
  std::byte padding_[block_bytes]{};
};

}  // namespace

std::byte* operand_in(const Core& core, LocalRange range, std::initializer_list<Memory> allowed,
                      std::string_view positions) {
  const Memory memory = memory_at(range.address);
  if (memory < Memory::none && std::ranges::count(allowed, memory) == 0) {
    fail("{} a tensor in {}; it must be in {}", range.access == Access::write ? "writes" : "reads",
         name_of(memory), positions);
  }
  if (memory == Memory::l0a || memory == Memory::l0b) range.alignment = fractal_bytes;
  if (memory == Memory::l0c || memory == Memory::bias) {
    range.alignment = std::max<std::uint32_t>(range.alignment, simd::sum_line_bytes);
  }
  return on_chip(core, range);
}

void check_size(std::string_view name, uint64_t size, uint64_t most) {
  if (size > most) fail("is given {} = {}; the most is {}", name, size, most);
}

void calls::cube_load(Core& core, Address dst, const abi::Anywhere* src, const abi::Load* load) {
  if (is_empty_copy(core, load->repeats == 0, "repeatTimes")) return;
  const bool global = src->buffer != nullptr;
  const bool transposes = load->element_bits != 0;
  if (global && transposes) fail("cannot transpose on the way from global memory");
  const uint64_t fractals = transposes ? simd::fractals_in_square(load->element_bits) : 1;
  const uint64_t square = fractals * fractal_bytes;
  const uint64_t dst_pitch = (load->dst_gap + 1ULL) * fractal_bytes;
  const uint64_t fractal_pitch = (load->fractal_gap + 1ULL) * fractal_bytes;
  const LocalRange written = {
      dst, reach(load->repeats, dst_pitch) + reach(fractals, fractal_pitch) + fractal_bytes,
      Access::write};
  std::byte* to =
      global ? operand_in(core, written, {Memory::l1, Memory::l0a, Memory::l0b}, "A1, B1, A2 or B2")
             : operand_in(core, written, {Memory::l0a, Memory::l0b}, "A2 or B2");
  narrow(core, {fractal_bytes, {{{fractals, fractal_pitch}, {load->repeats, dst_pitch}}}});

  const auto index = [&](std::int64_t repeat) { return load->first + repeat * load->stride; };
  const std::int64_t lowest = std::min(index(0), index(load->repeats - 1));
  if (lowest < 0) fail("runs backwards to fractal {}, before its source", lowest);
  const uint64_t end = (std::max(index(0), index(load->repeats - 1)) + 1) * square;
  const std::byte* from =
      global ? static_cast<const std::byte*>(src->global)
             : operand_in(core, {src->local, end, Access::read}, {Memory::l1}, "A1 or B1");
  const bool inside = !global || check_global(core, *src->buffer, from + lowest * square,
                                              end - lowest * square, Access::read);
  narrow(core,
         {square, {{{load->repeats, static_cast<uint64_t>(std::abs(load->stride)) * square}}}},
         abi::Type::none, global ? 0 : lowest * square);

  const simd::FractalLoops& loops = *core.loops().fractal;
  for (std::uint32_t repeat = 0; repeat < load->repeats; ++repeat, to += dst_pitch) {
    const std::byte* at = from + index(repeat) * square;
    if (transposes) {
      loops.transpose_square(load->element_bits, to, fractal_pitch, at);
    } else if (inside) {
      loops.move_blocks(to, {block_bytes, 0}, at, {block_bytes, 0}, fractal_lines, 1);
    } else {
      read_clipped(core, to, *src->buffer, at, fractal_bytes);
    }
  }
}

void calls::cube_unfold(Core& core, Address dst, Address src, const abi::Unfolding* how) {
  if (is_empty_copy(core, how->rows == 0 || how->columns == 0, "mExtension or kExtension")) return;
  const std::uint32_t c0 = block_bytes / how->element_bytes;
  if (how->channels % c0 != 0 || how->first_column % c0 != 0) {
    fail("is given channelSize {} and kStartPt {}; only multiples of {} are supported",
         how->channels, how->first_column, c0);
  }
  if (how->boundary % block_bytes != 0) {
    fail("is given a boundary of {}; only multiples of {} are supported", how->boundary,
         block_bytes);
  }
  const bool to_b = memory_at(dst) == Memory::l0b;
  const bool transposes = how->transpose || to_b;
  if (transposes && c0 > fractal_lines) fail("cannot transpose an image of 8-bit elements");
  const Image image(core, src, *how);

  // A tile is a fractal, or a square of them if it is transposed.
  const uint64_t fractals = transposes ? fractal_lines / c0 : 1;
  const uint64_t down = round_up(how->rows, fractal_lines) / fractal_lines;
  const uint64_t across = round_up(how->columns, c0 * fractals) / (c0 * fractals);
  const uint64_t tile = fractals * fractal_bytes;
  std::byte* to = operand_in(core, {dst, down * across * tile, Access::write},
                             {Memory::l0a, Memory::l0b}, "A2 or B2");
  for (uint64_t i = 0; i < down; ++i) {
    for (uint64_t j = 0; j < across; ++j) {
      std::byte square[2 * fractal_bytes];
      std::byte* read = transposes ? square : to + (i * across + j) * tile;
      for (uint64_t part = 0; part < fractals; ++part) {
        image.read_fractal(read + part * fractal_bytes, how->first_row + i * fractal_lines,
                           how->first_column / c0 + j * fractals + part);
      }
      if (!transposes) continue;
      core.loops().fractal->transpose_square(
          8 * std::size_t{how->element_bytes},
          to + (to_b ? i * across * tile + j * fractal_bytes : (j * down + i) * tile),
          (to_b ? across : 1) * fractal_bytes, square);
    }
  }
}

void calls::cube_fill(Core& core, Address dst, const abi::Runs* runs, std::uint32_t word) {
  if (runs->count == 0 || runs->length == 0) return;
  const uint64_t pitch = uint64_t{runs->length} + runs->dst_gap;
  std::byte* to = operand_in(core, {dst, reach(runs->count, pitch) + runs->length, Access::write},
                             {Memory::l1, Memory::l0a, Memory::l0b}, "A1, B1, A2 or B2");
  narrow(core, {runs->length, {{{runs->count, pitch}}}});
  for (uint64_t i = 0; i < runs->count; ++i) {
    core.loops().fractal->fill(to + i * pitch, runs->length, word);
  }
}

void calls::cube_mmad(Core& core, Address dst, Address a, Address b, const abi::Mmad* how) {
  constexpr uint64_t most = 4095;
  check_size("m", how->m, most);
  check_size("n", how->n, most);
  check_size("k", how->k, most);
  if (how->m == 0 || how->n == 0 || how->k == 0) return;
  const uint64_t c0 = 8 * block_bytes / abi::bits_of(how->type);
  const uint64_t m = round_up(how->m, fractal_lines);
  const uint64_t n = round_up(how->n, fractal_lines);
  const uint64_t k = round_up(how->k, c0);
  const uint64_t a_pitch = how->align_k ? round_up(k, fractal_lines) : k;
  const auto read = [&](Address address, uint64_t elements, Memory memory, std::string_view name) {
    return operand_in(core, {address, elements / c0 * block_bytes, Access::read}, {memory}, name);
  };
  // One row is a plain vector.
  simd::Operand left = how->m == 1 ? simd::Operand{read(a, k, Memory::l0a, "A2"), {k}, {1}}
                                   : simd::Operand{read(a, m * a_pitch, Memory::l0a, "A2"),
                                                   {c0, fractal_lines, fractal_lines * a_pitch},
                                                   {1, c0, fractal_lines * c0}};
  simd::Operand right = {read(b, n * k, Memory::l0b, "B2"), {c0}, {1, c0, n * c0}};

  const uint64_t bytes = m * n * sizeof(float);
  constexpr std::uint32_t sum_fractal = fractal_lines * simd::sum_line_bytes;
  simd::Sums sums = {
      operand_in(core, {dst, bytes, Access::write, sum_fractal}, {Memory::l0c}, "CO1"),
      simd::strip_columns, simd::strip_columns * m};
  if (!how->from_zero) {
    const bool is_row = memory_at(how->start) == Memory::bias;
    sums.start = is_row ? simd::Start::bias : simd::Start::kept;
    sums.bias = operand_in(core, {how->start, is_row ? bytes / m : bytes, Access::read},
                           {Memory::bias, Memory::l0c}, "C2 or CO1");
    if (!is_row && sums.bias != sums.data) std::memmove(sums.data, sums.bias, bytes);
  }
  if (core.observer != nullptr) [[unlikely]] {
    core.observer->operation.set_product({{how->type, how->m, how->n, how->k}, left, right, sums});
  }
  if (how->hf32) {
    auto& rounded = per_thread<std::array<Scratch, 2>, struct ForHf32>();
    const auto round = [](simd::Operand& operand, std::size_t count, Scratch& to) {
      operand.data = round_to_hf32(to.reserve(count * sizeof(float)), operand.data, count);
    };
    round(left, how->m == 1 ? k : m * a_pitch, rounded[0]);
    round(right, n * k, rounded[1]);
  }
  // The last strip is computed in full, as a later product often relies on zeros from B's padding.
  core.loops().gemm->multiply({how->type, how->m, n, how->k}, left, right, sums, gemm_scratch());
}

void calls::callback_load(Core& core, Address dst, const abi::Anywhere* src,
                          const abi::Load* load) {
  cube_load(core, dst, src, load);
}

void calls::callback_fill(Core& core, Address dst, const abi::Runs* runs, std::uint32_t word) {
  cube_fill(core, dst, runs, word);
}

}  // namespace ascjit::runtime
