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
  for (const llvm::StringRef table :
       {"ascjit_steps", "ascjit_direct_casts", "ascjit_folds", "ascjit_repeat_parts",
        "ascjit_block_parts", "ascjit_pair_parts", "ascjit_magnitude_folds",
        "ascjit_magnitude_repeats", "ascjit_magnitude_blocks"}) {
    // A std::array is a struct around an array.
    const llvm::Constant* rows =
        bitcode_->getNamedGlobal(table)->getInitializer()->getAggregateElement(0U);
    for (const llvm::Value* operand : rows->operand_values()) {
      const auto* row = llvm::cast<llvm::Constant>(operand);
      functions_[*constant_of(row->getAggregateElement(0U))] =
          llvm::cast<llvm::Function>(row->getAggregateElement(1));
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
