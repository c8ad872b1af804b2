#include "frontend/parse/device_rules.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <string>

#include "frontend/files.h"
#include "frontend/parse/gm_pointers.h"
#include "frontend/parse/qualifiers.h"
#include "frontend/text.h"
#include "frontend/waiver.h"

namespace ascjit::frontend {
namespace {

bool is_half_scalar(clang::QualType type) { return type->isFloat16Type() || type->isHalfType(); }

bool is_unsigned_scalar(clang::QualType type) {
  return type->isUnsignedIntegerType() && !type->isBooleanType() && !type->isEnumeralType();
}

bool is_written_double(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Double) &&
         type->getContainedAutoType() == nullptr &&
         type->getAs<clang::SubstTemplateTypeParmType>() == nullptr;
}

/// Whether the source itself made this a double. Working kernels write `x * 0.5`, so a literal does
/// not count, nor does a type that is deduced from one.
bool is_declared_double(const clang::Expr& value) {
  const clang::Expr* plain = value.IgnoreParenImpCasts();
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(plain);
  return is_written_double(plain->getType()) &&
         (llvm::isa<clang::DeclRefExpr, clang::MemberExpr, clang::ArraySubscriptExpr>(plain) ||
          (unary != nullptr && unary->getOpcode() == clang::UO_Deref));
}

/// The functions of the C library that the device's compiler has, or that the kernel API replaces.
bool is_built_in(llvm::StringRef name) {
  return name.starts_with("__") ||
         llvm::is_contained({"sqrt", "sqrtf", "abs", "labs", "llabs", "fabs", "fabsf", "printf"},
                            name);
}

/// The calls whose scalar, in the manual's signatures, takes part in deducing the element type.
bool deduces_from_scalar(llvm::StringRef name) {
  return llvm::is_contained(
      {"Adds", "Muls", "Maxs", "Mins", "LeakyRelu", "ShiftLeft", "ShiftRight", "Axpy", "Duplicate"},
      name);
}

/// Whether the source defines `__aicore__` away, so that no function shows whether it has it.
bool hides_qualifier(clang::Preprocessor& preprocessor) {
  const clang::MacroDirective* directive =
      preprocessor.getLocalMacroDirectiveHistory(preprocessor.getIdentifierInfo("__aicore__"));
  for (; directive != nullptr; directive = directive->getPrevious()) {
    const auto* definition = llvm::dyn_cast<clang::DefMacroDirective>(directive);
    if (definition != nullptr && definition->getInfo()->tokens_empty()) return true;
  }
  return false;
}

/// Walks the code that runs, and skips constant expressions, discarded branches and unevaluated
/// operands.
class DeviceRules final : public clang::DynamicRecursiveASTVisitor {
 public:
  DeviceRules(clang::ASTContext& context, const GmPointers& pointers, Severity severity,
              bool sees_qualifiers)
      : context_(context),
        pointers_(pointers),
        severity_(severity),
        sees_qualifiers_(sees_qualifiers) {
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  void run(llvm::ArrayRef<clang::FunctionDecl*> kernels) {
    reached_.insert(kernels.begin(), kernels.end());
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (std::size_t next = 0; next < reached_.size(); ++next) {
      const clang::FunctionDecl* function = reached_[next];
      if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function)) {
        for (const auto* member : constructor->inits()) TraverseStmt(member->getInit());
      }
      function_ = function;
      TraverseStmt(function->getBody());
    }
  }

  // Functions are walked when they are reached. Other declarations are resolved at compile time.
  bool TraverseDecl(clang::Decl* decl) override {
    auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(decl);
    if (variable == nullptr || variable->isConstexpr()) return true;
    if (const clang::CXXRecordDecl* record = variable->getType()->getAsCXXRecordDecl()) {
      if (record->hasDefinition()) reach(record->getDestructor());
    }
    if (variable->hasInit()) check_pointer(pointers_.space_of(*variable), *variable->getInit());
    if (const auto* cast = llvm::dyn_cast_if_present<clang::ImplicitCastExpr>(variable->getInit());
        cast != nullptr && cast->getCastKind() != clang::CK_LValueToRValue &&
        is_written_double(variable->getType())) {
      refuse(*cast, "a conversion to double", "it has no double: use float");
    }
    return TraverseStmt(variable->getInit());
  }
  bool TraverseLambdaExpr(clang::LambdaExpr* lambda) override {
    for (clang::Expr* capture : lambda->capture_inits()) TraverseStmt(capture);
    // One that is not generic may be called by a library's code, which is not walked.
    if (!lambda->isGenericLambda()) reach(lambda->getCallOperator());
    return true;
  }
  /// Some errors come from the device's code generator, which never sees a dead branch.
  bool TraverseIfStmt(clang::IfStmt* branch) override {
    const clang::Expr* condition = branch->getCond();
    bool holds = false;
    if (condition == nullptr || !condition->isEvaluatable(context_) ||
        !condition->EvaluateAsBooleanCondition(holds, context_)) {
      return clang::DynamicRecursiveASTVisitor::TraverseIfStmt(branch);
    }
    return TraverseStmt(branch->getInit()) &&
           TraverseStmt(holds ? branch->getThen() : branch->getElse());
  }
  bool TraverseTypeLoc(clang::TypeLoc /*type*/, bool /*qualifier*/) override { return true; }
  bool TraverseTemplateArgumentLoc(const clang::TemplateArgumentLoc& /*argument*/) override {
    return true;
  }
  bool TraverseConstantExpr(clang::ConstantExpr* /*constant*/) override { return true; }
  bool TraverseCXXNoexceptExpr(clang::CXXNoexceptExpr* /*test*/) override { return true; }
  bool TraverseUnaryExprOrTypeTraitExpr(clang::UnaryExprOrTypeTraitExpr* /*size*/) override {
    return true;
  }

  bool VisitCastExpr(clang::CastExpr* cast) override {
    const clang::CastKind kind = cast->getCastKind();
    if (kind == clang::CK_IntegralToFloating || kind == clang::CK_FloatingToIntegral ||
        kind == clang::CK_FloatingCast) {
      check_conversion(*cast);
    }
    // Only a C-style cast can change the address space.
    if (llvm::isa<clang::CXXNamedCastExpr>(cast)) {
      check_pointer(pointers_.space_of(*cast), *cast->getSubExpr());
    }
    return true;
  }

  bool VisitBinaryOperator(clang::BinaryOperator* operation) override {
    clang::BinaryOperatorKind kind = operation->getOpcode();
    if (kind == clang::BO_Assign) {
      check_pointer(pointers_.space_of(*operation->getLHS()), *operation->getRHS());
    }
    if (operation->isComparisonOp()) {
      check_double(*operation, *operation->getLHS());
      check_double(*operation, *operation->getRHS());
    }
    if (operation->isCompoundAssignmentOp()) {
      kind = clang::BinaryOperator::getOpForCompoundAssignment(kind);
    }
    if (clang::BinaryOperator::isAdditiveOp(kind) ||
        clang::BinaryOperator::isMultiplicativeOp(kind)) {
      check_arithmetic(*operation, *operation->getLHS());
      check_arithmetic(*operation, *operation->getRHS());
    }
    return true;
  }

  bool VisitUnaryOperator(clang::UnaryOperator* operation) override {
    if (operation->isIncrementDecrementOp()) check_arithmetic(*operation, *operation->getSubExpr());
    return true;
  }

  bool VisitCallExpr(clang::CallExpr* call) override {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return true;
    check_call(*call, callee);
    if (!is_in_users_file(callee->getLocation())) check_library_call(*call, *callee);
    if (!llvm::isa<clang::CXXOperatorCallExpr>(call)) check_arguments(*call, *callee);
    return true;
  }
  bool VisitReturnStmt(clang::ReturnStmt* exit) override {
    if (const clang::Expr* value = exit->getRetValue()) {
      check_pointer(pointers_.space_of_result(*function_), *value);
    }
    return true;
  }
  bool VisitCXXNewExpr(clang::CXXNewExpr* allocation) override {
    if (allocation->getNumPlacementArgs() == 0) {
      refuse(*allocation, "new", "it has no heap: use a local array, or a TBuf");
    }
    return true;
  }
  bool VisitCXXThrowExpr(clang::CXXThrowExpr* exit) override {
    refuse(*exit, "throw", "use Trap, or return");
    return true;
  }
  bool VisitCXXConstructExpr(clang::CXXConstructExpr* construction) override {
    // Kernels that work on the device construct plain structs whose constructors have no qualifier.
    const clang::CXXConstructorDecl* constructor = construction->getConstructor();
    reach(constructor);
    for (const auto [parameter, argument] :
         llvm::zip(constructor->parameters(), construction->arguments())) {
      check_pointer(pointers_.space_of(*parameter), *argument);
    }
    if (!is_in_users_file(constructor->getLocation()) && !constructor->isTrivial()) {
      check_library_call(*construction, *constructor);
    }
    return true;
  }
  /// A function whose address is taken may be called.
  bool VisitDeclRefExpr(clang::DeclRefExpr* use) override {
    reach(llvm::dyn_cast<clang::FunctionDecl>(use->getDecl()));
    return true;
  }

 private:
  bool is_in_users_file(clang::SourceLocation at) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    return at.isValid() && !sources.isInSystemHeader(at) && !sources.isInSystemMacro(at);
  }

  void reach(const clang::FunctionDecl* function) {
    const clang::FunctionDecl* definition = nullptr;
    if (function != nullptr && function->hasBody(definition) && !definition->isDependentContext() &&
        is_in_users_file(definition->getLocation())) {
      reached_.insert(definition);
    }
  }

  void check_conversion(const clang::CastExpr& cast) {
    const clang::QualType from = cast.getSubExpr()->getType();
    const clang::QualType to = cast.getType();
    const auto* implicit = llvm::dyn_cast<clang::ImplicitCastExpr>(&cast);
    // Kernels that work on the device convert unsigned numbers implicitly.
    const bool is_written = implicit == nullptr || implicit->isPartOfExplicitCast();
    const auto refuse_cast = [&](llvm::StringRef remedy) {
      refuse(cast, "a cast from " + name_of(from) + " to " + name_of(to), remedy);
    };
    if (is_declared_double(*cast.getSubExpr()) ||
        (is_written && to->isSpecificBuiltinType(clang::BuiltinType::Double))) {
      refuse_cast("it has no double: use float");
    } else if (from->isBFloat16Type() || to->isBFloat16Type()) {
      refuse_cast("convert through float, with ToFloat or ToBfloat16");
    } else if (is_written && (is_unsigned_scalar(from) || is_unsigned_scalar(to))) {
      refuse_cast("convert through a signed integer, such as int32_t or int64_t");
    }
  }

  void check_double(const clang::Expr& operation, const clang::Expr& operand) {
    if (is_declared_double(operand) && !operand.isEvaluatable(context_)) {
      refuse(operation, "arithmetic on a double", "use float");
    }
  }

  void check_arithmetic(const clang::Expr& operation, const clang::Expr& operand) {
    check_double(operation, operand);
    // An explicit cast to float is the fix. An implicit one is also rejected.
    if (!is_half_scalar(operand.IgnoreParenImpCasts()->getType())) return;
    refuse(operation, "arithmetic on a half scalar",
           "cast the operands to float, and the result back");
  }

  void check_call(const clang::Expr& call, const clang::FunctionDecl* callee) {
    reach(callee);
    if (!sees_qualifiers_ || !is_in_users_file(callee->getLocation())) return;
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(callee);
    if (callee->isConstexpr() || callee->isImplicit() || callee->isDefaulted() ||
        (method != nullptr && method->getParent()->isLambda())) {
      return;
    }
    const auto has_qualifier = [](const clang::FunctionDecl* function) {
      return function != nullptr && llvm::any_of(function->redecls(), [](const auto* each) {
               return Qualifiers(each).device;
             });
    };
    if (has_qualifier(callee) || has_qualifier(callee->getTemplateInstantiationPattern())) return;
    refuse(call, "a call of '" + callee->getNameAsString() + "', which has no __aicore__",
           "add __aicore__ to its declaration");
  }

  /// The C and C++ libraries are for the host, but constexpr functions need no qualifier. The
  /// exception is <cmath>, which is constexpr only in the system's library.
  void check_library_call(const clang::Expr& call, const clang::FunctionDecl& callee) {
    const clang::SourceManager& sources = context_.getSourceManager();
    const llvm::StringRef file = sources.getFilename(sources.getFileLoc(callee.getLocation()));
    const std::string name = callee.getNameAsString();
    if (file.empty() ||
        (is_builtin(file) && !file.drop_front(builtin_root.size()).starts_with("std/")) ||
        (callee.isConstexpr() && !file.ends_with("/cmath")) || callee.isDefaulted() ||
        is_built_in(name)) {
      return;
    }
    refuse(call, "a call of '" + name + "', which is in the host's library",
           "use the kernel API, whose mathematics works on tensors");
  }

  void check_arguments(const clang::CallExpr& call, const clang::FunctionDecl& callee) {
    const llvm::StringRef name = callee.getIdentifier() != nullptr ? callee.getName() : "";
    const bool is_api = !is_in_users_file(callee.getLocation());
    for (const auto [parameter, argument] : llvm::zip(callee.parameters(), call.arguments())) {
      if (!is_api) {
        check_pointer(pointers_.space_of(*parameter), *argument);
      } else if (name == "SetGlobalBuffer") {
        const auto* cast = llvm::dyn_cast<clang::CStyleCastExpr>(without_offset(*argument));
        if (cast != nullptr) check_pointer(pointers_.space_of(*cast), *cast->getSubExpr());
      } else if (deduces_from_scalar(name) && parameter->getType()->isArithmeticType() &&
                 parameter->getFunctionScopeIndex() <= 2) {
        check_scalar(call, name, parameter->getType(), *argument);
      }
    }
  }

  void check_pointer(Space wanted, const clang::Expr& pointer) {
    if (wanted != Space::plain || pointers_.space_of(pointer) != Space::global) return;
    report(pointer.getExprLoc(), "a conversion that drops __gm__ from a pointer",
           "add __gm__ to the type that it converts to");
  }

  void check_scalar(const clang::CallExpr& call, llvm::StringRef name, clang::QualType wanted,
                    const clang::Expr& scalar) {
    const auto* callee =
        llvm::dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
    const clang::QualType given = scalar.IgnoreImplicit()->getType();
    if (callee == nullptr || callee->getNumTemplateArgs() != 0 ||
        context_.hasSameUnqualifiedType(given, wanted) ||
        (is_half_scalar(given) && is_half_scalar(wanted))) {
      return;
    }
    report(scalar.getExprLoc(),
           name.str() + " with a scalar of type " + name_of(given) + " for tensors of " +
               name_of(wanted),
           "cast the scalar to the tensors' type");
  }

  std::string name_of(clang::QualType type) const {
    return type.getCanonicalType().getUnqualifiedType().getAsString(context_.getPrintingPolicy());
  }

  /// A constant is folded before these rules apply.
  void refuse(const clang::Expr& expression, const std::string& what, llvm::StringRef remedy) {
    if (expression.isValueDependent() || expression.isEvaluatable(context_)) return;
    report(expression.getExprLoc(), what, remedy);
  }

  /// Once for each place, however many instances of a template have it.
  void report(clang::SourceLocation at, const std::string& what, llvm::StringRef remedy) {
    if (!is_in_users_file(at) || !reported_.insert(at).second) return;
    const clang::SourceManager& sources = context_.getSourceManager();
    const auto [file, offset] = sources.getDecomposedExpansionLoc(at);
    if (comment_allows(line_around(sources.getBufferData(file), offset), "compiler")) return;
    using Ids = clang::DiagnosticIDs;
    clang::DiagnosticsEngine& engine = context_.getDiagnostics();
    const unsigned id = engine.getDiagnosticIDs()->getCustomDiagID(
        severity_ == Severity::error ? Ids::Error : Ids::Warning,
        "the device's compiler refuses %0; %1");
    engine.Report(at, id) << what << remedy;
  }

  clang::ASTContext& context_;
  const GmPointers& pointers_;
  Severity severity_;
  bool sees_qualifiers_;
  const clang::FunctionDecl* function_ = nullptr;  ///< The one being walked.
  llvm::SetVector<const clang::FunctionDecl*> reached_;
  llvm::DenseSet<clang::SourceLocation> reported_;
};

}  // namespace

void check_device_rules(llvm::ArrayRef<clang::FunctionDecl*> kernels,
                        clang::Preprocessor& preprocessor, const GmPointers& pointers,
                        Severity severity) {
  if (kernels.empty()) return;
  DeviceRules(kernels.front()->getASTContext(), pointers, severity, !hides_qualifier(preprocessor))
      .run(kernels);
}

}  // namespace ascjit::frontend
