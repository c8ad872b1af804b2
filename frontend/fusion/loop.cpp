// A step passes its values from formula to formula through stack slots, which LLVM then turns into
// registers. They are in their stored form, so a half is rounded after each op as it is in memory.

#include "frontend/fusion/loop.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "frontend/fusion/guard.h"

namespace ascjit::frontend::fusion {
namespace {

using llvm::BasicBlock;
using llvm::Value;
using Kind = Call::Kind;

/// A streaming store needs this alignment.
constexpr std::uint64_t stream_alignment = 16;
/// The most calls that unrolling a loop of known length may repeat.
constexpr std::uint64_t unrolled_calls = 4;

class LoopBuilder {
 public:
  LoopBuilder(const Group& group, const Facts& facts, Library& library)
      : group_(group),
        facts_(facts),
        library_(library),
        lanes_(library.step_lanes()),
        b_(group.anchor()) {}

  void run(std::uint32_t ub_bytes) {
    std::uint32_t granule = lanes_;
    for (const Call& call : group_.calls) {
      if (call.kind == Kind::reduce || call.kind == Kind::repeats) {
        granule = std::max(granule, abi::lanes_of(call.formula));
      }
    }
    const Guard guard = emit_guard(b_, group_, facts_, granule, ub_bytes);
    ub_ = memory_base(b_, abi::Memory::ub);

    BasicBlock* head = b_.GetInsertBlock();
    BasicBlock* after = head->splitBasicBlock(group_.anchor()->getNextNode());
    BasicBlock* literal = head->splitBasicBlock(group_.anchor());
    for (const Call& call : group_.calls) {
      call.instruction->moveBefore(literal->getTerminator()->getIterator());
    }
    head->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(head);
    BasicBlock* fused = new_block();
    b_.CreateCondBr(guard.passes, fused, literal, likely());
    b_.SetInsertPoint(fused);

    // What the calls are given if the loop has run.
    llvm::SmallVector<std::pair<llvm::Use*, Value*>> handover;
    for (const Call& call : group_.calls) {
      Value* done = call.is_copy() ? bytes_for(b_, guard.count, call.local().bits) : guard.count;
      handover.emplace_back(&call.instruction->getArgOperandUse(done_at),
                            b_.CreateTrunc(done, b_.getInt32Ty()));
      if (call.kind != Kind::copy_in) continue;
      handover.emplace_back(&call.instruction->getArgOperandUse(Call::pad_value_at),
                            pad_value(call));
    }

    Value* complete = guard.complete;
    Value* result = nullptr;
    if (const Call* reduction = group_.reduction()) {
      result = emit_reduction(*reduction, guard.count);
      handover.emplace_back(&reduction->instruction->getArgOperandUse(Call::scalar_at),
                            b_.CreateZExt(result, b_.getInt64Ty()));
      if (facts_.reads_sum) complete = b_.getFalse();
    } else {
      emit_steps(guard.count);
    }

    BasicBlock* finish = new_block();
    BasicBlock* last = b_.GetInsertBlock();
    b_.CreateCondBr(complete, finish, literal, likely());
    b_.SetInsertPoint(finish);
    if (result != nullptr) store_result(result);
    if (facts_.reads_mask) leave_mask();
    b_.CreateBr(after);

    b_.SetInsertPoint(literal, literal->begin());
    for (const auto& [use, value] : handover) {
      llvm::PHINode* phi = b_.CreatePHI(value->getType(), 2);
      phi->addIncoming(use->get(), head);
      phi->addIncoming(value, last);
      use->set(phi);
    }
  }

 private:
  BasicBlock* new_block() {
    BasicBlock* current = b_.GetInsertBlock();
    return BasicBlock::Create(b_.getContext(), "", current->getParent(), current->getNextNode());
  }

  llvm::MDNode* likely() { return llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights(); }

  Value* new_slot(std::uint64_t bytes) {
    BasicBlock& entry = b_.GetInsertBlock()->getParent()->getEntryBlock();
    return new llvm::AllocaInst(llvm::ArrayType::get(b_.getInt8Ty(), bytes), 0, nullptr,
                                llvm::Align(64), "", entry.begin());
  }

  Value* element(Value* base, Value* index, std::uint32_t bits) {
    return b_.CreatePtrAdd(base, bytes_for(b_, index, bits));
  }

  Value* local(Value* address) {
    return b_.CreatePtrAdd(ub_, b_.CreateZExt(address, b_.getInt64Ty()));
  }

  llvm::Type* step_type(std::uint32_t bits) {
    const std::uint32_t bytes = lanes_ * bits / 8;
    if (bytes < 8) return b_.getIntNTy(8 * bytes);
    return llvm::FixedVectorType::get(b_.getInt32Ty(), bytes / 4);
  }

  /// Emits body(i) for each i from 0 to below `count`, which is a multiple of `stride` and not 0.
  template <class Body>
  void emit_for(Value* count, std::uint64_t stride, bool unroll, Body body) {
    if (unroll) {
      for (std::uint64_t i = 0; i < *constant_of(count); i += stride) body(b_.getInt64(i));
      return;
    }
    BasicBlock* before = b_.GetInsertBlock();
    BasicBlock* loop = new_block();
    b_.CreateBr(loop);
    b_.SetInsertPoint(loop);
    llvm::PHINode* index = b_.CreatePHI(b_.getInt64Ty(), 2);
    index->addIncoming(b_.getInt64(0), before);
    body(index);
    Value* next = b_.CreateAdd(index, b_.getInt64(stride), "", true, true);
    index->addIncoming(next, b_.GetInsertBlock());
    BasicBlock* exit = new_block();
    b_.CreateCondBr(b_.CreateICmpULT(next, count), loop, exit);
    b_.SetInsertPoint(exit);
  }

  /// A padded copy with no paddings repeats its first element, which the loop may overwrite.
  Value* pad_value(const Call& copy) {
    const std::uint32_t bits = std::min(lanes_ * copy.local().bits, 64U);
    Value* first =
        b_.CreateAlignedLoad(b_.getIntNTy(bits), copy.argument(Call::global_at), llvm::Align());
    Value* paddings = b_.CreateAnd(copy.argument(Call::padding_at),
                                   static_cast<std::uint32_t>(abi::padding(255, 255, 0, false)));
    return b_.CreateSelect(b_.CreateIsNull(paddings), b_.CreateZExt(first, b_.getInt64Ty()),
                           copy.argument(Call::pad_value_at));
  }

  /// Whether every large output is to bypass the cache; null if there can be no such stores.
  Value* wants_streaming() {
    Value* all = nullptr;
    for (const Call& call : group_.calls) {
      if (call.kind != Kind::copy_out) continue;
      if (lanes_ * call.local().bits / 8 < stream_alignment) return nullptr;
      Value* flag = load_fixed(b_, b_.getInt64Ty(), call.argument(Call::buffer_at),
                               offsetof(abi::Buffer, stream));
      Value* address = b_.CreatePtrToInt(call.argument(Call::global_at), b_.getInt64Ty());
      // Flag 1 and remainder 0.
      Value* wanted = b_.CreateICmpUGT(flag, b_.CreateAnd(address, stream_alignment - 1));
      all = all == nullptr ? wanted : b_.CreateAnd(all, wanted);
    }
    return all;
  }

  template <class Then>
  void emit_either(Value* condition, Then then) {
    if (condition == nullptr || llvm::isa<llvm::ConstantInt>(condition)) {
      return then(condition == b_.getTrue());
    }
    BasicBlock* join = new_block();
    BasicBlock* arms[] = {new_block(), new_block()};
    b_.CreateCondBr(condition, arms[1], arms[0]);
    for (const bool which : {false, true}) {
      b_.SetInsertPoint(arms[which ? 1 : 0]);
      then(which);
      b_.CreateBr(join);
    }
    b_.SetInsertPoint(join);
  }

  void emit_steps(Value* count) {
    Value* streaming = wants_streaming();
    const auto formulas = static_cast<std::uint64_t>(
        llvm::count_if(group_.calls, [](const Call& call) { return !call.is_copy(); }));
    const std::optional<std::uint64_t> known = constant_of(count);
    const bool unroll =
        known && *known / lanes_ * std::max<std::uint64_t>(formulas, 1) <= unrolled_calls;
    const auto loop = [&](Value* stream) {
      emit_for(count, lanes_, unroll, [&](Value* index) { emit_step(index, stream); });
    };
    // A branch on each step would show in a short loop, and a second copy of a long one in the time
    // to compile.
    if (unroll || formulas > 2) return loop(streaming);
    emit_either(streaming, [&](bool stream) { loop(b_.getInt1(stream)); });
  }

  /// Returns the bits of the result for the elements that the loop covers.
  Value* emit_reduction(const Call& reduction, Value* count) {
    const Call::Operand& source = reduction.operands[1];
    const std::uint32_t repeat = abi::lanes_of(reduction.formula);
    const Call* writer = group_.writer_before(group_.calls.size() - 1, source.address);
    // Data that is in memory anyway is folded from there, before a copy out can change it.
    const bool in_memory = writer == nullptr || writer->kind == Kind::copy_in;
    Value* state = new_slot(abi::fold_state_bytes);
    Value* staged = new_slot(abi::repeat_bytes);
    const auto fold = [&](abi::Phase phase, Value* data) {
      return library_.call(b_, reduction.formula,
                           {state, data, b_.getInt32(static_cast<std::uint32_t>(phase))});
    };

    Value* streaming = wants_streaming();
    fold(abi::Phase::begin, staged);
    emit_for(count, repeat, false, [&](Value* start) {
      if (in_memory) {
        Value* base = writer == nullptr ? local(source.address) : writer->argument(Call::global_at);
        fold(abi::Phase::fold, element(base, start, source.bits));
      }
      emit_for(b_.getInt64(repeat), lanes_, repeat / lanes_ <= 2, [&](Value* lane) {
        const auto values = emit_step(b_.CreateAdd(start, lane), streaming);
        if (in_memory) return;
        Value* value =
            b_.CreateLoad(step_type(source.bits), values[group_.place_at(source.address)]);
        b_.CreateAlignedStore(value, element(staged, lane, source.bits), llvm::Align(16));
      });
      if (!in_memory) fold(abi::Phase::fold, staged);
    });
    return fold(abi::Phase::finish, staged);
  }

  /// Whether anything but arithmetic on the same type sees the result of calls[index].
  bool needs_settling(std::size_t index) const {
    const Call& writer = group_.calls[index];
    const Value* address = writer.operands[0].address;
    for (const Call& call : llvm::drop_begin(group_.calls, index + 1)) {
      for (int i = 1; i < abi::operand_count; ++i) {
        if (call.operands[i].address != address) continue;
        if (call.is_copy() || abi::operand_type(call.formula, i) != abi::dst_of(writer.formula)) {
          return true;
        }
      }
      if (call.operands[0].address == address) return false;
    }
    return group_.places[group_.place_at(address)].stored;
  }

  /// Returns where each place's value is afterwards.
  llvm::SmallVector<Value*> emit_step(Value* index, Value* streaming) {
    llvm::SmallVector<Value*> values;
    for (const Place& place : group_.places) {
      values.push_back(element(local(place.address), index, place.bits));
    }
    const llvm::SmallVector<Value*> homes = values;
    const auto value_of = [&](const Call::Operand& operand) -> Value*& {
      return values[group_.place_at(operand.address)];
    };
    const auto load = [&](Value* from, std::uint32_t bits) {
      return b_.CreateAlignedLoad(step_type(bits), from, llvm::Align());
    };

    // Every store waits for the end of the step, as an input may be an output too.
    llvm::SmallVector<std::pair<Value*, Value*>> outputs;
    for (const auto [position, call] : llvm::enumerate(group_.calls)) {
      if (call.is_copy()) {
        Value* global = element(call.argument(Call::global_at), index, call.local().bits);
        if (call.kind == Kind::copy_in) {
          value_of(call.local()) = global;
        } else {
          outputs.emplace_back(load(value_of(call.local()), call.local().bits), global);
        }
      } else if (call.kind != Kind::reduce) {
        Value* slot = new_slot(lanes_ * call.operands[0].bits / 8);
        llvm::SmallVector<Value*> arguments = {slot};
        for (const Call::Operand& source : llvm::drop_begin(call.operands)) {
          arguments.push_back(source.bits != 0 ? value_of(source)
                                               : llvm::ConstantPointerNull::get(b_.getPtrTy()));
        }
        arguments.append({call.argument(Call::scalar_at), b_.getInt1(needs_settling(position))});
        library_.call(b_, call.formula, arguments);
        value_of(call.operands[0]) = slot;
      }
    }
    for (const auto [place, value, home] : llvm::zip(group_.places, values, homes)) {
      if (place.stored) b_.CreateAlignedStore(load(value, place.bits), home, llvm::Align());
    }
    emit_either(streaming, [&](bool stream) {
      for (const auto& [value, to] : outputs) {
        llvm::StoreInst* store =
            b_.CreateAlignedStore(value, to, llvm::Align(stream ? stream_alignment : 1));
        if (!stream) continue;
        store->setMetadata(
            llvm::LLVMContext::MD_nontemporal,
            llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
      }
    });
    return values;
  }

  void store_result(Value* bits) {
    const Call& reduction = *group_.reduction();
    b_.CreateStore(b_.CreateTrunc(bits, b_.getIntNTy(reduction.operands[1].bits)),
                   local(reduction.argument(Call::result_at)));
  }

  /// Leaves the mask register as the calls would have.
  void leave_mask() {
    const auto set = [&](std::size_t offset, Value* value) {
      b_.CreateStore(
          value, b_.CreateInBoundsPtrAdd(group_.calls[0].argument(core_at), b_.getInt64(offset)));
    };
    for (const Call& call : llvm::reverse(group_.calls)) {
      if (call.is_copy()) continue;
      Value* low = b_.getInt64(UINT64_MAX);
      Value* high = low;
      if (call.kind == Kind::repeats) {
        const auto form =
            static_cast<abi::MaskForm>(*constant_of(call.argument(Call::mask_form_at)));
        if (form == abi::MaskForm::all) continue;
        const std::uint32_t lanes = abi::lanes_of(call.formula);
        if (form == abi::MaskForm::bits) {
          high = call.argument(Call::mask_form_at + 2);
        } else if (lanes <= 64) {
          low = b_.getInt64(UINT64_MAX >> (64 - lanes));
          high = b_.getInt64(0);
        }
      }
      set(offsetof(abi::Core, mask), low);
      set(offsetof(abi::Core, mask) + sizeof(std::uint64_t), high);
      set(offsetof(abi::Core, counter_mode), b_.getInt32(0));
      return;
    }
  }

  const Group& group_;
  const Facts& facts_;
  Library& library_;
  std::uint32_t lanes_;
  llvm::IRBuilder<> b_;
  Value* ub_ = nullptr;
};

}  // namespace

void emit_loop(const Group& group, const Facts& facts, Library& library, std::uint32_t ub_bytes) {
  LoopBuilder(group, facts, library).run(ub_bytes);
}

}  // namespace ascjit::frontend::fusion
