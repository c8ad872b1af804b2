#include "cli/commands.h"

#include "cli/launcher.h"
#include "cli/observers.h"
#include "cli/operator_call.h"

namespace ascjit::cli {

Status run(const Options& options, Report& report) {
  EngineOptions settings = reporting_to(report, options.engine);
  guard_bound_files(options.bindings, report);
  set_up_observers(options, report, settings);
  const Engine engine(settings);
  Launcher launcher = Launcher::make(engine, options, report);
  report.launch(engine, *launcher.soc, launcher.kernel, launcher.blocks);
  if (PageFile* page = report.page()) page->draft();
  launcher.launch(report);
  if (options.engine.check) report.say("check: no errors");
  if (!launcher.bindings.check(report)) {
    if (!options.engine.check) report.hint("run again with --check, which often finds the cause");
    return Status::mismatch;
  }
  launcher.bindings.save(report);
  return Status::ok;
}

Status check(const Options& options, Report& report) {
  Options checked = options;
  checked.engine.check = options.engine.check.value_or(CheckOptions());
  return run(checked, report);
}

Status compile(const Options& options, Report& report) {
  if (options.output) report.files().writes({*options.output, "-o " + options.output->string()});
  const Engine engine(options.engine);
  const auto compile_project = [&] {
    const Operator op = load_operator(engine, options, report);
    if (!options.emit) report.say("operator " + op.signature().to_string());
    return op.kernel(options.compile.tiling_key).module();
  };
  Module module =
      options.project ? compile_project() : engine.compile_file(options.source, options.compile);
  report.module(module);
  std::vector<Signature> kernels = module.kernels();
  std::vector<Signature> templates = module.templates();
  if (!options.kernel.empty()) {
    const Kernel kernel = module.kernel(options.kernel);
    module = kernel.module();
    report.module(module);
    kernels = {kernel.signature()};
    templates.clear();
  } else if (kernels.empty() && templates.empty()) {
    report.warn(options.source.string() + " has no kernels (__global__ functions)");
  }
  if (options.fusion_report) report.fusion(module.fusion_report());
  if (options.emit) report.text("code", module.emit(*options.emit));
  if (options.output) module.save(*options.output);
  report.listing(kernels, templates, /*quietly=*/options.emit.has_value());
  return Status::ok;
}

Status cache_info(const Options& options, Report& report) {
  report.cache(Engine(options.engine).cache_info());
  return Status::ok;
}

Status cache_clear(const Options& options, Report& report) {
  const Engine engine(options.engine);
  const CacheInfo before = engine.cache_info();
  engine.clear_cache();
  report.cache_cleared(before);
  report.cache(engine.cache_info());
  return Status::ok;
}

}  // namespace ascjit::cli
