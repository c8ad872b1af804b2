// Names that device code uses and no header can define.

#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <cstddef>

#include "frontend/ir/imports.h"
#include "frontend/ir/steps.h"

namespace ascjit::frontend {
namespace {

using Kind = abi::PrintArg::Kind;

/// A variable that is really a member of the core.
void bind_variable(llvm::Module& module, llvm::StringRef name, std::size_t offset) {
  llvm::GlobalVariable* variable = module.getNamedGlobal((import_prefix + name).str());
  if (variable == nullptr) return;
  llvm::convertUsersOfConstantsToInstructions({variable});
  for (llvm::Use& use : llvm::make_early_inc_range(variable->uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;  // reported later as undefined
    llvm::IRBuilder<> builder(&*user->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    use.set(builder.CreateInBoundsPtrAdd(core_pointer(builder), builder.getInt64(offset)));
  }
}

/// As an abi::PrintArg. The format, not the type, tells whether a C argument has a sign.
void store_print_arg(llvm::IRBuilderBase& builder, llvm::Value* value, llvm::Value* place) {
  llvm::Type* word = builder.getInt64Ty();
  const llvm::Type* type = value->getType();
  Kind kind = Kind::signed_integer;
  llvm::Value* bits = builder.getInt64(0);
  if (type->isPointerTy()) {
    kind = Kind::string;
    bits = builder.CreatePtrToInt(value, word);
  } else if (type->isFloatingPointTy()) {
    kind = Kind::floating;
    bits = builder.CreateBitCast(builder.CreateFPCast(value, builder.getDoubleTy()), word);
  } else if (type->isIntegerTy()) {
    bits = builder.CreateSExtOrTrunc(value, word);
  }
  const auto store = [&](llvm::Value* field, std::size_t offset) {
    builder.CreateStore(field, builder.CreateInBoundsPtrAdd(place, builder.getInt64(offset)));
  };
  store(builder.getInt32(static_cast<std::uint32_t>(kind)), offsetof(abi::PrintArg, kind));
  store(builder.getInt32(type->isIntegerTy(32) ? 4 : 8), offsetof(abi::PrintArg, bytes));
  store(bits, offsetof(abi::PrintArg, bits));
}

/// Replaces a call by one of __ascjit_print.
void print_instead(llvm::CallBase& call, llvm::Value* failure, llvm::Value* format,
                   llvm::ArrayRef<llvm::Value*> values) {
  llvm::IRBuilder<> builder(&*call.getFunction()->getEntryBlock().begin());
  llvm::AllocaInst* list = builder.CreateAlloca(
      llvm::ArrayType::get(builder.getInt8Ty(), sizeof(abi::PrintArg) * values.size()));
  list->setAlignment(llvm::Align(alignof(abi::PrintArg)));
  builder.SetInsertPoint(&call);
  for (const auto [index, value] : llvm::enumerate(values)) {
    store_print_arg(builder, value,
                    builder.CreatePtrAdd(list, builder.getInt64(sizeof(abi::PrintArg) * index)));
  }
  call_with_site(builder, "print", {failure, format, list, builder.getInt32(values.size())});
  if (!call.use_empty()) call.replaceAllUsesWith(llvm::Constant::getNullValue(call.getType()));
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
    invoke->getUnwindDest()->removePredecessor(invoke->getParent());
    builder.CreateBr(invoke->getNormalDest());
  }
  call.eraseFromParent();
}

/// The calls of a function of the C library.
llvm::SmallVector<llvm::CallBase*> library_calls(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallBase*> calls;
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr || !function->isDeclaration()) return calls;
  for (llvm::User* user : function->users()) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call != nullptr && call->getCalledFunction() == function && !call->arg_empty() &&
        call->getArgOperand(0)->getType()->isPointerTy()) {
      calls.push_back(call);
    }
  }
  return calls;
}

}  // namespace

void bind_builtins(llvm::Module& module) {
  bind_variable(module, "block_idx", offsetof(abi::Core, block_index));
  bind_variable(module, "block_num", offsetof(abi::Core, block_count));

  for (llvm::CallBase* call : library_calls(module, "printf")) {
    const llvm::SmallVector<llvm::Value*> values(llvm::drop_begin(call->args()));
    llvm::Value* format = call->getArgOperand(0);
    print_instead(*call, llvm::Constant::getNullValue(format->getType()), format, values);
  }
  for (llvm::CallBase* call : library_calls(module, "__assert_fail")) {
    llvm::IRBuilder<> builder(call);
    print_instead(*call, builder.CreateGlobalString("fails an assertion"),
                  builder.CreateGlobalString("%s"), {call->getArgOperand(0)});
  }
}

}  // namespace ascjit::frontend
