// Matmul: checks its matrices, hands them to the matrix loops, and writes the results.

#include "intrinsics/runtime/matmul.h"

#include <intrinsics/abi/matmul.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/global.h"
#include "intrinsics/runtime/hf32.h"
#include "intrinsics/runtime/scratch.h"
#include "intrinsics/simd/fractal.h"

namespace ascjit::runtime {
namespace {

using abi::MatmulCall;
using abi::Type;
using simd::Axis;
using std::size_t;
using Step = MatmulCall::Step;

constexpr size_t sum_bytes = 4;
constexpr size_t fractal_rows = 16;
/// More than any chip's global memory holds, and far from overflow.
constexpr std::uint64_t most_elements = std::uint64_t{1} << 40;

size_t bytes_of(Type type, size_t elements) { return (elements * abi::bits_of(type) + 7) / 8; }
size_t whole_strips(size_t columns) { return (columns + 15) / 16 * 16; }
/// An odd number of cache lines, so that rows do not compete for the caches' sets.
size_t pitch_of_sums(size_t columns) { return whole_strips(columns) | simd::strip_columns; }
Type sum_type(Type operand) { return abi::is_floating(operand) ? Type::f32 : Type::i32; }

/// The element type of the operands that the loops receive.
Type product_type(const MatmulCall& call) {
  return call.a.decoding != nullptr ? Type::f16 : call.a.type;
}

void decode_halves(std::byte* to, const std::byte* codes, size_t count,
                   const std::uint16_t* decoding) {
  std::transform(codes, codes + count, reinterpret_cast<std::uint16_t*>(to),
                 [=](std::byte code) { return decoding[static_cast<int>(code)]; });
}

/// The memory layout of a matrix, after any transposition.
struct Layout {
  Axis rows;
  Axis columns;

  size_t offset(size_t row, size_t column) const {
    return offset_of(rows, row) + offset_of(columns, column);
  }
};

Layout layout_of(const abi::Matrix& matrix, size_t least_strip = 0) {
  if (matrix.pitch <= 0 || matrix.pitch > INT32_MAX) {
    fail("is given an original shape with a side of {}\ncheck the tiling's M, N, Ka and Kb",
         matrix.pitch);
  }
  const auto pitch = static_cast<size_t>(matrix.pitch);
  const size_t strip = std::max<size_t>(8 * abi::block_bytes / bits_of(matrix.type), least_strip);
  const Layout stored =
      matrix.fractal ? Layout{{strip}, {1, strip, pitch * strip}} : Layout{{pitch}, {1}};
  return matrix.transposed ? Layout{stored.columns, stored.rows} : stored;
}

/// The bytes that hold `rows` by `columns` of a matrix, from its first element.
Pattern runs_of(const abi::Matrix& matrix, const Layout& layout, size_t rows, size_t columns) {
  if (matrix.transposed) std::swap(rows, columns);
  const Axis& down = matrix.transposed ? layout.columns : layout.rows;
  const Axis& across = matrix.transposed ? layout.rows : layout.columns;
  const size_t width = std::min(columns, across.group);
  return {bytes_of(matrix.type, width),
          {{{rows, bytes_of(matrix.type, down.stride)},
            {std::max<size_t>(columns / width, 1), bytes_of(matrix.type, across.group_stride)}}}};
}

/// The checked memory of a matrix's first `elements`.
class MatrixSpan {
 public:
  MatrixSpan(const Core& core, const abi::Matrix& matrix, size_t elements, Access access) {
    if (elements > most_elements || matrix.skipped > most_elements) {
      fail("is given a matrix that is larger than any memory\ncheck the tiling's shapes");
    }
    const size_t skipped = bytes_of(matrix.type, matrix.skipped);
    const size_t bytes = bytes_of(matrix.type, elements);
    if (matrix.buffer == nullptr) {
      data_ = on_chip(core, {matrix.local, skipped + bytes, access}) + skipped;
      narrow(core, {bytes}, matrix.type, skipped);
      return;
    }
    data_ = static_cast<std::byte*>(const_cast<void*>(matrix.global)) + skipped;
    if (check_global(core, *matrix.buffer, data_, bytes, access)) return;
    overruns_ = true;
    if (access == Access::write) return;
    if (bytes > matrix.buffer->readable + (size_t{1} << 28)) {
      fail("reads a matrix of {} bytes from a buffer of {}\ncheck the tiling's shapes", bytes,
           matrix.buffer->readable);
    }
    read_clipped(core, clipped_.reserve(bytes), *matrix.buffer, data_, bytes);
    data_ = clipped_.data();
  }

  std::byte* data() const { return data_; }
  bool overruns() const { return overruns_; }

 private:
  std::byte* data_ = nullptr;
  bool overruns_ = false;
  Scratch clipped_;
};

/// A or B.
class Factor {
 public:
  Factor(const Core& core, const MatmulCall& call, simd::Side side)
      : is_a_(side == simd::Side::a),
        type_(product_type(call)),
        layout_(layout_of(is_a_ ? call.a : call.b)),
        elements_(1 + (is_a_ ? layout_.offset(call.m - 1, call.k - 1)
                             : layout_.offset(call.k - 1, call.n - 1))),
        extent_(core, is_a_ ? call.a : call.b, elements_, Access::read),
        data_(extent_.data()) {
    const abi::Matrix& matrix = is_a_ ? call.a : call.b;
    const size_t rows = is_a_ ? call.m : call.k;
    const size_t columns = is_a_ ? call.k : call.n;
    narrow(core, runs_of(matrix, layout_, rows, columns), matrix.type);
    if (call.hf32 || matrix.decoding != nullptr) convert(matrix, rows, columns);
  }

  /// `line` must start a fractal.
  simd::Operand from(size_t line) const {
    const Axis& lines = is_a_ ? layout_.rows : layout_.columns;
    return {data_ + bytes_of(type_, offset_of(lines, line)), lines,
            is_a_ ? layout_.columns : layout_.rows};
  }

 private:
  /// Rounds or decodes the elements into a matrix with no gaps. In a tile of a wide matrix, the
  /// gaps are far larger than the elements.
  void convert(abi::Matrix matrix, size_t rows, size_t columns) {
    const bool transposed = std::exchange(matrix.transposed, false);
    if (transposed) std::swap(rows, columns);
    const Layout given = layout_of(matrix);
    matrix.pitch = static_cast<std::int64_t>(matrix.fractal ? rows : columns);
    const Layout packed = layout_of(matrix);
    converted_.reserve(bytes_of(type_, packed.offset(rows - 1, columns - 1) + 1));
    for (size_t column = 0; column < columns; column += given.columns.group) {
      const size_t count = std::min(columns - column, given.columns.group);
      for (size_t row = 0; row < rows; ++row) {
        std::byte* to = converted_.data() + bytes_of(type_, packed.offset(row, column));
        const std::byte* from = data_ + bytes_of(matrix.type, given.offset(row, column));
        if (matrix.decoding != nullptr) {
          decode_halves(to, from, count, matrix.decoding);
        } else {
          round_to_hf32(to, from, count);
        }
      }
    }
    data_ = converted_.data();
    layout_ = transposed ? Layout{packed.columns, packed.rows} : packed;
  }

  bool is_a_;
  Type type_;
  Layout layout_;
  size_t elements_;
  MatrixSpan extent_;
  Scratch converted_;
  const std::byte* data_;
};

/// Makes `sums` start from the bias of some columns, if the call has one.
void start_from_bias(const Core& core, const MatmulCall& call, size_t first, size_t count,
                     simd::Sums& sums) {
  const Type type = call.bias.type;
  if (type == Type::none) return;
  const MatrixSpan bias(core, call.bias, first + count, Access::read);
  auto& [given, widened] = per_thread<std::array<Scratch, 2>, struct ForBias>();
  const size_t padded = whole_strips(count);
  std::memcpy(given.reserve(padded * sum_bytes), bias.data() + bytes_of(type, first),
              bytes_of(type, count));
  sums.start = simd::Start::bias;
  sums.bias = given.data();
  if (type != Type::f16) return;
  core.loops().fractal->widen_halves(widened.reserve(padded * sum_bytes), given.data(), padded);
  sums.bias = widened.data();
}

/// `rows` by `columns` of C, from the call's row and column.
class Output {
 public:
  Output(Core& core, const MatmulCall& call, Type sums, size_t rows, size_t columns)
      : core_(core),
        c_(call.c),
        sums_(sums),
        atomic_(atomic_of(core, call)),
        layout_(layout_of(c_, simd::strip_columns)),
        extent_(core, c_, layout_.offset(call.row + rows - 1, call.column + columns - 1) + 1,
                Access::write),
        turn_(is_shared() ? &core.launch().output_turns() : nullptr,
              static_cast<std::uint32_t>(core.block_index), at(call.row, call.column)) {
    if (core.observer != nullptr) [[unlikely]] {
      narrow(core, runs_of(c_, layout_, rows, columns), c_.type,
             bytes_of(c_.type, layout_.offset(call.row, call.column)));
      core.observer->operation.atomic = atomic_;
    }
    columns += call.column;
    if (c_.type == sums || (abi::is_floating(c_.type) && sums == Type::f32)) return;
    factors_.assign(columns + simd::strip_columns, call.factor);
    if (call.factors.type == Type::none) return;
    std::memcpy(factors_.data(), MatrixSpan(core, call.factors, columns, Access::read).data(),
                columns * sizeof(std::uint64_t));
  }

  /// Whether the loops may now store their sums at at(), as they are, in rows.
  bool takes_sums() {
    return c_.type == sums_ && !c_.fractal && atomic_ == abi::Atomic::none && !extent_.overruns() &&
           turn_.try_take();
  }
  std::byte* at(size_t row, size_t column) const {
    return extent_.data() + bytes_of(c_.type, layout_.offset(row, column));
  }

  /// Writes `rows` by `columns` sums, whose rows are `pitch` apart and padded to whole strips.
  void write(const std::byte* sums, size_t pitch, size_t row, size_t column, size_t rows,
             size_t columns) {
    turn_.take();
    auto& converted = per_thread<Scratch, struct ForResults>();
    const size_t size = bytes_of(c_.type, 1);
    const size_t strip = layout_.columns.group;
    for (size_t i = 0; i < rows; ++i) {
      const std::byte* from = sums + i * pitch * sum_bytes;
      if (c_.type != sums_) {
        core_.loops().fractal->drain({.from = sums_,
                                      .to = c_.type,
                                      .factors = factors_.empty() ? nullptr : &factors_[column],
                                      .src = from,
                                      .strip_stride = simd::sum_line_bytes,
                                      .dst = converted.reserve(columns * size),
                                      .rows = 1,
                                      .columns = columns});
        from = converted.data();
      }
      for (size_t j = 0, run = 0; j < columns; j += run) {
        run = std::min(columns - j, strip - ((column + j) & (strip - 1)));
        put(at(row + i, column + j), from + j * size, run * size);
      }
    }
  }

 private:
  /// Whether the block's other vector core may write here too.
  bool is_shared() const {
    return core_.sub_block_count > 1 && c_.buffer != nullptr && atomic_ == abi::Atomic::none;
  }

  static abi::Atomic atomic_of(const Core& core, const MatmulCall& call) {
    if (call.atomic > static_cast<int>(abi::Atomic::min)) {
      fail("is given an enAtomic of {}; it is 0, or 1 to 3 for add, max and min", +call.atomic);
    }
    if (call.atomic != 0 && call.c.buffer == nullptr) {
      fail("is given enAtomic with a local tensor; only global memory has atomic writes");
    }
    // SetAtomicAdd and related calls apply only on the core that computes the product on the
    // device.
    const bool inherits =
        call.atomic == 0 && call.c.buffer != nullptr && core.side != abi::Side::vector;
    return inherits ? core.atomic : static_cast<abi::Atomic>(call.atomic);
  }

  void put(std::byte* to, const std::byte* from, size_t bytes) const {
    const abi::Atomic mode = std::exchange(core_.atomic, atomic_);
    const Type type = std::exchange(core_.atomic_type, c_.type);
    if (extent_.overruns()) {
      write_clipped(core_, *c_.buffer, to, from, bytes);
    } else {
      write_global(core_, to, from, bytes);
    }
    core_.atomic = mode;
    core_.atomic_type = type;
  }

  Core& core_;
  const abi::Matrix& c_;
  Type sums_;
  abi::Atomic atomic_;
  Layout layout_;
  MatrixSpan extent_;
  OutputTurn turn_;
  std::vector<std::uint64_t> factors_;
};

/// Partial sums never show in C, which the block's other vector core may be reading.
void multiply_all(Core& core, const MatmulCall& call) {
  constexpr size_t piece = 2048;
  const Factor a(core, call, simd::Side::a);
  const Factor b(core, call, simd::Side::b);
  const size_t m = call.m;
  const size_t n = call.n;
  Output output(core, call, sum_type(product_type(call)), m, n);
  if (core.observer != nullptr) {
    if (call.bias.type != Type::none) MatrixSpan(core, call.bias, n, Access::read);
    before_write(core, abi::Call::matmul);
  }
  auto& partial = per_thread<Scratch, struct ForPieces>();
  for (size_t i = 0; i < m; i += piece) {
    for (size_t j = 0; j < n; j += piece) {
      const simd::ProductShape shape = {product_type(call), std::min(piece, m - i),
                                        std::min(piece, n - j), static_cast<size_t>(call.k)};
      const size_t pitch = pitch_of_sums(shape.n);
      simd::Sums sums = {partial.reserve(shape.m * pitch * sum_bytes), pitch};
      start_from_bias(core, call, j, shape.n, sums);
      const bool direct = output.takes_sums();
      if (direct) {
        sums.finished = output.at(i, j);
        sums.finished_stride = call.c.pitch;
      }
      core.loops().gemm->multiply(shape, a.from(i), b.from(j), sums, gemm_scratch());
      if (!direct) output.write(sums.data, pitch, i, j, shape.m, shape.n);
    }
  }
}

simd::ProductShape shape_of(const MatmulCall& call) {
  return {product_type(call), static_cast<size_t>(call.m), static_cast<size_t>(call.n),
          static_cast<size_t>(call.k)};
}

/// Saves the parts of A and B that the tiles need.
void read_operands(const Core& core, const MatmulCall& call, MatmulState& state) {
  const Factor a(core, call, simd::Side::a);
  const Factor b(core, call, simd::Side::b);
  const simd::ProductShape shape = shape_of(call);
  const simd::GemmLoops& gemm = *core.loops().gemm;
  state.shape = {};
  // A bias on the chip may change from tile to tile, and the checker sees each tile read its own.
  const bool fixed_bias =
      call.bias.type == Type::none || (call.bias.buffer != nullptr && core.observer == nullptr);
  state.has_product = shape.m <= fractal_rows && !call.accumulate && fixed_bias;
  if (state.has_product) {
    const size_t pitch = pitch_of_sums(shape.n);
    simd::Sums sums = {state.a.reserve(shape.m * pitch * sum_bytes), pitch};
    start_from_bias(core, call, 0, shape.n, sums);
    gemm.multiply(shape, a.from(0), b.from(0), sums, gemm_scratch());
  } else {
    gemm.pack(shape.type, simd::Side::a, a.from(0), shape.m, shape.k,
              state.a.reserve(simd::packed_bytes(shape.m, shape.k)));
    gemm.pack(shape.type, simd::Side::b, b.from(0), shape.n, shape.k,
              state.b.reserve(simd::packed_bytes(shape.n, shape.k)));
  }
  state.shape = shape;
}

void multiply_tile(const Core& core, const MatmulCall& call, MatmulState& state) {
  const size_t row = call.row;
  const size_t column = call.column;
  const size_t rows = call.rows;
  const size_t columns = call.columns;
  if (row % fractal_rows != 0 || column % fractal_rows != 0) {
    fail("reaches a tile at row {}, column {}\nbaseM and baseN must be multiples of 16", row,
         column);
  }
  if (rows * columns > core.capacity(abi::Memory::l0c) / sum_bytes) {
    fail("computes a tile of {} by {}, whose sums exceed the {} bytes of L0C\nlower baseM or baseN",
         rows, columns, core.capacity(abi::Memory::l0c));
  }
  if (call.accumulate && (state.rows != rows || state.columns != columns)) {
    fail("is given enPartialSum, but the last Iterate left no tile of {} by {}", rows, columns);
  }
  const size_t pitch = whole_strips(columns);
  simd::Sums sums = {state.sums.reserve(rows * pitch * sum_bytes), pitch};
  const auto start_sums = [&] {
    if (call.accumulate) {
      sums.start = simd::Start::kept;
    } else {
      start_from_bias(core, call, column, columns, sums);
    }
  };
  const simd::ProductShape& whole = state.shape;
  if (call.step == Step::first_tile && call.rows == call.m && call.columns == call.n) {
    // No other tile needs the operands.
    const Factor a(core, call, simd::Side::a);
    const Factor b(core, call, simd::Side::b);
    start_sums();
    state.shape = {product_type(call)};
    core.loops().gemm->multiply(shape_of(call), a.from(0), b.from(0), sums, gemm_scratch());
  } else {
    if (call.step == Step::first_tile || row + rows > whole.m || column + columns > whole.n ||
        (state.has_product && call.accumulate)) {
      read_operands(core, call, state);
    }
    if (state.has_product) {
      for (size_t i = 0; i < rows; ++i) {
        std::memcpy(sums.data + i * pitch * sum_bytes,
                    state.a.data() + (i * pitch_of_sums(whole.n) + column) * sum_bytes,
                    columns * sum_bytes);
      }
    } else {
      start_sums();
      core.loops().gemm->multiply_packed({whole.type, rows, columns, whole.k},
                                         {state.a.data(), whole.m, row},
                                         {state.b.data(), whole.n, column}, sums);
    }
  }
  state.rows = rows;
  state.columns = columns;
}

void write_tile(Core& core, const MatmulCall& call, const MatmulState& state) {
  if (call.rows == 0 || state.rows == 0) {
    fail("has no tile to write\nit must follow an Iterate that returned true");
  }
  Output output(core, call, sum_type(state.shape.type), state.rows, state.columns);
  before_write(core, abi::Call::matmul);
  output.write(state.sums.data(), whole_strips(state.columns), call.row, call.column, state.rows,
               state.columns);
}

/// An object with no slot takes the least recently used one, and starts with a new state.
MatmulState& state_of(MatmulStates& states, const MatmulCall& call) {
  const bool is_new = call.object == 0;
  const std::uint32_t object = is_new ? ++states.objects : call.object;
  auto* state = std::ranges::find(states.slots, object, &MatmulState::object);
  const bool is_kept = state != states.slots.end();
  if (!is_new && !is_kept && (call.step == Step::write_tile || call.accumulate)) {
    fail("has lost its tile\nascjit keeps the tiles of only the last {} objects that were used",
         states.slots.size());
  }
  if (!is_kept) state = std::ranges::min_element(states.slots, {}, &MatmulState::last_use);
  if (is_new || !is_kept) {
    state->object = object;
    state->shape = {};
    state->rows = state->columns = 0;
  }
  state->last_use = ++states.uses;
  return *state;
}

}  // namespace

std::uint32_t calls::matmul(Core& core, const MatmulCall* given) {
  const MatmulCall& call = *given;
  if (call.m < 0 || call.n < 0 || call.k <= 0 ||
      static_cast<std::uint64_t>(std::max(call.m, call.n)) * call.k > most_elements) {
    fail(
        "is given a shape of {} by {} by {}\ncheck the tiling, which comes from REGIST_MATMUL_OBJ "
        "or Init, and any SetTail or SetSingleShape",
        call.m, call.n, call.k);
  }
  if (core.observer != nullptr) [[unlikely]] {
    const bool whole = call.step == Step::all;
    set_flow(core, Flow::library);
    core.observer->operation.matmul = static_cast<const abi::TiledMatmulCall*>(given);
    core.observer->operation.product.shape = {
        product_type(call), static_cast<size_t>(whole ? call.m : call.rows),
        static_cast<size_t>(whole ? call.n : call.columns),
        static_cast<size_t>(call.step == Step::write_tile ? 1 : call.k)};
  }
  if (call.step == Step::all) {
    if (call.m != 0 && call.n != 0) multiply_all(core, call);
    return call.object;
  }
  MatmulState& state = state_of(core.matmuls, call);
  call.step == Step::write_tile ? write_tile(core, call, state) : multiply_tile(core, call, state);
  return state.object;
}

std::uint32_t calls::cube_matmul(Core& core, const MatmulCall* call) { return matmul(core, call); }

}  // namespace ascjit::runtime
