#include "frontend/parse/gm_pointers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "frontend/parse/diagnostics.h"

namespace ascjit::frontend {

const clang::Expr* without_offset(const clang::Expr& pointer) {
  const clang::Expr* plain = pointer.IgnoreParenImpCasts();
  const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(plain);
  if (sum == nullptr || !sum->isAdditiveOp() || !sum->getType()->isPointerType()) return plain;
  const clang::Expr* left = sum->getLHS();
  return without_offset(*(left->getType()->isPointerType() ? left : sum->getRHS()));
}

bool GmPointers::has_qualifier(std::size_t first, std::size_t last) const {
  const auto found = std::ranges::lower_bound(qualified_, first);
  return found != qualified_.end() && *found <= last;
}

Space GmPointers::space_of(clang::QualType type, clang::SourceRange written) const {
  if (!type->isPointerType() || type->getPointeeType().hasAddressSpace() ||
      !tokens_.covers(written.getBegin()) || !tokens_.covers(written.getEnd())) {
    return Space::unknown;
  }
  const std::size_t first = tokens_.position_of(written.getBegin());
  const std::size_t last = tokens_.position_of(written.getEnd());
  if (has_qualifier(first, last)) return Space::global;

  // An alias, a deduced type or a template's argument may hide a qualifier. A macro's argument is
  // expanded early, which moves its qualifier to the macro's first token.
  const auto* pointer = llvm::dyn_cast<clang::PointerType>(type.getTypePtr());
  if (pointer == nullptr || type->getContainedAutoType() != nullptr ||
      llvm::any_of(tokens_.in({first, std::max(first, last) + 1}), [](const clang::Token& token) {
        return token.is(clang::tok::star) && token.getLocation().isMacroID();
      })) {
    return Space::unknown;
  }
  const clang::QualType pointee = pointer->getPointeeType();
  const auto* alias = pointee->getAs<clang::TypedefType>();
  const bool may_hide = pointee->isPointerType() ||
                        pointee->getAs<clang::DecltypeType>() != nullptr ||
                        (alias != nullptr && tokens_.covers(alias->getDecl()->getLocation()) &&
                         !is_ours(*alias->getDecl()));
  return may_hide ? Space::unknown : Space::plain;
}

Space GmPointers::space_of(const clang::DeclaratorDecl& decl) const {
  // A parameter with no name has its location at what follows it.
  return space_of(decl.getType(), {decl.getBeginLoc(), decl.getLocation()});
}

Space GmPointers::space_of_result(const clang::FunctionDecl& function) const {
  const auto* type = function.getType()->getAs<clang::FunctionProtoType>();
  if (type == nullptr || type->hasTrailingReturn() || function.getIdentifier() == nullptr) {
    return Space::unknown;
  }
  // The declaration's range may lack the qualifiers in front of it.
  if (!tokens_.covers(function.getBeginLoc())) return Space::unknown;
  const clang::Token& first = tokens_.in(tokens_.statement_at(function.getBeginLoc())).front();
  return space_of(function.getDeclaredReturnType(), {first.getLocation(), function.getLocation()});
}

Space GmPointers::space_of(const clang::Expr& pointer) const {
  const clang::Expr* plain = without_offset(pointer);
  if (!plain->getType()->isPointerType()) return Space::unknown;
  if (const auto* cast = llvm::dyn_cast<clang::CStyleCastExpr>(plain)) {
    return space_of(cast->getTypeAsWritten(), {cast->getLParenLoc(), cast->getRParenLoc()});
  }
  if (const auto* cast = llvm::dyn_cast<clang::CXXNamedCastExpr>(plain)) {
    return space_of(cast->getTypeAsWritten(), cast->getAngleBrackets());
  }
  if (const auto* address = llvm::dyn_cast<clang::UnaryOperator>(plain);
      address != nullptr && address->getOpcode() == clang::UO_AddrOf) {
    const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(address->getSubExpr());
    return element != nullptr ? space_of(*element->getBase()) : Space::unknown;
  }
  if (const auto* call = llvm::dyn_cast<clang::CXXMemberCallExpr>(plain)) {
    const clang::CXXRecordDecl* record = call->getRecordDecl();
    return record != nullptr && record->getName() == "GlobalTensor" ? Space::global
                                                                    : Space::unknown;
  }
  if (!llvm::isa<clang::DeclRefExpr, clang::MemberExpr>(plain)) return Space::unknown;
  const auto* decl =
      llvm::dyn_cast_if_present<clang::DeclaratorDecl>(plain->getReferencedDeclOfCallee());
  return decl != nullptr ? space_of(*decl) : Space::unknown;
}

}  // namespace ascjit::frontend
