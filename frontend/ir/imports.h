#pragma once

// The ABI's functions as they appear in IR.

#include <ascjit_device/abi.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/IR/IRBuilder.h>

#include <cstddef>
#include <optional>

namespace ascjit::frontend {

inline constexpr llvm::StringRef import_prefix = "__ascjit_";

/// Positions of arguments. Every call with a site starts with the first two, the calls that fusion
/// understands with three, and those of them that have a formula with four.
enum ArgumentPosition : unsigned { core_at, site_at, done_at, formula_at };

/// "map" for a call of __ascjit_map; empty for anything that is not a call of the ABI.
llvm::StringRef import_name(const llvm::Value& value);

/// The calls of one of the ABI's functions, named without the prefix.
llvm::SmallVector<llvm::CallInst*> calls_of(llvm::Module& module, llvm::StringRef name);

std::optional<std::uint64_t> constant_of(const llvm::Value* value);

/// The running block's abi::Core.
llvm::Value* core_pointer(llvm::IRBuilderBase& builder);

/// Calls an ABI function that returns nothing, with the core, abi::here and then `args`.
llvm::CallInst* call_with_site(llvm::IRBuilderBase& builder, llvm::StringRef name,
                               llvm::ArrayRef<llvm::Value*> args);

/// Loads a member of an ABI struct that does not change while a block runs.
llvm::Value* load_fixed(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* object,
                        std::size_t offset);

/// The start of an on-chip memory.
llvm::Value* memory_base(llvm::IRBuilderBase& builder, abi::Memory memory);

}  // namespace ascjit::frontend
