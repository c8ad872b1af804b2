#include "frontend/hot/emit.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <set>

#include "frontend/fusion/step.h"
#include "frontend/hot/nest.h"

namespace ascjit::frontend::hot {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Longer bursts use the runtime's loops.
constexpr std::uint64_t longest_inlined_burst = 1024;

class Emitter {
 public:
  Emitter(llvm::Function& entry, const Plan& plan, fusion::Library& library)
      : entry_(entry),
        plan_(plan),
        library_(library),
        b_(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()),
        ub_(memory_base(b_, abi::Memory::ub)) {}

  void run() {
    for (const Variant& variant : plan_.variants) {
      for (const Action& action : variant.actions) {
        add_sources(action);
        if (action.lookahead != 0) lookaheads_[&action] = new_variable(ub_);
      }
    }
    for (const auto& [site, action] : plan_.scalars) add_sources(action);
    for (const auto& [site, action] : plan_.scalars) route_scalar(action);
    for (const Run& run : plan_.runs) {
      if (!run.variants.empty()) emit_run(run);
    }
  }

 private:
  Value* new_variable(Value* first) {
    Value* variable = new llvm::AllocaInst(b_.getPtrTy(), 0, "", entry_.getEntryBlock().begin());
    b_.CreateStore(first, variable);
    return variable;
  }

  /// Each base of a read's route has a variable. It points to where that copy's data is.
  void add_sources(const Action& action) {
    for (const std::optional<Route>& route : llvm::drop_begin(action.routes)) {
      for (const std::uint64_t base : route ? route->bases : decltype(route->bases)()) {
        Value*& source = sources_[base];
        if (source == nullptr) source = new_variable(local(b_.getInt64(base)));
      }
    }
  }

  Value* local(Value* address) { return b_.CreatePtrAdd(ub_, address); }

  Value* is_inside(const llvm::Instruction& copy, std::uint64_t bytes) {
    const Parameters parameters = *parameters_of(copy);
    const auto member = [&](std::size_t offset) {
      return load_fixed(b_, b_.getInt64Ty(), parameters.buffer, offset);
    };
    Value* offset = b_.CreateSub(b_.CreatePtrToInt(parameters.global, b_.getInt64Ty()),
                                 member(offsetof(abi::Buffer, begin)));
    Value* size = member(is_call(copy, abi::Call::copy_out) ? offsetof(abi::Buffer, writable)
                                                            : offsetof(abi::Buffer, readable));
    return b_.CreateICmpULT(
        offset, b_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, size, b_.getInt64(bytes - 1)));
  }

  /// Maps a local address, an i64, through a route.
  Value* follow(const Route& route, Value* address) {
    Value* base = nullptr;
    Value* start = nullptr;
    for (const std::uint64_t each : route.bases) {
      Value* own = route.copy != nullptr
                       ? anchor_of(*route.copy)
                       : static_cast<Value*>(b_.CreateLoad(b_.getPtrTy(), sources_.at(each)));
      Value* is_reached = b_.CreateICmpUGE(address, b_.getInt64(each));
      start = start != nullptr && start != own ? b_.CreateSelect(is_reached, own, start) : own;
      base = base != nullptr ? b_.CreateSelect(is_reached, b_.getInt64(each), base)
                             : b_.getInt64(each);
    }
    const Window& window = route.window;
    if (route.is_checked)
      start = b_.CreateSelect(is_inside(*route.copy, window.bytes), start, local(base));
    Value* offset = b_.CreateSub(address, base);
    if (!window.is_flat()) {
      Value* burst = b_.CreateUDiv(offset, b_.getInt64(window.local_pitch));
      offset = b_.CreateAdd(
          offset, b_.CreateMul(burst, b_.getInt64(window.global_pitch - window.local_pitch)));
    }
    return b_.CreatePtrAdd(start, offset);
  }

  /// An access that has no route may have been erased.
  void route_scalar(const Action& action) {
    const bool is_store = action.routes[0].has_value();
    const std::optional<Route>& route = action.routes[is_store ? 0 : 1];
    if (!route) return;
    b_.SetInsertPoint(action.position);
    llvm::Use& pointer = action.position->getOperandUse(is_store ? 1 : 0);
    pointer.set(follow(*route, b_.CreatePtrToInt(pointer, b_.getInt64Ty())));
    llvm::setLoadStoreAlignment(action.position, llvm::Align());
  }

  Value* field_of(Value* object, const Field& field) {
    return b_.CreateInBoundsPtrAdd(object, b_.getInt64(field.offset));
  }

  /// As an i64.
  Value* input_of(const llvm::CallInst& call, unsigned input) {
    if (input >= input::first_argument) {
      return b_.CreateZExt(call.getArgOperand(input - input::first_argument), b_.getInt64Ty());
    }
    const bool is_register = input < input::first_of_mask;
    const Field& field =
        is_register ? register_fields[input] : mask_fields[input - input::first_of_mask];
    Value* place = field_of(is_register ? entry_.getArg(0) : parameters_of(call)->mask, field);
    return b_.CreateZExt(b_.CreateLoad(b_.getIntNTy(8 * field.bytes), place), b_.getInt64Ty());
  }

  void emit_run(const Run& run) {
    run_ = &run;
    BasicBlock* head = run.members.back()->getParent();
    BasicBlock* after = head->splitBasicBlock(run.members.back()->getNextNode());
    BasicBlock* literal = head->splitBasicBlock(run.members.back());
    for (llvm::CallInst* member : run.members)
      member->moveBefore(literal->getTerminator()->getIterator());
    head->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(head);
    b_.SetCurrentDebugLocation(run.members.back()->getDebugLoc());
    for (const Variant* variant : run.variants) {
      Value* applies = b_.getTrue();
      for (const auto& [member, input, value] : variant->tests) {
        applies = b_.CreateAnd(
            b_.CreateICmpEQ(input_of(*run.members[member], input), b_.getInt64(value)), applies);
      }
      BasicBlock* other = fusion::new_block(b_);
      BasicBlock* own = fusion::new_block(b_);
      b_.CreateCondBr(applies, own, other,
                      llvm::MDBuilder(b_.getContext()).createBranchWeights(8, 1));
      b_.SetInsertPoint(own);
      emit_variant(*variant);
      b_.CreateBr(after);
      b_.SetInsertPoint(other);
    }
    b_.CreateBr(literal);
  }

  void emit_variant(const Variant& variant) {
    const llvm::ArrayRef<const Call*> calls = variant.instances[0]->calls;
    unsigned applied = 0;
    const auto set_registers_before = [&](unsigned member) {
      for (; applied < member; ++applied) {
        for (const auto [field, value] :
             llvm::zip(register_fields, calls[applied]->shape.registers)) {
          if (value)
            b_.CreateStore(b_.getIntN(8 * field.bytes, *value), field_of(entry_.getArg(0), field));
        }
      }
    };
    for (const Stage& stage : variant.stages) {
      if (stage.literal != nullptr) {
        set_registers_before(stage.literal->member);
        call_runtime(*stage.literal);
      }
      for (const Action* copy : stage.copies_in) emit_copy(*copy);
      if (!stage.nest.empty()) {
        emit_nest(
            b_, library_, stage.nest,
            llvm::map_to_vector<0>(stage.nest, [&](const Action* action) { return bind(*action); }),
            llvm::map_to_vector(stage.prefetches, [&](const Action* copy) {
              return Lookahead{b_.CreateLoad(b_.getPtrTy(), lookaheads_.at(copy)),
                               copy->shape.window.bytes};
            }));
      }
      for (const Action* copy : stage.copies_out) emit_copy(*copy);
    }
    set_registers_before(calls.size());
  }

  llvm::CallInst& site_of(const Action& action) const { return *run_->members[action.member]; }

  void call_runtime(const Action& action) { b_.Insert(site_of(action).clone()); }

  static std::set<std::uint64_t> addresses_of(const Action& action, int index) {
    std::set<std::uint64_t> all;
    for (const Instance* instance : action.variant->instances) {
      all.insert(instance->calls[action.member]->address_of(action.shape.operands[index]));
    }
    return all;
  }

  Value* address_of(const Action& action, int index) {
    const std::set<std::uint64_t> all = addresses_of(action, index);
    if (all.size() == 1) return b_.getInt64(*all.begin());
    const Operand& operand = action.shape.operands[index];
    return b_.CreateAdd(input_of(site_of(action), operand.address), b_.getInt64(operand.offset));
  }

  Bindings bind(const Action& action) {
    Bindings bound{parameters_of(site_of(action))->scalar};
    for (int i = 0; i < abi::operand_count; ++i) {
      if (!action.shape.operands[i].exists()) continue;
      Value* address = address_of(action, i);
      bound.local[i] = local(address);
      if (action.routes[i]) bound.routed[i] = follow(*action.routes[i], address);
    }
    if (action.routes[0]) bound.streams = streams(*action.routes[0]);
    return bound;
  }

  /// Whether a write should bypass the cache; null if it never does.
  Value* streams(const Route& route) {
    if (!route.streams) return nullptr;
    return b_.CreateIsNotNull(load_fixed(b_, b_.getInt64Ty(), parameters_of(*route.copy)->buffer,
                                         offsetof(abi::Buffer, stream)));
  }

  void emit_copy(const Action& copy) {
    const Shape& shape = copy.shape;
    const bool is_in = shape.kind == Shape::Kind::copy_in;
    const bool pads = is_in && shape.operands[0].layout != shape.window.local();
    Value* address = address_of(copy, is_in ? 0 : 1);
    if (!is_in && copy.routes[1]) return copy_through(copy, address);
    Value* global = parameters_of(site_of(copy))->global;
    if (copy.lookahead != 0) {
      b_.CreateStore(b_.CreatePtrAdd(global, b_.getInt64(copy.lookahead)), lookaheads_.at(&copy));
    }
    const bool is_inlined =
        !copy.is_performed || (shape.is_plain && shape.window.bytes <= longest_inlined_burst &&
                               (!pads || shape.pad_element != 0));
    Value* is_safe = !is_inlined       ? b_.getFalse()
                     : copy.is_checked ? is_inside(site_of(copy), shape.window.global_span())
                                       : b_.getTrue();
    fusion::emit_either(b_, is_safe, [&](bool safe) {
      if (!safe) call_runtime(copy);
      if (safe && copy.is_performed) move(copy, local(address), global, pads);
      if (!is_in) return;
      Value* data = safe && !copy.is_performed ? global : local(address);
      if (!copy.is_performed && copy.routes[0]) {
        copy_ahead(copy, address, data, safe);
        data = local(address);
      }
      for (const std::uint64_t base : addresses_of(copy, 0)) {
        const auto source = sources_.find(base);
        if (source == sources_.end()) continue;
        b_.CreateStore(b_.CreateSelect(b_.CreateICmpEQ(address, b_.getInt64(base)), data,
                                       b_.CreateLoad(b_.getPtrTy(), source->second)),
                       source->second);
      }
    });
  }

  void move(const Action& copy, Value* local, Value* global, bool pads) {
    const Shape& shape = copy.shape;
    const Window& window = shape.window;
    emit_counted(b_, window.bursts, [&](Value* burst) {
      Value* to = b_.CreatePtrAdd(local, b_.CreateMul(burst, b_.getInt64(window.local_pitch)));
      Value* from = b_.CreatePtrAdd(global, b_.CreateMul(burst, b_.getInt64(window.global_pitch)));
      if (shape.kind == Shape::Kind::copy_out) std::swap(to, from);
      if (pads) {
        const calls::copy_in call = *as<calls::copy_in>(site_of(copy));
        llvm::Type* type = b_.getIntNTy(8 * shape.pad_element);
        Value* element = shape.pads_with_first ? b_.CreateAlignedLoad(type, from, llvm::Align())
                                               : b_.CreateTrunc(call.pad_value, type);
        const std::uint64_t first = llvm::alignDown(window.bytes, abi::block_bytes);
        b_.CreateAlignedStore(
            b_.CreateVectorSplat((shape.padded_bytes - first) / shape.pad_element, element),
            b_.CreatePtrAdd(to, b_.getInt64(first)), llvm::Align());
      }
      move_burst(to, from, window.bytes);
    });
  }

  void move_burst(Value* to, Value* from, std::uint64_t bytes) {
    // LLVM would move more than this by a string instruction, which is slow to start.
    constexpr std::uint64_t piece = 128;
    for (std::uint64_t done = 0; done < bytes; done += piece) {
      b_.CreateMemCpyInline(b_.CreatePtrAdd(to, b_.getInt64(done)), {},
                            b_.CreatePtrAdd(from, b_.getInt64(done)), {},
                            b_.getInt64(std::min(piece, bytes - done)));
    }
  }

  /// A copy in that writes to the destination of a later copy out. Unless `is_global`, both sides
  /// may be the same local memory.
  void copy_ahead(const Action& copy, Value* address, Value* from, bool is_global) {
    constexpr std::uint64_t line = fusion::cache_line;
    const std::uint64_t bytes = copy.shape.window.bytes;
    Value* to = follow(*copy.routes[0], address);
    Value* bypasses = is_global && bytes % line == 0 ? streams(*copy.routes[0]) : nullptr;
    if (bypasses != nullptr) {
      Value* offset = b_.CreateAnd(b_.CreatePtrToInt(to, b_.getInt64Ty()), line - 1);
      bypasses = b_.CreateAnd(bypasses, b_.CreateIsNull(offset));
    }
    fusion::emit_either(b_, bypasses, [&](bool bypass) {
      if (bypass) return stream_lines(to, from, bytes / line);
      if (is_global && bytes <= longest_inlined_burst) return move_burst(to, from, bytes);
      b_.CreateMemMove(to, {}, from, {}, bytes);
    });
  }

  void stream_lines(Value* to, Value* from, std::uint64_t lines) {
    llvm::Type* line = llvm::FixedVectorType::get(b_.getInt32Ty(), fusion::cache_line / 4);
    emit_counted(b_, lines, [&](Value* index) {
      Value* data = b_.CreateAlignedLoad(line, b_.CreateGEP(line, from, index), llvm::Align());
      fusion::make_streaming(*b_.CreateStore(data, b_.CreateGEP(line, to, index)),
                             fusion::cache_line);
    });
  }

  /// A copy out that reads the source of a copy in.
  void copy_through(const Action& copy, Value* address) {
    const Window window = *routed_bursts(copy);
    const calls::copy_out call = *as<calls::copy_out>(site_of(copy));
    Value* source = follow(*copy.routes[1], address);
    Value* bytes = b_.getInt64(window.bytes);
    Value* is_safe = copy.is_checked ? is_inside(site_of(copy), window.bytes) : b_.getTrue();
    fusion::emit_either(b_, is_safe, [&](bool safe) {
      if (!safe) {
        b_.CreateMemMove(local(address), {}, source, {}, bytes);
        return call_runtime(copy);
      }
      emit_counted(b_, window.bursts, [&](Value* burst) {
        Value* to =
            b_.CreatePtrAdd(call.global, b_.CreateMul(burst, b_.getInt64(window.global_pitch)));
        Value* from = b_.CreatePtrAdd(source, b_.CreateMul(burst, b_.getInt64(window.local_pitch)));
        if (copy.shape.is_plain && window.bytes <= longest_inlined_burst)
          return move_burst(to, from, window.bytes);
        frontend::emit<calls::copy_through>(b_, to, call.buffer.get(), from, bytes)
            .site.set(call.site);
      });
    });
  }

  llvm::Function& entry_;
  const Plan& plan_;
  fusion::Library& library_;
  llvm::IRBuilder<> b_;
  Value* ub_;
  std::map<std::uint64_t, Value*> sources_;  ///< By base.
  std::map<const Action*, Value*> lookaheads_;
  const Run* run_ = nullptr;
};

}  // namespace

void emit(llvm::Function& entry, const Plan& plan, fusion::Library& library) {
  Emitter(entry, plan, library).run();
}

}  // namespace ascjit::frontend::hot
