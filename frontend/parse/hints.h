#pragma once

// Notes on compile errors that say what to write instead.

#include <vector>

#include "frontend/frontend.h"
#include "frontend/parse/diagnostics.h"

namespace clang {
class Sema;
}

namespace ascjit::frontend {

/// Adds to the errors about calls of the API what would work instead: the element types that the
/// call takes, or the op that takes a scalar in place of a tensor.
void add_call_hints(std::vector<Report>& reports, clang::Sema& sema);

/// Names the likely cause: a missing #include, a missing DTYPE_X, or full-width punctuation. Only
/// the first error with each cause gets the note.
void add_source_hints(std::vector<Report>& reports, Role role);

}  // namespace ascjit::frontend
