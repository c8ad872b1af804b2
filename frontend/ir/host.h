#pragma once

#include "frontend/ir/backend.h"
#include "frontend/ir/passes.h"
#include "frontend/parse/parse.h"

namespace ascjit::frontend {

/// Compiles what the host runs of a parsed source. `module` is the parsed one or a copy of it, and
/// is spent.
HostPart compile_host_part(llvm::Module& module, const Parsed& parsed, const Request& request,
                           const Files& files, SymbolTest is_defined, Backend& backend);

}  // namespace ascjit::frontend
