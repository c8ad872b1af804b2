#include "frontend/fusion/library.h"

#include <ascjit/error.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <string>

#include "intrinsics/embedded.h"

namespace ascjit::frontend::fusion {

Library::Library(llvm::Module& module, Isa isa) : module_(module) {
  const std::string path = "bitcode/" + std::string(name_of(isa)) + ".bc";
  const auto files = embedded_files();
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  if (file == files.end()) throw Error("this build lacks " + path);
  // Only the functions that are used get read.
  auto bitcode = llvm::getLazyBitcodeModule({file->contents(), path}, module.getContext());
  if (!bitcode) throw Error("cannot read " + path + ": " + llvm::toString(bitcode.takeError()));
  bitcode_ = std::move(*bitcode);

  step_lanes_ = *constant_of(bitcode_->getNamedGlobal("ascjit_step_lanes")->getInitializer());
  for (llvm::Function& function : *bitcode_) {
    llvm::StringRef name = function.getName();
    std::uint32_t formula = 0;
    if ((name.consume_front("_Z11ascjit_stepILj") || name.consume_front("_Z11ascjit_foldILj")) &&
        !name.consumeInteger(10, formula)) {
      functions_[formula] = &function;
    }
  }
}

Library::~Library() = default;

llvm::CallInst* Library::call(llvm::IRBuilderBase& builder, abi::Formula formula,
                              llvm::ArrayRef<llvm::Value*> arguments) {
  const llvm::Function* function = functions_.at(static_cast<std::uint32_t>(formula));
  calls_.push_back(builder.CreateCall(
      module_.getOrInsertFunction(function->getName(), function->getFunctionType()), arguments));
  return calls_.back();
}

void Library::inline_calls() && {
  if (calls_.empty()) return;
  if (llvm::Linker::linkModules(module_, std::move(bitcode_), llvm::Linker::LinkOnlyNeeded)) {
    throw Error("cannot link the vector formulas");
  }
  for (llvm::CallInst* call : calls_) {
    llvm::Function* function = call->getCalledFunction();
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    function->setComdat(nullptr);
    llvm::InlineFunctionInfo info;
    llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false);
  }
}

}  // namespace ascjit::frontend::fusion
