#include "frontend/parse/parse.h"
#include "frontend/text.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Sema.h>
#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "frontend/parse/budget.h"
#include "frontend/parse/coverage.h"
#include "frontend/parse/device_rules.h"
#include "frontend/parse/diagnostics.h"
#include "frontend/parse/flags.h"
#include "frontend/parse/gm_pointers.h"
#include "frontend/parse/gm_variables.h"
#include "frontend/parse/hints.h"
#include "frontend/parse/host_code.h"
#include "frontend/parse/kernels.h"
#include "frontend/parse/launch_arguments.h"
#include "frontend/parse/local_statics.h"
#include "frontend/parse/system_library.h"
#include "frontend/parse/tiling.h"
#include "frontend/parse/undeclared.h"

namespace ascjit::frontend {
namespace {

constexpr std::string_view instance_variable = "__ascjit_instance";
/// Where errors may be repaired, Clang must see them all.
constexpr unsigned max_repairable_errors = 10'000;
/// One round is usually enough. Each further round follows one more link in a chain of
/// declarations.
constexpr int max_repair_rounds = 16;

template <class Decl>
Decl* find_global(clang::ASTContext& context, llvm::StringRef name) {
  return context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)).find_first<Decl>();
}

/// The source, and a line that instantiates the template kernel that is asked for.
std::string main_text(const Request& request) {
  if (request.instance.empty()) return request.source;
  return fmt::format("{}\n\n#line 1 \"<kernel name>\"\nauto {} = &{};\n", request.source,
                     instance_variable, request.instance);
}

/// Whether the source has on-chip pointers, but nothing of Ascend C.
bool is_bare(clang::Preprocessor& preprocessor) {
  const auto is_used = [&](llvm::StringRef name) {
    const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
    return macro != nullptr && macro->isUsed();
  };
  const clang::IdentifierTable& names = preprocessor.getIdentifierTable();
  return names.find("AscendC") == names.end() && (is_used("__ubuf__") || is_used("__cbuf__"));
}

/// Clang treats `__fp16` and `half` as different types, so it rejects a source that mixes them.
bool mentions_fp16(const Report& error) {
  const auto mentions = [](const Report& report) {
    return llvm::StringRef(report.text.message).contains("__fp16");
  };
  return error.is_error() && (mentions(error) || std::ranges::any_of(error.notes, mentions));
}

void spell_fp16_as_half(std::span<clang::Token> tokens, clang::Preprocessor& preprocessor) {
  for (clang::Token& token : tokens) {
    if (token.isNot(clang::tok::kw_half) ||
        preprocessor.getSourceManager().isInSystemHeader(token.getLocation())) {
      continue;
    }
    token.setKind(clang::tok::kw__Float16);
    token.setIdentifierInfo(preprocessor.getIdentifierInfo("_Float16"));
  }
}

/// The changes that failed parses with one library require of the next parse.
struct Repairs {
  LaunchArguments launches;
  HostCode host_code;
  WeakNames weak_names;
  bool fp16_is_half = false;
  int rounds = 0;
};

/// The outcome of one run of Clang.
struct Attempt {
  Parsed parsed;
  std::vector<Diagnostic> diagnostics;
  std::vector<SourceLocation> error_places;
  bool is_bare = false;       ///< It may call raw instructions, and includes none of our headers.
  bool was_repaired = false;  ///< There are new Repairs, so another run may succeed.
  bool lacks_tiling = false;  ///< See explain_missing_tiling().
  bool is_refused = false;    ///< It is valid C++, but breaks a rule of device_rules.h.
  bool missed_a_header = false;
  bool met_a_fatal_error = false;
  SystemLibraryNeeds needs;

  bool succeeded() const { return parsed.module != nullptr; }

  /// Whether `other` has an error wherever this has one.
  bool fails_within(const Attempt& other) const {
    return std::ranges::all_of(error_places, [&](const SourceLocation& a) {
      return std::ranges::any_of(other.error_places, [&](const SourceLocation& b) {
        return a.file == b.file && a.line == b.line && a.column == b.column;
      });
    });
  }
};

/// Parses the dialect and generates IR, with an entry function for each kernel that is wanted.
class Action final : public clang::ASTFrontendAction {
 public:
  Action(const Request& request, Api api, llvm::LLVMContext& context, Program& program,
         const SystemLibraryNeeds& needs, Repairs& repairs, Collector& collector)
      : request_(request),
        api_(api),
        context_(context),
        program_(program),
        needs_(needs),
        repairs_(repairs),
        collector_(collector) {}

  Attempt result;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef name) override {
    auto generator = clang::CreateLLVMCodeGen(
        compiler, name, context_,
        request_.coverage ? watch_for_coverage(compiler.getPreprocessor()) : nullptr);
    generator_ = generator.get();
    return generator;
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    compiler.getASTContext().setASTMutationListener(&local_statics_);
    compiler.createSema(clang::TU_Complete, nullptr);
    clang::Sema& sema = compiler.getSema();
    clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();

    // The parser comes first, as it installs the handlers of pragmas.
    clang::Parser parser(sema.PP, sema, /*SkipFunctionBodies=*/false);
    enforce_budget(sema);
    std::vector<Edit> edits;
    repairs_.launches.append_edits(edits);
    repairs_.host_code.append_edits(edits);
    // Sema sees each comment as it is lexed, and cannot warn of one outside any context.
    sema.CurContext = sema.Context.getTranslationUnitDecl();
    tokens_ = read_tokens(sema.PP, request_, api_, std::move(edits), repairs_.weak_names);
    sema.CurContext = nullptr;
    if (repairs_.fp16_is_half) spell_fp16_as_half(tokens_.all, sema.PP);
    if (!needs_.may_be_met(tokens_.all, sema.PP)) return;
    check_depth(sema, tokens_.all);
    result.parsed.has_sides = tokens_.has_sides;
    program_.tiling_keys = tokens_.tiling_keys;

    const auto typos = llvm::makeIntrusiveRefCnt<TypoSuggestions>(sema, compiler.getLangOpts());
    // Without a framework's headers, all its names would look like typos.
    if (!tokens_.lacks_framework) sema.addExternalSource(typos);
    const bool may_parse = tokens_.lacks_framework ? !diagnostics.hasErrorOccurred()
                                                   : !diagnostics.hasFatalErrorOccurred();
    if (may_parse) {
      result.is_bare = is_bare(sema.PP);
      if (tokens_.lacks_framework || tokens_.hides_names || !tokens_.launches.empty() ||
          uses_default_tiling(sema.PP)) {
        diagnostics.setErrorLimit(max_repairable_errors);
      }
      translate(parser, sema);
    }
    if (!diagnostics.hasErrorOccurred()) return;
    result.lacks_tiling = explain_missing_tiling(collector_.reports, sema.Context);
    if (result.lacks_tiling) return;
    result.was_repaired = may_parse && !collector_.met_a_fatal_error() && repair(sema);
    if (!result.was_repaired) explain(sema, *typos);
  }

  void translate(clang::Parser& parser, clang::Sema& sema) {
    clang::Preprocessor& preprocessor = sema.PP;
    const auto failed = [&] { return sema.getDiagnostics().hasErrorOccurred(); };
    preprocessor.EnterTokenStream(tokens_.all, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
    parser.Initialize();
    sema.ActOnStartOfTranslationUnit();

    const auto parse_one = [&] {
      clang::Parser::DeclGroupPtrTy group;
      parser.ParseTopLevelDecl(group, imports_);
      if (group) generator_->HandleTopLevelDecl(group.get());
    };
    while (parser.getCurToken().isNot(clang::tok::eof)) parse_one();
    sema.PerformPendingInstantiations();
    if (failed()) return;
    const std::vector<clang::FunctionDecl*> entries = make_entries(sema);
    if (failed()) return;
    parse_one();  // ends the translation unit
    if (!failed()) local_statics_.hoist(*generator_);
    if (failed()) return;

    const auto symbol = [&](const clang::FunctionDecl* function) {
      return generator_->GetAddrOfGlobal(function, false)->getName().str();
    };
    Parsed& parsed = result.parsed;
    for (const clang::FunctionDecl* entry : entries) parsed.entries.push_back(symbol(entry));
    for (const auto& [kernel, stub] : stubs_) {
      parsed.stubs.emplace_back(symbol(kernel), symbol(stub));
    }
    generator_->HandleTranslationUnit(sema.Context);
    if (generator_->GetModule() != nullptr) {
      mark_gm_variables(*generator_, tokens_.users, tokens_.after_gm);
      if (request_.coverage) map_coverage(*generator_, sema.Context, program_.coverage);
    }
    parsed.module = generator_->ReleaseModule();
  }

  bool repair(clang::Sema& sema) {
    if (repairs_.rounds++ >= max_repair_rounds) return false;
    const std::vector<Report>& reports = collector_.reports;
    if (repairs_.weak_names.repair(tokens_.users, reports)) return true;
    if (std::ranges::any_of(reports, mentions_fp16) &&
        !std::exchange(repairs_.fp16_is_half, true)) {
      return true;
    }
    const std::vector<TokenRange> launches = repairs_.launches.repair(sema, tokens_, reports);
    const bool lost_host_code =
        tokens_.lacks_framework &&
        repairs_.host_code.repair(sema.Context, tokens_.users, reports, launches);
    return lost_host_code || !launches.empty();
  }

  void explain(clang::Sema& sema, const TypoSuggestions& typos) {
    std::vector<Report>& reports = collector_.reports;
    drop_follow_on_errors(reports, tokens_.users);
    for (const Report& report : reports) {
      if (report.is_error()) result.error_places.push_back(report.to_diagnostic().location);
      result.missed_a_header |= !report.missing_header().empty();
    }
    result.met_a_fatal_error = collector_.met_a_fatal_error();
    // Errors about the stubs of host code may hide any cause.
    if (!tokens_.lacks_framework) result.needs = SystemLibraryNeeds(reports);

    explain_undeclared_names(reports, sema, typos, request_.chip());
    repairs_.host_code.explain(reports, tokens_.users);
    if (api_ == Api::whole) add_call_hints(reports, sema);
    add_source_hints(reports, request_.role);
  }

  std::vector<clang::FunctionDecl*> make_entries(clang::Sema& sema) {
    KernelDecls kernels = find_kernels(sema.Context, tokens_.launches);
    if (sema.getDiagnostics().hasErrorOccurred()) return {};
    if (!request_.instance.empty()) {
      const auto* variable = find_global<clang::VarDecl>(sema.Context, instance_variable);
      const clang::APValue* address = variable->evaluateValue();
      const clang::Decl* wanted = address != nullptr && address->isLValue()
                                      ? address->getLValueBase().dyn_cast<const clang::ValueDecl*>()
                                      : nullptr;
      std::erase_if(kernels.launchable, [&](const clang::FunctionDecl* kernel) {
        return !clang::declaresSameEntity(kernel, wanted);
      });
    }
    if (request_.only >= 0 && std::cmp_less(request_.only, kernels.launchable.size())) {
      kernels.launchable = {kernels.launchable[request_.only]};
    }
    if (request_.strictness != Strictness::lenient) {
      const bool refuses = request_.strictness == Strictness::as_device;
      check_device_rules(kernels.launchable, sema.PP, GmPointers(tokens_.users, tokens_.after_gm),
                         refuses ? Severity::error : Severity::warning);
      result.is_refused = sema.getDiagnostics().hasErrorOccurred();
    }

    for (const clang::FunctionDecl* pattern : kernels.templates) {
      program_.templates.push_back(signature_of(*pattern));
    }
    std::vector<clang::FunctionDecl*> entries;
    for (clang::FunctionDecl* kernel : kernels.launchable) {
      program_.kernels.push_back(signature_of(*kernel));
      entries.push_back(instantiate(sema, "__ascjit_entry", *kernel));
      if (!request_.host) continue;
      const clang::TemplateArgument types = parameter_types(*kernel);
      stubs_.emplace_back(kernel, instantiate(sema, "__ascjit_stub", *kernel, types));
    }
    return entries;
  }

  static clang::TemplateArgument parameter_types(const clang::FunctionDecl& kernel) {
    const auto* type = kernel.getType().getCanonicalType()->castAs<clang::FunctionProtoType>();
    const llvm::SmallVector<clang::TemplateArgument> types(type->param_types());
    return clang::TemplateArgument::CreatePackCopy(kernel.getASTContext(), types);
  }

  /// Instantiates `name<&kernel, more...>`, so that Clang generates the argument passing.
  static clang::FunctionDecl* instantiate(clang::Sema& sema, llvm::StringRef name,
                                          clang::FunctionDecl& kernel,
                                          llvm::ArrayRef<clang::TemplateArgument> more = {}) {
    clang::ASTContext& context = sema.Context;
    const clang::QualType pointer = context.getPointerType(kernel.getType()).getCanonicalType();
    llvm::SmallVector<clang::TemplateArgument> arguments;
    arguments.emplace_back(kernel.getCanonicalDecl(), pointer);
    llvm::append_range(arguments, more);
    clang::FunctionDecl* entry = sema.InstantiateFunctionDeclaration(
        find_global<clang::FunctionTemplateDecl>(context, name),
        clang::TemplateArgumentList::CreateCopy(context, arguments), kernel.getLocation());
    if (entry != nullptr) sema.MarkFunctionReferenced(kernel.getLocation(), entry);
    return entry;
  }

  const Request& request_;
  Api api_;
  llvm::LLVMContext& context_;
  Program& program_;
  const SystemLibraryNeeds& needs_;
  Repairs& repairs_;
  Collector& collector_;
  LocalStatics local_statics_;
  clang::CodeGenerator* generator_ = nullptr;
  clang::Sema::ModuleImportState imports_ = clang::Sema::ModuleImportState::NotACXX20Module;
  Tokens tokens_;
  std::vector<std::pair<clang::FunctionDecl*, clang::FunctionDecl*>> stubs_;
};

/// ascjit installs with no compiler, so the machine may have no headers at all.
void note_lack_of_system_headers(std::span<Report> reports) {
  for (Report& report : reports) {
    if (report.missing_header().empty() || has_system_cxx_headers()) continue;
    report.add_note(
        "this machine has no C++ headers, which host code and most of the standard library need; "
        "install your distribution's g++");
  }
}

/// Runs Clang on one source, with retries as needed.
class Driver {
 public:
  Driver(const Request& request, abi::Side side, Files& files, llvm::LLVMContext& context,
         Program& program)
      : request_(request), side_(side), files_(files), context_(context), program_(program) {}

  /// The attempt that succeeds, or else the one with the most useful errors.
  Attempt run() {
    if (request_.host) return run_with(Library::system, Api::whole);
    Attempt ours = run_with(Library::ours, request_.prune ? Api::used : Api::whole);
    if (ours.succeeded() || ours.lacks_tiling || ours.is_refused) return ours;

    std::optional<Attempt> system;
    if (ours.met_a_fatal_error ? ours.missed_a_header : !ours.needs.empty()) {
      system = run_with(Library::system, Api::whole, ours.needs);
      if (system->succeeded() || system->is_refused || ours.missed_a_header)
        return std::move(*system);
      // The machine may have no headers, or they may not have been worth parsing.
      if (system->met_a_fatal_error || system->error_places.empty()) system.reset();
    }
    if (system && system->fails_within(ours)) return std::move(*system);

    // The source may need a body that was pruned, and errors are clearer when all names are known.
    if (request_.prune && !ours.met_a_fatal_error) ours = run_with(Library::ours, Api::whole);
    // The extra errors with the system's library are noise, unless it has fixed an error that ours
    // had.
    return system && !ours.succeeded() && !ours.fails_within(*system) ? std::move(*system)
                                                                      : std::move(ours);
  }

 private:
  Attempt run_with(Library library, Api api, const SystemLibraryNeeds& needs = {}) {
    for (Repairs repairs;;) {
      Attempt attempt = run_clang(library, api, needs, repairs);
      if (attempt.succeeded()) return attempt;
      if (attempt.is_bare && !std::exchange(is_bare_, true)) {
        repairs = {};
      } else if (!attempt.was_repaired) {
        return attempt;
      }
    }
  }

  Attempt run_clang(Library library, Api api, const SystemLibraryNeeds& needs, Repairs& repairs) {
    program_.kernels.clear();
    program_.templates.clear();
    std::vector<std::string> flags = compiler_flags(request_, library, side_);
    // The vendor's compiler has the raw instructions built in.
    if (is_bare_) flags.insert(flags.end(), {"-include", "kernel_operator.h"});
    std::vector<const char*> arguments(flags.size());
    std::ranges::transform(flags, arguments.begin(), &std::string::c_str);

    Collector collector;
    auto invocation = std::make_shared<clang::CompilerInvocation>();
    clang::DiagnosticOptions options;
    clang::DiagnosticsEngine early(clang::DiagnosticIDs::create(), options, &collector, false);
    if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, early)) {
      throw CompileError(collector.diagnostics());
    }
    invocation->getDiagnosticOpts().ShowCarets = false;  // else Clang prints its count of errors
    invocation->getCodeGenOpts().DiscardValueNames = context_.shouldDiscardValueNames();
    invocation->getFrontendOpts().Inputs = {
        {request_.name, clang::InputKind(clang::Language::CXX)}};
    invocation->getPreprocessorOpts().addRemappedFile(
        request_.name,
        llvm::MemoryBuffer::getMemBufferCopy(main_text(request_), request_.name).release());

    Action action(request_, api, context_, program_, needs, repairs, collector);
    clang::CompilerInstance compiler(std::move(invocation));
    if (library == Library::system) files_.set_system_dirs(system_include_dirs());
    compiler.setVirtualFileSystem(files_.mount());
    compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
    if (!compiler.ExecuteAction(action)) action.result.parsed.module.reset();
    if (library == Library::system) note_lack_of_system_headers(collector.reports);
    action.result.diagnostics = collector.diagnostics();
    return std::move(action.result);
  }

  const Request& request_;
  abi::Side side_;
  Files& files_;
  llvm::LLVMContext& context_;
  Program& program_;
  bool is_bare_ = false;
};

}  // namespace

Parsed parse(const Request& request, Files& files, llvm::LLVMContext& context, Program& program,
             abi::Side side) {
  if (const std::string_view fault = encoding_fault(request.source); !fault.empty()) {
    throw CompileError({{.location = {request.name}, .message = std::string(fault)}});
  }
  Attempt attempt = Driver(request, side, files, context, program).run();
  if (attempt.lacks_tiling) throw MissingTilingError(std::move(attempt.diagnostics));
  if (!attempt.succeeded()) throw CompileError(std::move(attempt.diagnostics));
  program.warnings = std::move(attempt.diagnostics);
  return std::move(attempt.parsed);
}

}  // namespace ascjit::frontend
