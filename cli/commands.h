#pragma once

#include <span>

#include "cli/options.h"
#include "cli/report.h"

namespace ascjit::cli {

/// A command returns its verdict, or throws the Error whose class decides it.
using Command = Status(const Options& options, Report& report);

Command run, benchmark, compile, exec, cache_info, cache_clear;

/// Parses `argv` and runs the command that it names.
Status dispatch(std::span<char*> argv, Report& report);

}  // namespace ascjit::cli
