#pragma once

// Tells the loops that may be waiting for another block from those that work through data.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <cstdint>

namespace ascjit::frontend {

enum class Polling : std::uint8_t {
  none,
  /// It may end only when global memory changes, and it does something else on each pass.
  busy,
  /// The same, but each pass leaves everything as it was.
  idle,
};

/// Errs towards polling. The loop's variables should be in registers, and its loads not yet
/// hoisted.
Polling polling_of(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// Whether the pointer may be into memory that other blocks can reach.
bool may_be_global(const llvm::Value* pointer);

}  // namespace ascjit::frontend
