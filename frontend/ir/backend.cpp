#include "frontend/ir/backend.h"

#include <ascjit/module.h>
#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "frontend/ir/passes.h"
#include "frontend/limits.h"
#include "frontend/target.h"

namespace ascjit::frontend {
namespace {

void collect(const llvm::DiagnosticInfo* info, void* errors) {
  if (info->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

/// One line of source can declare any amount of data.
void check_data_size(const llvm::Module& module) {
  std::size_t bytes = 0;
  for (const llvm::GlobalVariable& global : module.globals()) {
    if (global.isDeclaration() ||
        (!global.isConstant() && global.getInitializer()->isNullValue())) {
      continue;
    }
    bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
    if (bytes <= max_data_bytes) continue;
    throw CompileError(
        {{.location = {module.getModuleIdentifier()},
          .message = fmt::format("with '{}', constants and initial values take more than {} bytes",
                                 llvm::demangle(global.getName()), max_data_bytes)}});
  }
}

/// On Arm, LLVM 22 rounds a quiet NaN to bfloat as if it were a number, so a large payload carries
/// over into the sign and gives zero. This keeps the NaN's leading bits instead, as x86 does.
void keep_bfloat_nans(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Type* type = instruction.getType();
    if (!llvm::isa<llvm::FPTruncInst>(instruction) || !type->getScalarType()->isBFloatTy())
      continue;
    llvm::IRBuilder<> builder(&instruction);
    llvm::Value* wide = instruction.getOperand(0);
    llvm::Value* bits = builder.CreateBitCast(
        builder.CreateFPCast(wide, type->getWithNewType(builder.getFloatTy())),
        type->getWithNewType(builder.getInt32Ty()));
    llvm::Value* leading = builder.CreateTrunc(builder.CreateLShr(bits, 16),
                                               type->getWithNewType(builder.getInt16Ty()));
    constexpr std::uint64_t quiet = 0x40;
    llvm::Value* nan = builder.CreateBitCast(builder.CreateOr(leading, quiet), type);
    llvm::Value* is_nan = builder.CreateFCmpUNO(wide, wide);
    instruction.replaceAllUsesWith(
        builder.CreateSelect(is_nan, nan, builder.CreateFPTrunc(wide, type)));
    instruction.eraseFromParent();
  }
}

/// Without a frame pointer, LLVM aligns spills to only 16 bytes. A wider one may then cross a page,
/// depending on where the stack starts, and make its loop three times slower.
void align_spills(llvm::Function& function) {
  const auto is_wide = [](const llvm::Instruction& each) {
    return each.getType()->getPrimitiveSizeInBits().getKnownMinValue() > 128;
  };
  if (llvm::any_of(llvm::instructions(function), is_wide))
    function.addFnAttr("frame-pointer", "all");
}

/// Skips CodeGenPrepare. It restarts after many of its changes, so its time is quadratic in a
/// function's size.
struct LinearPassesOnly : llvm::OptPassGate {
  static bool is_needed(const llvm::Module& module) {
    constexpr std::size_t most_blocks = 2000;
    const auto has_many = [](const llvm::Function& each) { return each.size() > most_blocks; };
    return has_huge_function(module) || llvm::any_of(module, has_many);
  }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*function*/) const override {
    return pass != "codegenprepare";
  }
};

}  // namespace

Backend::Backend(Isa isa, llvm::LLVMContext& context) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
  });
  context.setDiagnosticHandlerCallBack(collect, &errors_);

  const llvm::Triple triple(host_triple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw Error("LLVM has no code generator for this machine: " + error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.EmulatedTLS = true;
  options.TrapUnreachable = true;
  options.NoTrapAfterNoreturn = true;
  // locate() needs the same code with and without line tables. Those bring call frame information,
  // which changes the order of instructions on Arm.
  options.ForceDwarfFrameSection = triple.isAArch64();
  machine_.reset(target->createTargetMachine(triple, cpu_of(isa), "", options, llvm::Reloc::PIC_,
                                             llvm::CodeModel::Small));
}

Backend::~Backend() = default;

void Backend::stop_optimizing() { machine_->setOptLevel(llvm::CodeGenOptLevel::None); }

std::string Backend::emit(llvm::Module& module, std::optional<Emit> form) {
  check_data_size(module);
  if (machine_->getTargetTriple().isAArch64()) llvm::for_each(module, keep_bfloat_nans);
  if (machine_->getTargetTriple().isX86()) llvm::for_each(module, align_spills);
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  if (form == Emit::llvm) {
    module.print(stream, nullptr);
  } else {
    llvm::LLVMContext& context = module.getContext();
    LinearPassesOnly linear_passes_only;
    const llvm::scope_exit restore(
        [&context, &usual = context.getOptPassGate()] { context.setOptPassGate(usual); });
    if (LinearPassesOnly::is_needed(module)) context.setOptPassGate(linear_passes_only);
    llvm::legacy::PassManager passes;
    const auto type =
        form ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, type)) {
      throw Error("LLVM cannot write code for this machine");
    }
    passes.run(module);
  }
  if (!errors_.empty()) {
    throw CompileError({{.location = {module.getModuleIdentifier()}, .message = errors_}});
  }
  return output.str().str();
}

}  // namespace ascjit::frontend
