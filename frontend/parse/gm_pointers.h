#pragma once

// Which pointers the source declares `__gm__`. That expands to nothing, so no type shows it.

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "frontend/parse/edits.h"

namespace ascjit::frontend {

/// What a pointer's declaration says about the memory that it points to.
enum class Space : std::uint8_t { unknown, global, plain };

/// The `p` of `(p + i) - j`.
const clang::Expr* without_offset(const clang::Expr& pointer);

class GmPointers {
 public:
  /// `qualified` has the positions that follow a `__gm__`, sorted.
  GmPointers(const UserTokens& tokens, std::span<const std::size_t> qualified)
      : tokens_(tokens), qualified_(qualified) {}

  Space space_of(const clang::DeclaratorDecl& decl) const;
  Space space_of(const clang::Expr& pointer) const;
  Space space_of_result(const clang::FunctionDecl& function) const;

 private:
  Space space_of(clang::QualType type, clang::SourceRange written) const;
  bool has_qualifier(std::size_t first, std::size_t last) const;

  const UserTokens& tokens_;
  std::span<const std::size_t> qualified_;
};

}  // namespace ascjit::frontend
