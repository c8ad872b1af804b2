#include "frontend/ir/imports.h"

#include <llvm/IR/Module.h>

namespace ascjit::frontend {

llvm::StringRef import_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr) return {};
  llvm::StringRef name = callee->getName();
  return name.consume_front(import_prefix) ? name : llvm::StringRef();
}

llvm::SmallVector<llvm::CallInst*> calls_of(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallInst*> calls;
  if (llvm::Function* function = module.getFunction((import_prefix + name).str())) {
    for (llvm::User* user : function->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) calls.push_back(call);
    }
  }
  return calls;
}

std::optional<std::uint64_t> constant_of(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
  if (constant == nullptr) return std::nullopt;
  return constant->getZExtValue();
}

llvm::Value* core_pointer(llvm::IRBuilderBase& builder) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call =
      builder.CreateCall(module.getOrInsertFunction("__ascjit_core", builder.getPtrTy()));
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

llvm::CallInst* call_with_site(llvm::IRBuilderBase& builder, llvm::StringRef name,
                               llvm::ArrayRef<llvm::Value*> args) {
  llvm::SmallVector<llvm::Value*> all = {core_pointer(builder), builder.getInt32(abi::here)};
  llvm::append_range(all, args);
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* arg : all) types.push_back(arg->getType());
  llvm::CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          (import_prefix + name).str(), llvm::FunctionType::get(builder.getVoidTy(), types, false)),
      all);
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::NoMerge);
  return call;
}

llvm::Value* load_fixed(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* object,
                        std::size_t offset) {
  llvm::LoadInst* load =
      builder.CreateLoad(type, builder.CreateInBoundsPtrAdd(object, builder.getInt64(offset)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(builder.getContext(), {}));
  return load;
}

llvm::Value* memory_base(llvm::IRBuilderBase& builder, abi::Memory memory) {
  return load_fixed(builder, builder.getPtrTy(), core_pointer(builder),
                    offsetof(abi::Core, memory) + sizeof(void*) * static_cast<std::size_t>(memory));
}

}  // namespace ascjit::frontend
