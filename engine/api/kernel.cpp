#include <ascjit/kernel.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "engine/api/arguments.h"
#include "engine/api/names.h"
#include "engine/api/state.h"

namespace ascjit {
namespace {

Diagnostic describe(const runtime::Report& report, Severity severity,
                    const frontend::Program& program, const Signature& kernel,
                    std::uint32_t blocks) {
  frontend::Site site{"the kernel", {}, {}, {}};
  if (report.site < program.sites.size()) site = program.sites[report.site];
  if (site.location.file.empty()) site.location = {kernel.location.file, kernel.location.line};
  Diagnostic diagnostic = site.describe(severity, report.message);
  for (const auto& [other, text] : report.others) {
    const bool placed = other < program.sites.size();
    diagnostic.notes.push_back(
        {Severity::note, placed ? program.sites[other].location : SourceLocation(), text});
  }
  diagnostic.kernel = kernel.name;
  diagnostic.block = report.block;
  diagnostic.block_count = blocks;
  return diagnostic;
}

void deliver(const std::string& output, const EngineOptions& options) {
  if (output.empty()) return;
  if (options.on_print) return options.on_print(output);
  std::fwrite(output.data(), 1, output.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

const Signature& Kernel::signature() const {
  return state_->module->loaded->program.kernels[state_->index];
}

Module Kernel::module() const { return Module(state_->module); }

void Kernel::launch(std::uint32_t blocks, std::span<const Arg> args) const {
  const engine::ModuleState& module = *state_->module;
  engine::EngineState& engine = *module.engine;
  if (blocks == 0 || blocks > max_blocks) {
    throw ArgumentError("kernel " + name() + " cannot be launched with " + std::to_string(blocks) +
                        " blocks; the range is 1 to " + std::to_string(max_blocks));
  }
  const frontend::Program& program = module.loaded->program;
  const bool waits = std::ranges::count(program.waiting, state_->index) != 0;
  // A flag could overtake streaming stores on its way to another block.
  const engine::Arguments arguments(signature(), args, module.request.constants,
                                    /*may_stream=*/!waits);
  runtime::Launch launch({.entry = module.loaded->entries[state_->index],
                          .args = arguments.pointers(),
                          .blocks = blocks,
                          .regions = arguments.regions(),
                          .isa = engine.isa,
                          .capacities = module.request.capacities,
                          .cores = engine.soc.vector_cores});
  (waits ? engine::dispatch_fibers : engine::dispatch)(launch, engine.pool, state_->history);

  deliver(launch.output(), engine.options);
  if (const auto& warning = launch.warning(); warning && engine.options.on_warning) {
    engine.options.on_warning(describe(*warning, Severity::warning, program, signature(), blocks));
  }
  if (const auto& fault = launch.fault()) {
    throw KernelFault({describe(*fault, Severity::error, program, signature(), blocks)});
  }
}

Kernel Kernel::specialize(const std::vector<Constant>& constants) const {
  const std::vector<Parameter>& parameters = signature().parameters;
  frontend::Request request = state_->module->request;
  if (request.only < 0) request.only = static_cast<std::int32_t>(state_->index);
  for (const Constant& constant : constants) {
    const auto parameter = std::ranges::find(parameters, constant.parameter, &Parameter::name);
    if (parameter == parameters.end()) {
      throw ArgumentError("kernel " + name() + " has no parameter '" + constant.parameter +
                          "'; it has " + engine::list_names(parameters, &Parameter::name));
    }
    request.constants[parameter - parameters.begin()] =
        engine::constant_bytes(signature(), *parameter, constant.value);
  }
  // By name, as an edited header may have changed the list since.
  return Module(make_module(state_->module->engine, std::move(request))).kernel(name());
}

}  // namespace ascjit
