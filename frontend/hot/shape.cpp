#include "frontend/hot/shape.h"

#include <intrinsics/abi/permute.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

namespace ascjit::frontend::hot {
namespace {

using abi::block_bytes;

/// The lanes of a call: the first `row` of each repeat, and `lanes` in total.
struct Coverage {
  std::uint64_t row = 0;
  std::uint64_t lanes = 0;
  bool has_holes = false;  ///< The mask leaves out some of those.

  std::uint64_t repeats() const { return llvm::divideCeil(lanes, row); }
};

class Describer {
 public:
  Describer(const Inputs& inputs, const abi::Architecture& architecture)
      : inputs_(inputs), architecture_(architecture) {}

  Shape run(const llvm::CallInst& call) {
    if (const auto view = as<calls::map>(call)) map(*view);
    if (const auto view = as<calls::map_repeats>(call)) map_repeats(*view);
    if (const auto view = as<calls::reduce>(call)) reduce(*view);
    if (const auto view = as<calls::reduce_repeats>(call)) reduce_repeats(*view);
    if (const auto view = as<calls::reduce_parts>(call)) reduce_parts(*view);
    if (const auto view = as<calls::broadcast_blocks>(call)) broadcast_blocks(*view);
    if (const auto view = as<calls::repeat_rows>(call)) repeat_rows(*view);
    if (const auto view = as<calls::compact>(call)) compact(*view);
    if (const auto view = as<calls::copy_local>(call)) copy_local(*view);
    if (const auto view = as<calls::copy_in>(call)) copy_in(*view);
    if (const auto view = as<calls::copy_out>(call)) copy_out(*view);
    if (const auto view = as<calls::set_mask>(call)) set_mask(get(view->low), get(view->high));
    if (const auto view = as<calls::set_counter_mode>(call)) {
      shape_.registers[counter_mode] = get(view->on);
    }
    if (!is_valid_) return {};
    if (shape_.kind == Kind::opaque) shape_.kind = Kind::nothing;
    if (shape_.computes() && !can_be_a_loop()) shape_.kind = Kind::literal;
    return shape_;
  }

 private:
  using Kind = Shape::Kind;

  /// Returns whether all requirements so far hold.
  bool require(bool holds) { return is_valid_ &= holds; }

  std::uint64_t get(unsigned number) {
    require(inputs_[number].has_value());
    return inputs_[number].value_or(0);
  }
  template <class T>
  static unsigned input_of(const Argument<T>& argument) {
    return input::first_argument + argument.use().getOperandNo();
  }
  template <class T>
  T get(const Argument<T>& argument) {
    return static_cast<T>(get(input_of(argument)));
  }

  void set_mask(std::uint64_t low, std::uint64_t high) {
    shape_.registers[mask_low] = low;
    shape_.registers[mask_high] = high;
  }

  bool start(Kind kind, abi::Formula formula, const Coverage& coverage) {
    if (!require(abi::is_supported(formula, architecture_.instructions)) || coverage.lanes == 0) {
      return false;
    }
    shape_.kind = kind;
    shape_.formula = formula;
    shape_.lanes = coverage.lanes;
    shape_.writes_all = !coverage.has_holes;
    return true;
  }

  void set_operand(int index, const Argument<abi::Address>& address, Layout layout,
                   std::uint32_t alignment = block_bytes) {
    const std::uint64_t at = get(address);
    require(at % alignment == 0 && at + layout.span() <= architecture_.capacity(abi::Memory::ub));
    shape_.operands[index] = {input_of(address), 0, std::move(layout)};
  }

  std::uint64_t lanes_of(abi::Formula formula) {
    return require(abi::is_supported(formula, architecture_.instructions)) ? abi::lanes_of(formula)
                                                                           : 1;
  }

  void reset_mask() {
    set_mask(UINT64_MAX, UINT64_MAX);
    shape_.registers[counter_mode] = 0;
  }

  Coverage cover_count(std::int32_t count, abi::Formula formula) {
    reset_mask();
    require(count >= 0);
    return {lanes_of(formula), static_cast<std::uint64_t>(count)};
  }

  Coverage cover(abi::Mask mask, std::uint64_t repeats, abi::Formula formula) {
    using Bits = unsigned __int128;
    const auto first = [](std::uint64_t n) { return n >= 128 ? ~Bits{0} : (Bits{1} << n) - 1; };
    const std::uint64_t lanes = lanes_of(formula);
    if (mask.form == abi::MaskForm::all) return {lanes, lanes * repeats};
    const bool stored = mask.form == abi::MaskForm::stored;
    if (stored) mask.low = get(mask_low);
    if (get(counter_mode) != 0) {
      if (!stored) set_mask(mask.low, 0);
      require(mask.low <= INT32_MAX);
      return {lanes, mask.low};
    }
    if (stored) mask.high = get(mask_high);
    Bits bits =
        mask.form == abi::MaskForm::first ? first(mask.low) : Bits{mask.high} << 64 | mask.low;
    if (!stored) set_mask(static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64));
    bits &= first(lanes);
    std::uint64_t row = 0;
    while ((bits & ~first(row)) != 0) ++row;
    return {row, row * repeats, bits != first(row)};
  }

  Coverage cover(const Argument<const abi::Mask*>& pointer, std::int32_t repeats,
                 abi::Formula formula) {
    if (llvm::isa<llvm::ConstantPointerNull>(pointer.get())) return cover_count(repeats, formula);
    require(repeats >= 0 && !llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer.get()));
    constexpr unsigned at = input::first_of_mask;
    return cover({static_cast<abi::MaskForm>(get(at)), get(at + 1), get(at + 2)}, repeats, formula);
  }

  /// If a strided layout cannot express it exactly, the result has more lanes than the call.
  Layout strided(std::uint32_t bits, abi::Strides strides, const Coverage& coverage) const {
    const std::uint64_t block_lanes = 8 * block_bytes / bits;
    const std::uint64_t unit = bits == 1 ? abi::lanes_of(shape_.formula) : 8 * block_bytes;
    const std::uint64_t row = std::min(coverage.row, coverage.lanes);
    const Dimension repeats{coverage.repeats(), abi::repeat_stride(strides) * unit};
    if (abi::block_stride(strides) != 1 && row > block_lanes) {
      const Dimension blocks{llvm::divideCeil(row, block_lanes),
                             std::uint64_t{abi::block_stride(strides)} * 8 * block_bytes};
      return {bits, {{block_lanes, bits}, blocks, repeats}};
    }
    const Layout whole(bits, {{row, bits}, repeats});
    return whole.is_dense() ? Layout::dense(bits, coverage.lanes) : whole;
  }

  void map(const calls::map& call) {
    const abi::Formula formula = get(call.formula);
    if (!start(Kind::map, formula, cover_count(get(call.count), formula))) return;
    for (const auto [i, address] : llvm::enumerate(std::array{call.dst, call.a, call.b, call.c})) {
      const std::uint32_t bits = abi::bits_of(abi::operand_type(formula, i));
      if (bits != 0) set_operand(i, address, Layout::dense(bits, shape_.lanes));
    }
  }

  void map_repeats(const calls::map_repeats& call) {
    const abi::Formula formula = get(call.formula);
    const Coverage coverage = cover({get(call.mask_form), get(call.mask_low), get(call.mask_high)},
                                    get(call.repeats), formula);
    if (!start(Kind::map, formula, coverage)) return;
    const std::array strides{call.dst_strides, call.a_strides, call.b_strides, call.c_strides};
    for (const auto [i, address] : llvm::enumerate(std::array{call.dst, call.a, call.b, call.c})) {
      const std::uint32_t bits = abi::bits_of(abi::operand_type(formula, i));
      if (bits != 0) set_operand(i, address, strided(bits, get(strides[i]), coverage));
    }
  }

  /// Returns the bits of an element, or 0 if there is nothing to reduce.
  std::uint32_t start_reduction(Kind kind, abi::Formula formula, const Coverage& coverage,
                                const Argument<abi::Address>& src, abi::Strides strides) {
    if (!start(kind, formula, coverage)) return 0;
    const std::uint32_t bits = abi::bits_of(abi::src_of(formula));
    shape_.row = std::min(coverage.row, coverage.lanes);
    set_operand(1, src, strided(bits, strides, coverage));
    return bits;
  }

  void reduce(const calls::reduce& call) {
    const abi::Formula formula = get(call.formula);
    const std::uint32_t bits = start_reduction(
        Kind::reduce, formula, cover_count(get(call.count), formula), call.src, abi::strides(1, 8));
    if (bits != 0) set_operand(0, call.dst, Layout::dense(bits, 1), bits / 8);
  }

  std::uint16_t stride_of(const Argument<std::int32_t>& stride) {
    require(get(stride) >= 0 && get(stride) <= UINT16_MAX);
    return static_cast<std::uint16_t>(get(stride));
  }

  void reduce_repeats(const calls::reduce_repeats& call) {
    const abi::Formula formula = get(call.formula);
    const Coverage coverage = cover(call.mask, get(call.repeats), formula);
    const std::uint32_t bits = start_reduction(Kind::reduce, formula, coverage, call.src,
                                               abi::strides(1, stride_of(call.repeat_stride)));
    if (bits == 0) return;
    set_operand(0, call.dst, Layout::dense(bits, get(call.with_index) ? 2 : 1), bits / 8);
    // This call adds its repeats as a tree, and a loop adds them in sequence.
    const bool is_tree = abi::op_of(formula) == abi::Op::reduce_sum && coverage.repeats() > 1;
    if (is_tree || get(call.with_index) || coverage.has_holes) shape_.kind = Kind::literal;
  }

  void reduce_parts(const calls::reduce_parts& call) {
    const abi::Formula formula = get(call.formula);
    const abi::Order order = get(call.order);
    require(get(call.repeats) <= UINT8_MAX && order <= abi::Order::index);
    const Coverage coverage = cover(call.mask, get(call.repeats), formula);
    const std::uint32_t bits =
        start_reduction(Kind::parts, formula, coverage, call.src,
                        abi::strides(stride_of(call.block_stride), stride_of(call.repeat_stride)));
    if (bits == 0) return;
    shape_.part = get(call.part);
    const std::uint32_t part_lanes = abi::part_lanes(shape_.part, abi::lanes_of(formula));
    const std::uint32_t result_bits = 8 * abi::result_bytes(order, bits / 8);
    const std::uint64_t unit = std::uint64_t{abi::lanes_of(formula) / part_lanes} * result_bits;
    const Layout results(result_bits, {{llvm::divideCeil(shape_.row, part_lanes), result_bits},
                                       {coverage.repeats(), stride_of(call.dst_stride) * unit}});
    set_operand(0, call.dst, results, std::min<std::uint64_t>(unit / 8, block_bytes));
    shape_.writes_all &= coverage.lanes % shape_.row == 0;
    if (order != abi::Order::value) shape_.kind = Kind::literal;
  }

  bool start_move(std::uint32_t bits, std::uint64_t lanes) {
    const abi::Type type = bits == 16 ? abi::Type::u16 : abi::Type::u32;
    require(bits == 16 || bits == 32);
    return start(Kind::map, abi::formula(abi::Op::copy, type, type), {lanes, lanes});
  }

  void broadcast_blocks(const calls::broadcast_blocks& call) {
    const std::uint32_t bits = 8 * get(call.size);
    const std::uint64_t row = 8 * abi::repeat_bytes / std::max(bits, 1U);
    if (!start_move(bits, row * get(call.repeats))) return;
    set_operand(0, call.dst, strided(bits, get(call.dst_strides), {row, shape_.lanes}));
    set_operand(1, call.src, {bits, {{row / 8, 0}, {8 * std::uint64_t{get(call.repeats)}, bits}}});
  }

  /// For a move to a dense result. A short, uneven row would slow the other ops of its nest.
  void finish_move(const Argument<abi::Address>& dst) {
    constexpr std::uint64_t long_row = 64;
    const std::uint64_t row = shape_.operands[1].layout.dimensions()[0].count;
    set_operand(0, dst, Layout::dense(shape_.operands[1].layout.bits(), shape_.lanes));
    if (row < std::min(long_row, shape_.lanes) && !std::has_single_bit(row))
      shape_.kind = Kind::literal;
  }

  void repeat_rows(const calls::repeat_rows& call) {
    const std::uint32_t bits = abi::bits_of(get(call.type));
    const std::uint64_t rows = get(call.rows);
    const std::uint64_t width = get(call.width);
    const std::uint64_t copies = get(call.copies);
    require(std::max({rows, width, copies}) <= architecture_.capacity(abi::Memory::ub));
    if (!start_move(bits, rows * width * copies)) return;
    set_operand(1, call.src, {bits, {{width, bits}, {copies, 0}, {rows, width * bits}}});
    finish_move(call.dst);
    // The runtime goes backwards.
    if (may_meet(shape_.operands[0].layout, shape_.operands[1].layout,
                 std::int64_t{get(call.src)} - get(call.dst))) {
      shape_.kind = Kind::literal;
    }
  }

  void compact(const calls::compact& call) {
    reset_mask();
    if (!require(abi::is_built_in(get(call.pattern)))) return;
    const auto [period, phase] = abi::selection_of(get(call.pattern));
    const std::uint32_t bits = 8 * get(call.size);
    const std::uint64_t count = get(call.count);
    const std::uint64_t repeats = get(call.repeats);
    require(count % period == 0 && count <= architecture_.capacity(abi::Memory::ub));
    if (!start_move(bits, count / period * repeats)) return;
    // The layout of all elements, and then of every period-th.
    const Layout all = strided(bits, get(call.src_strides), {count, count * repeats});
    llvm::SmallVector<Dimension> dimensions(all.dimensions());
    if (!require(all.lanes() == count * repeats && dimensions[0].stride == bits)) return;
    dimensions[0] = {dimensions[0].count / period, std::uint64_t{bits} * period};
    set_operand(1, call.src, {bits, dimensions});
    shape_.operands[1].offset = phase * bits / 8;
    finish_move(call.dst);
  }

  void copy_local(const calls::copy_local& call) {
    const std::uint64_t bytes = get(call.bytes);
    require(bytes != 0 && bytes % 4 == 0);
    if (!start_move(32, bytes / 4 * get(call.bursts))) return;
    const auto side = [&](std::uint64_t gap) {
      require(gap <= UINT32_MAX);
      return Layout(32, {{bytes / 4, 32}, {get(call.bursts), 8 * (bytes + gap)}});
    };
    set_operand(0, call.dst, side(get(call.dst_gap)));
    set_operand(1, call.src, side(get(call.src_gap)));
  }

  template <class View>
  bool start_copy(Kind kind, const View& call, std::uint64_t local_bytes) {
    const std::uint64_t bytes = get(call.bytes);
    if (get(call.bursts) == 0) return false;
    require(std::max(get(call.local_gap), get(call.global_gap)) <= UINT32_MAX &&
            get(call.bursts) <= UINT16_MAX);
    shape_.kind = bytes != 0 ? kind : Kind::literal;  // the runtime may warn of an empty copy
    if (!is_valid_ || bytes == 0) return false;
    shape_.window = Window::of(bytes, get(call.bursts), local_bytes + get(call.local_gap),
                               bytes + get(call.global_gap));
    return true;
  }

  void copy_in(const calls::copy_in& call) {
    const abi::Padding padding = get(call.padding);
    const std::uint32_t element = abi::element_of(padding);
    const std::uint64_t left = std::uint64_t{abi::left_of(padding)} * std::min(element, 8U);
    const std::uint64_t right = std::uint64_t{abi::right_of(padding)} * std::min(element, 8U);
    const std::uint64_t bytes = get(call.bytes);
    const std::uint64_t padded = llvm::alignTo(left + bytes + right, block_bytes);
    require(left <= block_bytes && right <= block_bytes);
    if (!start_copy(Kind::copy_in, call, padded)) return;
    set_operand(0, call.local,
                {8, {{padded, 8}, {get(call.bursts), 8 * (padded + get(call.local_gap))}}});
    shape_.is_plain = left == 0;
    shape_.padded_bytes = padded;
    shape_.pads_with_first = left + right == 0;
    if ((shape_.pads_with_first || abi::is_given(padding)) && std::has_single_bit(element) &&
        element <= 8 && bytes % element == 0) {
      shape_.pad_element = element;
    }
  }

  void copy_out(const calls::copy_out& call) {
    if (!start_copy(Kind::copy_out, call, llvm::alignTo(get(call.bytes), block_bytes))) return;
    set_operand(1, call.local, shape_.window.local());
    shape_.is_plain = inputs_[atomic_mode] == static_cast<std::uint64_t>(abi::Atomic::none);
  }

  /// Whether the lanes may be computed in order, any number at a time.
  bool can_be_a_loop() {
    const Operand& dst = shape_.operands[0];
    const bool is_map = shape_.kind == Kind::map;
    if (is_map && dst.layout.lanes() != shape_.lanes) shape_.writes_all = false;
    if (!shape_.writes_all || !dst.layout.is_injective()) return false;
    if (dst.layout.bits() < 8 && dst.layout.dimensions()[0].count * dst.layout.bits() % 8 != 0) {
      return false;
    }
    return llvm::all_of(llvm::drop_begin(shape_.operands), [&](const Operand& src) {
      if (!src.exists()) return true;
      const auto distance =
          static_cast<std::int64_t>(get(src.address) + src.offset - get(dst.address));
      return src.layout.lanes() == shape_.lanes &&
             (shape_.kind == Kind::reduce ||
              relate(dst.layout, src.layout, distance) != relation::tangled);
    });
  }

  const Inputs& inputs_;
  const abi::Architecture& architecture_;
  Shape shape_;
  bool is_valid_ = true;
};

template <class View>
bool find_parameters(const llvm::Instruction& instruction, Parameters& found) {
  const std::optional<View> call = as<View>(instruction);
  if (!call) return false;
  llvm::SmallVector<const llvm::Use*> data = {&call->site.use()};
  if constexpr (requires { call->scalar; }) {
    found.scalar = call->scalar;
    data.push_back(&call->scalar.use());
  }
  if constexpr (requires { call->pad_value; }) data.push_back(&call->pad_value.use());
  if constexpr (requires { call->mask; }) found.mask = call->mask;
  if constexpr (requires { call->global; }) {
    found.global = call->global;
    found.buffer = call->buffer;
  }
  for (const llvm::Use& use : call->instruction->args()) {
    if (use->getType()->isIntegerTy() && !llvm::is_contained(data, &use)) {
      found.numbers.push_back(use.getOperandNo());
    }
  }
  return true;
}

}  // namespace

std::optional<Parameters> parameters_of(const llvm::Instruction& instruction) {
  // A nest cannot provide a call's result.
  if (abi_call(instruction) == nullptr || !instruction.use_empty()) return std::nullopt;
  const auto find_among = [&]<class... View>() -> std::optional<Parameters> {
    Parameters found;
    if ((find_parameters<View>(instruction, found) || ...)) return found;
    return std::nullopt;
  };
  return find_among.operator()<calls::map, calls::map_repeats, calls::reduce, calls::reduce_repeats,
                               calls::reduce_parts, calls::broadcast_blocks, calls::repeat_rows,
                               calls::compact, calls::copy_local, calls::copy_in, calls::copy_out,
                               calls::set_mask, calls::set_counter_mode>();
}

Shape describe(const llvm::CallInst& call, const Inputs& inputs,
               const abi::Architecture& architecture) {
  if (is_hidden_from_fusion(call)) return {};
  return Describer(inputs, architecture).run(call);
}

}  // namespace ascjit::frontend::hot
