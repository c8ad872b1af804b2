// A nest has a loop for each level of its operands' strides. The innermost takes a chunk of a few
// steps at a time. Shorter strides are constant offsets within a chunk.

#include "frontend/hot/nest.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "frontend/fusion/step.h"
#include "frontend/hot/lanes.h"

namespace ascjit::frontend::hot {
namespace {

using llvm::Value;

class NestBuilder {
 public:
  NestBuilder(llvm::IRBuilderBase& builder, fusion::Library& library, llvm::ArrayRef<Action*> nest,
              llvm::ArrayRef<Bindings> bindings, llvm::ArrayRef<Lookahead> lookaheads)
      : b_(builder),
        library_(library),
        mover_(builder, library.step_lanes()),
        nest_(nest),
        bindings_(bindings),
        step_(library.step_lanes()),
        lanes_(nest[0]->shape.lanes) {
    choose_chunk();
    const auto levels = levels_of(nest);
    for (const std::uint64_t level : *levels) {
      if (chunk_ % level != 0) levels_.push_back(level);
    }
    levels_.push_back(lanes_);
    for (std::size_t i = 0; i < nest.size(); ++i) add_streams(i);
    for (const Lookahead& each : lookaheads) add_prefetch(each);
  }

  void run() {
    for (const Action* action : nest_) {
      if (!accumulates(*action)) continue;
      Value* state = states_[action] = fusion::new_slot(b_, abi::fold_state_bytes);
      fold(*action, abi::Phase::begin, state);
    }
    Pointers starts;
    for (const Stream& stream : streams_) starts.push_back(stream.start);
    fusion::emit_either(b_, can_stream(), [&](bool streams) {
      streams_now_ = streams;
      emit_level(levels_.size() - 1, starts);
    });
    for (const auto [action, bound] : llvm::zip(nest_, bindings_)) {
      if (action->shape.kind != Shape::Kind::reduce) continue;
      Value* state = states_.at(action);
      llvm::Type* type = b_.getIntNTy(action->shape.operands[0].layout.bits());
      b_.CreateStore(accumulates(*action)
                         ? b_.CreateTrunc(fold(*action, abi::Phase::finish, state), type)
                         : b_.CreateLoad(type, state),
                     bound.local[0]);
    }
  }

 private:
  using Pointers = llvm::SmallVector<Value*>;
  using Steps = llvm::SmallVector<Value*>;
  using Sources = std::array<Steps, abi::operand_count>;

  /// An operand in memory.
  struct Stream {
    const Action* action;  ///< Null for a prefetch.
    int operand;
    Value* start;
    Layout layout;
    /// For a streaming store: the alignment that every chunk has, if the start has it.
    std::uint64_t alignment = 0;
  };

  static bool accumulates(const Action& action) {
    return action.shape.kind == Shape::Kind::reduce && action.shape.row < action.shape.lanes;
  }

  void choose_chunk() {
    /// The most calls of step functions in a nest that has no loop.
    constexpr std::uint64_t most_unrolled = 40;
    std::uint64_t chain = 0;
    std::uint64_t row = 0;
    for (const Action* action : nest_) {
      chain += fusion::chain_length(action->shape.formula);
      row = std::max(row, action->shape.row);
    }
    seen_nans_ = fusion::nans_after(chain, row != 0);
    // A long chain needs interleaving: eight registers on a CPU with 32, and four on one with 16.
    const std::uint64_t ways = chain >= fusion::long_chain && step_ >= 32 ? 4 : 2;
    chunk_ = std::max(ways * step_, std::bit_ceil(row));
    unrolls_ = llvm::divideCeil(lanes_, step_) * std::max(chain, std::uint64_t{4}) <= most_unrolled;
  }

  void add_streams(std::size_t index) {
    const Action& action = *nest_[index];
    const Shape& shape = action.shape;
    const Bindings& bound = bindings_[index];
    for (int i = 1; i < abi::operand_count; ++i) {
      if (!shape.operands[i].exists() || action.producers[i] != nullptr) continue;
      const std::optional<Route>& route = action.routes[i];
      streams_.push_back({&action, i, route ? bound.routed[i] : bound.local[i],
                          route ? *route->layout : shape.operands[i].layout});
    }
    const Layout& results = shape.operands[0].layout;
    if (shape.kind == Shape::Kind::parts) {
      const std::uint64_t rows = lanes_ / shape.row;
      const Layout by_row(results.bits(),
                          {{shape.row, 0}, {rows, results.bit_of(results.lanes() / rows)}});
      streams_.push_back({&action, 0, bound.local[0], by_row});
    } else if (shape.kind == Shape::Kind::map && action.is_performed) {
      streams_.push_back({&action, 0, bound.local[0], results});
    }
    if (const std::optional<Route>& route = action.routes[0]) {
      Stream& stream = streams_.emplace_back(&action, 0, bound.routed[0], *route->layout);
      if (!route->streams) return;
      stream.alignment = std::min(2 * step_, step_ * stream.layout.bits() / 8);
      for (const std::uint64_t lanes :
           llvm::concat<const std::uint64_t>(levels_, std::array{chunk_})) {
        if (lanes < lanes_)
          stream.alignment = std::gcd(stream.alignment, stream.layout.bit_of(lanes) / 8);
      }
    }
  }

  /// Spreads the prefetch evenly over the lanes.
  void add_prefetch(const Lookahead& lookahead) {
    const std::uint64_t bits = llvm::divideCeil(8 * lookahead.bytes, lanes_);
    if (bits > 64) return;
    streams_.push_back({nullptr, 0, lookahead.pointer, Layout::dense(std::bit_ceil(bits), lanes_)});
  }

  /// Null if nothing is to bypass the cache.
  Value* can_stream() {
    Value* all = nullptr;
    for (const Stream& stream : streams_) {
      if (stream.alignment < 16) continue;
      Value* is_aligned = b_.CreateIsNull(
          b_.CreateAnd(b_.CreatePtrToInt(stream.start, b_.getInt64Ty()), stream.alignment - 1));
      all = all != nullptr ? b_.CreateAnd(all, is_aligned) : is_aligned;
    }
    for (const Bindings& bound : bindings_) {
      if (all != nullptr && bound.streams != nullptr) all = b_.CreateAnd(all, bound.streams);
    }
    return all;
  }

  /// The pointers after `times` times `lanes` lanes.
  Pointers advance(Pointers pointers, Value* times, std::uint64_t lanes) {
    for (const auto [pointer, stream] : llvm::zip(pointers, streams_)) {
      pointer = b_.CreatePtrAdd(pointer,
                                b_.CreateMul(times, b_.getInt64(stream.layout.bit_of(lanes) / 8)));
    }
    return pointers;
  }

  void emit_level(std::size_t level, const Pointers& pointers) {
    const std::uint64_t inner = level == 0 ? chunk_ : levels_[level - 1];
    const std::uint64_t passes = levels_[level] / inner;
    const auto body = [&](Value* index) {
      const Pointers moved = advance(pointers, index, inner);
      level == 0 ? emit_chunk(moved, chunk_) : emit_level(level - 1, moved);
    };
    if (unrolls_) {
      for (std::uint64_t i = 0; i < passes; ++i) body(b_.getInt64(i));
    } else {
      emit_counted(b_, passes, body);
    }
    if (const std::uint64_t rest = levels_[level] % inner; rest != 0) {
      emit_chunk(advance(pointers, b_.getInt64(passes), inner), rest);
    }
  }

  /// Whether anything other than arithmetic on the same type uses the result.
  bool needs_canonical_nan(const Action& writer) const {
    return (writer.is_performed && writer.shows_nans) || writer.routes[0] ||
           llvm::any_of(nest_, [&](const Action* reader) {
             return llvm::any_of(llvm::seq(1, abi::operand_count), [&](int i) {
               return reader->producers[i] == &writer &&
                      abi::operand_type(reader->shape.formula, i) !=
                          abi::dst_of(writer.shape.formula);
             });
           });
  }

  /// `formula`, or its faster form if the action takes the maximum of results of Abs.
  static abi::Formula refine(abi::Formula formula, const Action& action) {
    const abi::Type type = abi::src_of(formula);
    const Action* producer = action.producers[1];
    const bool applies = abi::op_of(formula) == abi::Op::reduce_max && producer != nullptr &&
                         producer->shape.formula == abi::formula(abi::Op::abs, type, type);
    return applies ? abi::of_magnitudes(formula) : formula;
  }

  Value* fold(const Action& action, abi::Phase phase, Value* data) {
    return library_.call(
        b_, refine(action.shape.formula, action),
        {states_.at(&action), data, b_.getInt32(static_cast<std::uint32_t>(phase))});
  }

  /// The chips have no cast from float to int8, so kernels round and then go through half. Returns
  /// the cast that rounds, if all casts from there to `last` preserve small integers.
  const Action* start_of_casts(const Action& last) const {
    using enum abi::Type;
    constexpr std::uint64_t half_one = 0x3C00;
    const abi::Formula formula = last.shape.formula;
    if (abi::op_of(formula) != abi::Op::cast || abi::bits_of(abi::dst_of(formula)) > 8)
      return nullptr;
    for (const Action* next = &last; const Action* cast = next->producers[1]; next = cast) {
      const abi::Type to = abi::dst_of(cast->shape.formula);
      const abi::Type from = abi::src_of(cast->shape.formula);
      if (abi::op_of(cast->shape.formula) != abi::Op::cast ||
          to != abi::src_of(next->shape.formula) || from == bf16 || abi::bits_of(from) < 16) {
        break;
      }
      if (abi::is_floating(from) && (to == from || !abi::is_floating(to))) return cast;
      const Value* scale = bindings_[llvm::find(nest_, cast) - nest_.begin()].scalar;
      if (from == i32 && to == f16 && constant_of(scale) != half_one) break;
    }
    return nullptr;
  }

  Steps map(const Action& action, abi::Formula formula, Value* scalar, const Sources& sources,
            std::uint64_t count) {
    const abi::Nans nans = needs_canonical_nan(action) ? seen_nans_ : abi::Nans::any;
    Steps results;
    for (std::size_t i = 0; i * step_ < count; ++i) {
      results.push_back(fusion::new_slot(b_, step_ * action.shape.operands[0].layout.bits() / 8));
      llvm::SmallVector<Value*> arguments = {results.back()};
      for (const Steps& source : llvm::drop_begin(sources)) {
        arguments.push_back(source.empty() ? llvm::ConstantPointerNull::get(b_.getPtrTy())
                                           : source[i]);
      }
      arguments.append(
          {scalar != nullptr ? scalar : b_.getInt64(0), fusion::argument_for(b_, nans)});
      library_.call(b_, formula, arguments);
    }
    return results;
  }

  /// Returns the results of each row, if it has its own.
  Steps reduce(const Action& action, const Steps& source, std::uint64_t count) {
    const Shape& shape = action.shape;
    const std::uint32_t bits = shape.operands[1].layout.bits();
    const std::uint64_t infinity = bits == 16 ? 0x7C00 : 0x7F800000;
    const abi::Op op = abi::op_of(shape.formula);
    const std::uint64_t neutral = op == abi::Op::reduce_sum ? 0
                                  : op == abi::Op::reduce_min
                                      ? infinity
                                      : infinity | std::uint64_t{1} << (bits - 1);
    Steps results;
    for (std::uint64_t first = 0; first < count; first += shape.row) {
      Value* repeat =
          mover_.make_repeat(source, bits, first, std::min(shape.row, count - first), neutral);
      if (accumulates(action)) {
        fold(action, abi::Phase::fold, repeat);
        continue;
      }
      Value* slot = fusion::new_slot(b_, abi::repeat_bytes / 2);
      if (shape.kind == Shape::Kind::reduce)
        slot = states_.try_emplace(&action, slot).first->second;
      library_.call(b_, refine(abi::by_parts(shape.formula, shape.part), action), {slot, repeat});
      results.push_back(slot);
    }
    return results;
  }

  /// Computes all the lanes and then stores them, as an input may also be an output.
  void emit_chunk(const Pointers& pointers, std::uint64_t count) {
    std::map<const Action*, Steps> results;
    std::map<const Action*, Sources> operands;
    for (const auto [action, bound] : llvm::zip(nest_, bindings_)) {
      Sources& sources = operands[action];
      for (int i = 1; i < abi::operand_count; ++i) {
        if (action->producers[i] != nullptr) sources[i] = results[action->producers[i]];
      }
      for (const auto [stream, pointer] : llvm::zip(streams_, pointers)) {
        if (stream.action != action || stream.operand == 0) continue;
        for (std::uint64_t first = 0; first < count; first += step_) {
          sources[stream.operand].push_back(
              mover_.gather(pointer, stream.layout, first, std::min(step_, count - first)));
        }
      }
      abi::Formula formula = action->shape.formula;
      const Action* first = start_of_casts(*action);
      if (first != nullptr) {
        const abi::Formula rounds = first->shape.formula;
        formula = abi::formula(abi::Op::cast, abi::dst_of(formula), abi::src_of(rounds),
                               abi::mode_of(rounds));
      }
      results[action] = action->shape.kind == Shape::Kind::map
                            ? map(*action, formula, bound.scalar,
                                  first != nullptr ? operands[first] : sources, count)
                            : reduce(*action, sources[1], count);
    }
    for (const auto [stream, pointer] : llvm::zip(streams_, pointers)) {
      if (stream.action == nullptr) {
        prefetch(pointer, count * stream.layout.bits() / 8);
      } else if (stream.operand == 0) {
        store(stream, pointer, results[stream.action], count);
      }
    }
  }

  void store(const Stream& stream, Value* pointer, const Steps& results, std::uint64_t count) {
    const Shape& shape = stream.action->shape;
    for (const auto [index, slot] : llvm::enumerate(results)) {
      if (shape.kind == Shape::Kind::map) {
        const std::uint64_t first = index * step_;
        mover_.scatter(slot, pointer, stream.layout, first, std::min(step_, count - first),
                       streams_now_ ? stream.alignment : 0);
        continue;
      }
      const std::uint64_t each = shape.operands[0].layout.lanes() / (lanes_ / shape.row);
      b_.CreateMemCpyInline(mover_.at(pointer, stream.layout.bit_of(index * shape.row) / 8), {},
                            slot, {}, b_.getInt64(each * stream.layout.bits() / 8));
    }
  }

  void prefetch(Value* pointer, std::uint64_t bytes) {
    for (std::uint64_t byte = 0; byte < bytes; byte += fusion::cache_line) {
      b_.CreateIntrinsic(
          llvm::Intrinsic::prefetch, {b_.getPtrTy()},
          {mover_.at(pointer, byte), b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
    }
  }

  llvm::IRBuilderBase& b_;
  fusion::Library& library_;
  LaneMover mover_;
  llvm::ArrayRef<Action*> nest_;
  llvm::ArrayRef<Bindings> bindings_;
  std::uint64_t step_;  ///< These are in lanes.
  std::uint64_t lanes_;
  std::uint64_t chunk_ = 0;
  llvm::SmallVector<std::uint64_t> levels_;  ///< What each loop covers, the innermost first.
  abi::Nans seen_nans_{};
  bool unrolls_ = false;
  bool streams_now_ = false;
  std::vector<Stream> streams_;
  std::map<const Action*, Value*> states_;  ///< The state of each full reduction.
};

}  // namespace

void emit_nest(llvm::IRBuilderBase& builder, fusion::Library& library, llvm::ArrayRef<Action*> nest,
               llvm::ArrayRef<Bindings> bindings, llvm::ArrayRef<Lookahead> lookaheads) {
  NestBuilder(builder, library, nest, bindings, lookaheads).run();
}

void emit_counted(llvm::IRBuilderBase& builder, std::uint64_t count,
                  llvm::function_ref<void(llvm::Value*)> body) {
  if (count == 0) return;
  if (count == 1) return body(builder.getInt64(0));
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* exit = fusion::new_block(builder);
  llvm::BasicBlock* loop = fusion::new_block(builder);
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt64Ty(), 2);
  index->addIncoming(builder.getInt64(0), before);
  body(index);
  Value* next = builder.CreateAdd(index, builder.getInt64(1), "", true, true);
  index->addIncoming(next, builder.GetInsertBlock());
  builder.CreateCondBr(builder.CreateICmpNE(next, builder.getInt64(count)), loop, exit);
  builder.SetInsertPoint(exit);
}

}  // namespace ascjit::frontend::hot
