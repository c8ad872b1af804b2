#include "frontend/parse/hints.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Sema.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "frontend/parse/undeclared.h"
#include "intrinsics/intrinsics.h"

namespace ascjit::frontend {
namespace {

namespace diag = clang::diag;

/// An op on two tensors, and the op that takes a scalar in place of the second.
struct OpPair {
  std::string_view with_tensor;
  std::string_view with_scalar;
  std::string_view substitute{};  ///< For a chip that lacks the second.
};

constexpr std::string_view by_duplicate = "Duplicate to fill a tensor with it";
constexpr OpPair op_pairs[] = {
    {"Add", "Adds"},
    {"Mul", "Muls"},
    {"Max", "Maxs"},
    {"Min", "Mins"},
    {"Compare", "CompareScalar"},
    {"Compare", "Compares"},
    {"Sub", "Subs", "Adds with the negated scalar"},
    {"Div", "Divs", "Muls with its reciprocal, or Duplicate to fill a tensor with it"},
    {"And", "Ands", by_duplicate},
    {"Or", "Ors", by_duplicate},
};

bool is_tensor(clang::QualType type) {
  type = type.getNonReferenceType();
  const clang::NamedDecl* decl = type->getAsCXXRecordDecl();
  if (const auto* pattern = type->getAs<clang::TemplateSpecializationType>(); decl == nullptr) {
    decl = pattern != nullptr ? pattern->getTemplateName().getAsTemplateDecl() : nullptr;
  }
  return decl != nullptr && decl->getNameAsString() == "LocalTensor";
}

bool is_number(clang::QualType type) { return type.getNonReferenceType()->isArithmeticType(); }

/// Whether one of our overloads was rejected because such an argument was given for such a
/// parameter.
bool was_given(const Report& error, bool (*is_argument)(clang::QualType),
               bool (*is_parameter)(clang::QualType)) {
  return std::ranges::any_of(error.notes, [&](const Report& note) {
    if (note.types.size() != 2) return false;
    if (note.id == diag::note_ovl_candidate_bad_conv) {
      return is_argument(note.types[0]) && is_parameter(note.types[1]);
    }
    return note.id == diag::note_ovl_candidate_non_deduced_mismatch &&
           is_parameter(note.types[0]) && is_argument(note.types[1]);
  });
}

void suggest_paired_op(Report& error, const clang::Sema& sema) {
  const bool is_refused = error.id == diag::err_ovl_no_viable_function_in_call;
  for (const OpPair& pair : op_pairs) {
    const bool lacks_scalar_op = error.undeclared_name() == pair.with_scalar;
    if (lacks_scalar_op ||
        (is_refused && error.name == pair.with_tensor && was_given(error, is_number, is_tensor))) {
      const bool exists = api_declares(sema, pair.with_scalar);
      if (exists ? lacks_scalar_op : pair.substitute.empty()) continue;
      return error.add_note(fmt::format("{} takes two tensors; for a scalar, use {}",
                                        pair.with_tensor,
                                        exists ? pair.with_scalar : pair.substitute));
    }
    if (is_refused && error.name == pair.with_scalar && was_given(error, is_tensor, is_number)) {
      return error.add_note(fmt::format("{} takes a tensor and a scalar; for two tensors, use {}",
                                        pair.with_scalar, pair.with_tensor));
    }
  }
}

/// Looks for a failed static_assert in all that a function calls. Clang reports one only for the
/// first call that reaches it.
class FailureFinder final : public clang::DynamicRecursiveASTVisitor {
 public:
  bool is_sound(clang::FunctionDecl* function) {
    if (!seen_.insert(function).second) return true;
    return !function->isInvalidDecl() && TraverseStmt(function->getBody());
  }

  bool VisitStaticAssertDecl(clang::StaticAssertDecl* decl) override { return !decl->isFailed(); }
  bool VisitExpr(clang::Expr* expression) override { return !expression->containsErrors(); }
  bool VisitCallExpr(clang::CallExpr* call) override {
    return call->getDirectCallee() == nullptr || is_sound(call->getDirectCallee());
  }

 private:
  llvm::DenseSet<const clang::FunctionDecl*> seen_;
};

/// Whether `function` compiles with `to` in place of `from` in its template arguments.
bool works_with(clang::Sema& sema, const clang::FunctionDecl& function, clang::QualType from,
                clang::QualType to) {
  auto arguments = llvm::to_vector(function.getTemplateSpecializationArgs()->asArray());
  for (clang::TemplateArgument& argument : arguments) {
    if (argument.structurallyEquals(from)) argument = to;
  }
  const clang::SourceLocation at = function.getPointOfInstantiation();
  const clang::DiagnosticErrorTrap trap(sema.getDiagnostics());
  clang::FunctionDecl* other = sema.InstantiateFunctionDeclaration(
      function.getPrimaryTemplate(),
      clang::TemplateArgumentList::CreateCopy(sema.Context, arguments), at);
  if (other == nullptr) return false;
  sema.InstantiateFunctionDefinition(at, other, /*Recursive=*/true);
  return !trap.hasErrorOccurred() && FailureFinder().is_sound(other);
}

/// Tries each element type, so the headers' own assertions stay the only list of them.
void list_working_types(Report& error, clang::Sema& sema) {
  const auto use = std::ranges::find_if(error.notes, [&](const Report& note) {
    return note.at.isValid() && !sema.getSourceManager().isInSystemHeader(note.at);
  });
  if (use == error.notes.end()) return;
  const auto* function = llvm::dyn_cast_if_present<clang::FunctionDecl>(use->decl);
  if (function == nullptr || function->getPrimaryTemplate() == nullptr || !is_ours(*function) ||
      FailureFinder().is_sound(const_cast<clang::FunctionDecl*>(function))) {
    return;
  }

  const clang::ASTContext& context = sema.Context;
  const std::pair<clang::QualType, std::string_view> elements[] = {
      {context.Float16Ty, "half"},
      {context.BFloat16Ty, "bfloat16_t"},
      {context.FloatTy, "float"},
      {context.SignedCharTy, "int8_t"},
      {context.UnsignedCharTy, "uint8_t"},
      {context.ShortTy, "int16_t"},
      {context.UnsignedShortTy, "uint16_t"},
      {context.IntTy, "int32_t"},
      {context.UnsignedIntTy, "uint32_t"},
      {context.LongTy, "int64_t"},
      {context.UnsignedLongTy, "uint64_t"}};
  std::vector<clang::QualType> tried;
  for (const clang::TemplateArgument& argument :
       function->getTemplateSpecializationArgs()->asArray()) {
    if (argument.getKind() != clang::TemplateArgument::Type) continue;
    const clang::QualType given = argument.getAsType();
    if (llvm::is_contained(tried, given)) continue;
    tried.push_back(given);

    std::string given_name = in_dialect(given.getAsString(context.getPrintingPolicy()));
    std::vector<std::string_view> working;
    for (const auto& [type, name] : elements) {
      if (type == given) given_name = name;
      if (type != given && works_with(sema, *function, given, type)) working.push_back(name);
    }
    if (working.empty()) continue;
    error.add_note(fmt::format("in place of {}, this call of {} takes {}", given_name,
                               function->getNameAsString(), fmt::join(working, ", ")));
  }
}

/// The headers reject a formula in a template that has the formula as an argument.
void name_other_chips(Report& error) {
  for (const Report& note : error.notes) {
    const auto* function = llvm::dyn_cast_if_present<clang::FunctionDecl>(note.decl);
    if (function == nullptr || !is_ours(*function) ||
        function->getNameAsString() != "lacks_formula")
      continue;
    const llvm::APSInt bits = function->getTemplateSpecializationArgs()->get(0).getAsIntegral();
    std::string chips = runtime::chips_with(static_cast<abi::Formula>(bits.getZExtValue()));
    if (!chips.empty()) error.add_note(std::move(chips));
    return;
  }
}

/// Whether the error is about the punctuation of a Chinese input method: curly quotes, CJK symbols
/// or full-width forms.
bool is_about_wide_punctuation(const Report& error) {
  unsigned code = 0;
  if ((error.id != diag::err_character_not_allowed &&
       error.id != diag::err_character_not_allowed_identifier) ||
      llvm::StringRef(error.name).getAsInteger(16, code)) {
    return false;
  }
  return (code >= 0x2018 && code <= 0x201D) || (code >= 0x3001 && code <= 0x301F) ||
         (code >= 0xFF01 && code <= 0xFF5E);
}

/// Empty if there is none.
std::string source_hint(const Report& error, Role role) {
  if (is_about_wide_punctuation(error)) return "this is full-width punctuation; type it in ASCII";
  const std::string name = error.undeclared_name();
  if (name == "AscendC" || name == "GM_ADDR") return R"(is #include "kernel_operator.h" missing?)";
  if (name.starts_with("DTYPE_") && role != Role::operator_kernel) {
    return fmt::format(
        "an operator project's build defines {0}; define it, as in -D {0}=half, or use 'ascjit op'",
        name);
  }
  return {};
}

}  // namespace

void add_call_hints(std::vector<Report>& reports, clang::Sema& sema) {
  clang::DiagnosticsEngine& engine = sema.getDiagnostics();
  const bool can_instantiate = !engine.hasFatalErrorOccurred() && sema.TUScope != nullptr;
  engine.setSuppressAllDiagnostics(true);
  for (Report& report : reports) {
    suggest_paired_op(report, sema);
    name_other_chips(report);
    if (can_instantiate && (report.id == diag::err_static_assert_failed ||
                            report.id == diag::err_static_assert_requirement_failed)) {
      list_working_types(report, sema);
    }
  }
  engine.setSuppressAllDiagnostics(false);
}

void add_source_hints(std::vector<Report>& reports, Role role) {
  llvm::StringSet<> given;
  for (Report& report : reports) {
    std::string hint = source_hint(report, role);
    if (!hint.empty() && given.insert(hint).second) report.add_note(std::move(hint));
  }
}

}  // namespace ascjit::frontend
