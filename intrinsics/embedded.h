#pragma once

#include <span>
#include <string_view>

namespace ascjit {

/// A file that was built into the library.
struct EmbeddedFile {
  const char* path;
  const char* begin;
  const char* end;  ///< Points to a zero byte.

  std::string_view contents() const { return {begin, end}; }
};

/// The kernel API under api/, our standard headers under std/, the host's under host/, Clang's
/// own under clang/include/, and bitcode/LEVEL.bc for each ISA level.
std::span<const EmbeddedFile> embedded_files();

}  // namespace ascjit
