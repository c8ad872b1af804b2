#pragma once

// Control flow as fusion sees it: a path that ends in a fault does not count.

#include <llvm/ADT/SmallVector.h>

#include "frontend/fusion/call.h"

namespace ascjit::frontend::fusion {

llvm::SmallVector<llvm::BasicBlock*, 2> live_successors(llvm::BasicBlock& block);

/// Where the arms of a branch make the same calls, as when a tail tile uses DataCopyPad and the
/// others DataCopy, makes them once after the branch with the arguments chosen by it.
void merge_branches(llvm::Function& function, const Facts& facts);

/// The way from a block's end to the next block that runs exactly when it does.
struct Passage {
  llvm::SmallVector<llvm::BasicBlock*, 4> between;  ///< These may run on the way.
  llvm::BasicBlock* next = nullptr;                 ///< Null if there is no such block nearby.
};
Passage passage_from(llvm::BasicBlock& block);

}  // namespace ascjit::frontend::fusion
