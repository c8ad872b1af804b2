#pragma once

#include <ascjit/ascjit.h>

#include <cstdint>

#include "cli/bindings.h"
#include "cli/options.h"
#include "cli/report.h"

namespace ascjit::cli {

/// `options`, with what kernels print and warn of sent to `report`.
EngineOptions reporting_to(Report& report, EngineOptions options);

/// A kernel compiled and bound as the options say.
struct Launcher {
  Launcher(const Engine& engine, const Options& options, Report& report);

  void launch(const Report& report);

  Kernel kernel;
  Bindings bindings;
  std::uint32_t blocks;
};

}  // namespace ascjit::cli
