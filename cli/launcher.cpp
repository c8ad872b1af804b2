#include "cli/launcher.h"

#include "cli/crash_guard.h"

namespace ascjit::cli {
namespace {

Kernel compile_kernel(const Engine& engine, const Options& options, Report& report) {
  const Module module = engine.compile_file(options.source, options.compile);
  report.module(module);
  Kernel kernel = module.kernel(options.kernel);
  report.module(kernel.module());
  return kernel;
}

}  // namespace

EngineOptions reporting_to(Report& report, EngineOptions options) {
  options.on_print = [&report](std::string_view text) { report.printed(text); };
  options.on_warning = [&report](const Diagnostic& warning) { report.diagnose(warning); };
  return options;
}

Launcher::Launcher(const Engine& engine, const Options& options, Report& report)
    : kernel(compile_kernel(engine, options, report)),
      bindings(kernel.signature(), options.bindings, report),
      blocks(options.blocks) {
  if (const std::vector<Constant> constants = bindings.constants(); !constants.empty()) {
    kernel = kernel.specialize(constants);
    report.module(kernel.module());
  }
  if (options.fusion_report) report.fusion(kernel.module().fusion_report());
}

void Launcher::launch(const Report& report) {
  const CrashGuard guard(kernel, report);
  kernel.launch(blocks, bindings.args());
}

}  // namespace ascjit::cli
