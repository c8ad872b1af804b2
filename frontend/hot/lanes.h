#pragma once

// Moves the lanes of a step between a strided operand and a stack slot, which LLVM then turns into
// registers. Exactly the operand's bytes are written. A read may include the gaps between them.

#include <llvm/IR/IRBuilder.h>

#include "frontend/hot/layout.h"

namespace ascjit::frontend::hot {

class LaneMover {
 public:
  LaneMover(llvm::IRBuilderBase& builder, std::uint32_t step_lanes)
      : b_(builder), step_lanes_(step_lanes) {}

  llvm::Value* at(llvm::Value* pointer, std::uint64_t bytes);

  /// Returns a pointer to a whole step that starts with `count` lanes from `first`.
  llvm::Value* gather(llvm::Value* pointer, const Layout& layout, std::uint64_t first,
                      std::uint64_t count);
  /// `alignment` is 0, or else the alignment of `pointer`, and then whole registers bypass the
  /// cache.
  void scatter(llvm::Value* step, llvm::Value* pointer, const Layout& layout, std::uint64_t first,
               std::uint64_t count, std::uint64_t alignment);

  /// Returns a pointer to a whole repeat: `count` lanes of `steps` from `first`, and then
  /// `neutral`.
  llvm::Value* make_repeat(llvm::ArrayRef<llvm::Value*> steps, std::uint32_t bits,
                           std::uint64_t first, std::uint64_t count, std::uint64_t neutral);

 private:
  llvm::Value* load(llvm::Value* pointer, std::uint32_t bits, std::uint64_t count);

  llvm::IRBuilderBase& b_;
  std::uint32_t step_lanes_;
};

}  // namespace ascjit::frontend::hot
