#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/frontend.h"

namespace ascjit::frontend {

/// Whose standard library a source sees.
enum class Library : std::uint8_t { ours, system };

/// The folders of the system's headers. Finding them takes a few milliseconds, once.
std::vector<std::string> system_include_dirs();

bool has_system_cxx_headers();

/// Whether a user's macro of this name is hidden from our headers, where it could replace a
/// template parameter.
inline bool is_shielded_macro(std::string_view name) {
  return name.find('_') == std::string_view::npos && name != "NDEBUG";
}

/// The arguments of `clang -cc1`.
std::vector<std::string> compiler_flags(const Request& request, Library library, abi::Side side);

}  // namespace ascjit::frontend
