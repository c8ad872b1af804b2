#include "frontend/fusion/step.h"

#include <llvm/IR/Module.h>

#include <algorithm>

#include "frontend/fusion/guard.h"

namespace ascjit::frontend::fusion {

using llvm::BasicBlock;
using llvm::Value;
using Kind = Call::Kind;

std::uint32_t chain_length(const Group& group) {
  std::uint32_t chain = 0;
  for (const Call& call : group.calls) chain += call.is_copy() ? 0 : chain_length(call.formula);
  return chain;
}

BasicBlock* new_block(llvm::IRBuilderBase& builder) {
  BasicBlock* current = builder.GetInsertBlock();
  return BasicBlock::Create(builder.getContext(), "", current->getParent(), current->getNextNode());
}

void emit_either(llvm::IRBuilderBase& builder, Value* condition,
                 llvm::function_ref<void(bool)> then) {
  if (condition == nullptr || llvm::isa<llvm::ConstantInt>(condition)) {
    return then(condition == builder.getTrue());
  }
  BasicBlock* join = new_block(builder);
  BasicBlock* yes = new_block(builder);
  BasicBlock* no = new_block(builder);
  builder.CreateCondBr(condition, yes, no);
  for (BasicBlock* arm : {no, yes}) {
    builder.SetInsertPoint(arm);
    then(arm == yes);
    builder.CreateBr(join);
  }
  builder.SetInsertPoint(join);
}

Value* new_slot(llvm::IRBuilderBase& builder, std::uint64_t bytes) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return new llvm::AllocaInst(llvm::ArrayType::get(builder.getInt8Ty(), bytes), 0, nullptr,
                              llvm::Align(64), "", entry.begin());
}

void make_streaming(llvm::StoreInst& store, std::uint64_t alignment) {
  llvm::LLVMContext& context = store.getContext();
  llvm::Constant* one = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1);
  store.setAlignment(llvm::Align(alignment));
  store.setMetadata(llvm::LLVMContext::MD_nontemporal,
                    llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(one)));
}

StepBuilder::StepBuilder(llvm::IRBuilderBase& builder, const Group& group, Library& library)
    : b_(builder),
      group_(group),
      library_(library),
      lanes_(library.step_lanes()),
      ub_(memory_base(builder, abi::Memory::ub)) {}

Value* StepBuilder::local(Value* address) {
  return b_.CreatePtrAdd(ub_, b_.CreateZExt(address, b_.getInt64Ty()));
}

Value* StepBuilder::element(Value* base, Value* index, std::uint32_t bits) {
  return b_.CreatePtrAdd(base, bytes_for(b_, index, bits));
}

Value* StepBuilder::load(Value* from, std::uint32_t bits) {
  const std::uint32_t bytes = lanes_ * bits / 8;
  llvm::Type* type = b_.getIntNTy(8 * bytes);
  if (bytes >= 8) type = llvm::FixedVectorType::get(b_.getInt32Ty(), bytes / 4);
  return b_.CreateAlignedLoad(type, from, llvm::Align());
}

void StepBuilder::copy(Value* to, Value* from, std::uint32_t bits) {
  b_.CreateAlignedStore(load(from, bits), to, llvm::Align());
}

void StepBuilder::add_stores(llvm::SmallVectorImpl<Store>& stores, Value* from, Value* to,
                             std::uint32_t bits) {
  // AVX-512 narrows a step to 16 bits in two halves. Joining them costs more than a second store.
  if (bits != 16 || lanes_ < 32) return stores.push_back({load(from, bits), to});
  for (const std::uint32_t first : {0U, lanes_ / 2}) {
    Value* index = b_.getInt64(first);
    stores.push_back({load(element(from, index, bits), bits / 2), element(to, index, bits)});
  }
}

/// Streaming helps only with whole registers, which must then be aligned.
std::uint32_t StepBuilder::stream_alignment(std::uint32_t step_bytes) const {
  return std::min(step_bytes, 2 * lanes_);
}

Value* StepBuilder::wants_streaming() {
  constexpr std::uint32_t narrowest_store = 16;
  Value* all = nullptr;
  for (const Call& call : group_.calls) {
    if (call.kind != Kind::copy_out) continue;
    const std::uint32_t alignment = stream_alignment(lanes_ * call.local().bits / 8);
    if (alignment < narrowest_store) return nullptr;
    Value* flag = load_fixed(b_, b_.getInt64Ty(), call.buffer, offsetof(abi::Buffer, stream));
    Value* address = b_.CreatePtrToInt(call.global, b_.getInt64Ty());
    // The flag is 1 and the remainder 0.
    Value* wanted = b_.CreateICmpUGT(flag, b_.CreateAnd(address, alignment - 1));
    all = all == nullptr ? wanted : b_.CreateAnd(all, wanted);
  }
  return all;
}

/// Whether anything other than arithmetic on the same type uses the call's result.
bool StepBuilder::needs_canonical_nan(std::size_t call) const {
  const Call& writer = group_.calls[call];
  const Value* address = writer.operands[0].address;
  for (const Call& later : llvm::drop_begin(group_.calls, call + 1)) {
    for (int i = 1; i < abi::operand_count; ++i) {
      if (later.operands[i].address != address) continue;
      if (later.is_copy() || abi::operand_type(later.formula, i) != abi::dst_of(writer.formula)) {
        return true;
      }
    }
    if (later.operands[0].address == address) return false;
  }
  return group_.places[group_.place_at(address)].stored;
}

void StepBuilder::compute(Values& values, Value* index, llvm::SmallVectorImpl<Store>& outputs) {
  const abi::Nans seen_nans =
      nans_after(chain_length(group_), group_.calls.back().kind == Kind::reduce);
  const auto value_of = [&](const Call::Operand& operand) -> Value*& {
    return values[group_.place_at(operand.address)];
  };
  for (const auto [position, call] : llvm::enumerate(group_.calls)) {
    if (call.is_copy()) {
      Value* global = element(call.global, index, call.local().bits);
      if (call.kind == Kind::copy_in) {
        value_of(call.local()) = global;
      } else {
        add_stores(outputs, value_of(call.local()), global, call.local().bits);
      }
    } else if (call.kind != Kind::reduce) {
      Value* slot = new_slot(b_, lanes_ * call.operands[0].bits / 8);
      llvm::SmallVector<Value*> arguments = {slot};
      for (const Call::Operand& source : llvm::drop_begin(call.operands)) {
        arguments.push_back(source.bits != 0 ? value_of(source)
                                             : llvm::ConstantPointerNull::get(b_.getPtrTy()));
      }
      const abi::Nans nans = needs_canonical_nan(position) ? seen_nans : abi::Nans::any;
      arguments.append({call.scalar, argument_for(b_, nans)});
      library_.call(b_, call.formula, arguments);
      value_of(call.operands[0]) = slot;
    }
  }
}

llvm::SmallVector<StepBuilder::Values> StepBuilder::emit(Value* index, std::uint32_t steps,
                                                         Value* streaming) {
  llvm::SmallVector<Values> results(steps);
  llvm::SmallVector<Store> kept;
  llvm::SmallVector<Store> outputs;
  for (std::uint32_t step = 0; step < steps; ++step) {
    Value* first = b_.CreateNUWAdd(index, b_.getInt64(std::uint64_t{step} * lanes_));
    Values homes;
    for (const Place& place : group_.places) {
      homes.push_back(element(local(place.address), first, place.bits));
    }
    results[step] = homes;
    compute(results[step], first, outputs);
    for (const auto [place, value, home] : llvm::zip(group_.places, results[step], homes)) {
      if (place.stored) add_stores(kept, value, home, place.bits);
    }
  }

  for (const Store& store : kept) b_.CreateAlignedStore(store.value, store.to, llvm::Align());
  emit_either(b_, streaming, [&](bool stream) {
    for (const Store& output : outputs) {
      llvm::StoreInst* store = b_.CreateAlignedStore(output.value, output.to, llvm::Align());
      const std::uint32_t bytes = output.value->getType()->getPrimitiveSizeInBits() / 8;
      if (stream) make_streaming(*store, stream_alignment(bytes));
    }
  });
  return results;
}

void StepBuilder::emit_short(std::uint32_t count) {
  // Loads exactly the elements needed, as a wider load would stall on a recent narrow store.
  const auto resized = [&](Value* vector, std::uint32_t lanes) {
    llvm::SmallVector<int> order;
    for (std::uint32_t i = 0; i < lanes; ++i) order.push_back(static_cast<int>(i % count));
    return b_.CreateShuffleVector(vector, order);
  };
  const auto load_lanes = [&](Value* from, std::uint32_t bits, std::uint32_t lanes) {
    return b_.CreateAlignedLoad(llvm::FixedVectorType::get(b_.getIntNTy(bits), lanes), from,
                                llvm::Align());
  };
  Values values;
  for (const Place& place : group_.places) {
    values.push_back(new_slot(b_, lanes_ * place.bits / 8));
    b_.CreateAlignedStore(resized(load_lanes(local(place.address), place.bits, count), lanes_),
                          values.back(), llvm::Align());
  }
  llvm::SmallVector<Store> no_outputs;
  compute(values, b_.getInt64(0), no_outputs);
  for (const auto [place, value] : llvm::zip(group_.places, values)) {
    if (!place.stored) continue;
    b_.CreateAlignedStore(resized(load_lanes(value, place.bits, lanes_), count),
                          local(place.address), llvm::Align());
  }
}

}  // namespace ascjit::frontend::fusion
