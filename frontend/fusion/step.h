#pragma once

// The body of a fused loop.

#include <intrinsics/abi/nans.h>

#include "frontend/fusion/group.h"
#include "frontend/fusion/library.h"

namespace ascjit::frontend::fusion {

/// Emits a group's calls for a few steps of lanes. Values pass from formula to formula through
/// stack slots, which LLVM then turns into registers. They are in their stored form, so a half is
/// rounded after each op as it is in memory.
class StepBuilder {
 public:
  /// Where each place's value is after a step.
  using Values = llvm::SmallVector<llvm::Value*>;

  StepBuilder(llvm::IRBuilderBase& builder, const Group& group, Library& library);

  /// Whether the outputs are to bypass the cache; null if they cannot.
  llvm::Value* wants_streaming();

  /// Computes `steps` steps from element `index`, and then stores them all, as an input may also be
  /// an output. `streaming` may be null.
  llvm::SmallVector<Values> emit(llvm::Value* index, std::uint32_t steps, llvm::Value* streaming);

  /// Computes and stores the first `count` elements, which are fewer than a step.
  void emit_short(std::uint32_t count);

  /// Copies a step's value of a place.
  void copy(llvm::Value* to, llvm::Value* from, std::uint32_t bits);

  llvm::Value* local(llvm::Value* address);
  llvm::Value* element(llvm::Value* base, llvm::Value* index, std::uint32_t bits);

 private:
  struct Store {
    llvm::Value* value;
    llvm::Value* to;
  };

  void compute(Values& values, llvm::Value* index, llvm::SmallVectorImpl<Store>& outputs);
  void add_stores(llvm::SmallVectorImpl<Store>& stores, llvm::Value* from, llvm::Value* to,
                  std::uint32_t bits);
  bool needs_canonical_nan(std::size_t call) const;
  llvm::Value* load(llvm::Value* from, std::uint32_t bits);
  std::uint32_t stream_alignment(std::uint32_t step_bytes) const;

  llvm::IRBuilderBase& b_;
  const Group& group_;
  Library& library_;
  std::uint32_t lanes_;
  llvm::Value* ub_;
};

inline constexpr std::uint64_t cache_line = 64;
/// A step with a dependency chain this long must be interleaved with others to keep the CPU busy.
inline constexpr std::uint32_t long_chain = 6;

/// Roughly the instructions in a formula's chain, for each register.
constexpr std::uint32_t chain_length(abi::Formula formula) {
  // A half is converted on the way in and out.
  return std::max(abi::cost_of(formula), abi::dst_of(formula) == abi::Type::f16 ? 2U : 1U);
}

/// For a result whose NaNs are visible. A branch between two steps would prevent interleaving. A
/// loop that reduces handles a whole repeat at a time, and has no spare registers for interleaving.
constexpr abi::Nans nans_after(std::uint64_t chain, bool reduces) {
  return chain >= 10 && !reduces ? abi::Nans::blended : abi::Nans::tested;
}
inline llvm::Value* argument_for(llvm::IRBuilderBase& builder, abi::Nans nans) {
  return builder.getInt8(static_cast<std::uint8_t>(nans));
}

/// The sum of chain_length() over its formulas.
std::uint32_t chain_length(const Group& group);

/// An empty block after the builder's.
llvm::BasicBlock* new_block(llvm::IRBuilderBase& builder);

/// Stack memory for a step, which LLVM later turns into registers.
llvm::Value* new_slot(llvm::IRBuilderBase& builder, std::uint64_t bytes);

/// Lets a store bypass the cache. Its address must have this alignment.
void make_streaming(llvm::StoreInst& store, std::uint64_t alignment);

/// Emits then(true) and then(false) as the arms of a branch; a null condition is false.
void emit_either(llvm::IRBuilderBase& builder, llvm::Value* condition,
                 llvm::function_ref<void(bool)> then);

}  // namespace ascjit::frontend::fusion
