#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "engine/binding/tiling.h"
#include "engine/check/checked_launch.h"
#include "engine/check/waivers.h"
#include "engine/core/chip_names.h"
#include "engine/core/state.h"
#include "engine/isolate/trap.h"
#include "engine/support/names.h"

namespace ascjit {
namespace {

constexpr unsigned max_threads = 4096;
constexpr std::uint64_t max_padding_bytes = 1U << 20;

Isa choose_isa(std::optional<Isa> wanted) {
  const std::vector<Isa> levels = supported_isas();
  if (!wanted) return levels.back();
  if (std::ranges::count(levels, *wanted) != 0) return *wanted;
  throw UsageError(fmt::format("this CPU does not have ISA level {}; it has {}", name_of(*wanted),
                               engine::list_names(levels, [](Isa isa) { return name_of(isa); })));
}

std::uint32_t choose_chip(const std::string& name) {
  if (name.empty()) return 0;
  if (const abi::Chip* chip = engine::chip_named(name)) return chip - abi::chips;
  throw UsageError(fmt::format("unknown chip '{}'; the modelled ones include {}", name,
                               engine::list_names(engine::chips_like(name), &abi::Chip::name)));
}

unsigned choose_threads(unsigned wanted) {
  if (wanted <= max_threads) return wanted != 0 ? wanted : usable_cpus();
  throw UsageError(fmt::format("cannot use {} threads; the most is {}", wanted, max_threads));
}

bool choose_pruning() {
  const char* value = std::getenv("ASCJIT_PRUNE");  // NOLINT(concurrency-mt-unsafe): we set none
  return value == nullptr || std::string_view(value) != "0";
}

AutoSpecialize choose_specialization(const EngineOptions& options) {
  if (options.auto_specialize) return *options.auto_specialize;
  const char* value = std::getenv("ASCJIT_AUTO_SPECIALIZE");  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr || *value == '\0') return AutoSpecialize::hot;
  try {
    return parse_auto_specialize(value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("ASCJIT_AUTO_SPECIALIZE: {}", error.what()));
  }
}

/// Programs and saved modules of release 0.1 select the role with macros, as the vendor's builds do
/// for the workspace.
void set_role(frontend::Request& request, const CompileOptions& options) {
  const auto wants = [&](const char* macro) {
    return options.role == KernelRole::operator_kernel ||
           std::ranges::count(options.defines, macro) != 0;
  };
  if (wants("ASCJIT_OPERATOR_KERNEL")) request.role = frontend::Role::operator_kernel;
  request.system_workspace = wants("HAVE_WORKSPACE");
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

frontend::Request engine::make_request(const EngineState& engine, std::string name,
                                       std::string source, const CompileOptions& options) {
  if (name.empty()) throw UsageError("the source needs a name");
  frontend::Request request;
  request.name = std::move(name);
  request.source = std::move(source);
  request.defines = options.defines;
  request.include_dirs.assign(options.include_dirs.begin(), options.include_dirs.end());
  request.headers = options.headers;
  request.tiling_key = options.tiling_key;
  request.fuse = options.fuse;
  request.debug = options.debug || !options.optimize;
  request.optimize = options.optimize;
  request.coverage = static_cast<bool>(engine.options.on_coverage);
  request.isa = engine.isa;
  request.check = watches(engine.options);
  if (engine.options.check) request.strictness = frontend::Strictness::warn;
  if (engine.options.as_device) request.strictness = frontend::Strictness::as_device;
  request.chip_index = engine.chip_index;
  request.prune = engine.prunes;
  if (options.tiling) request.tiling = {declare_struct(*options.tiling), options.tiling->name};
  set_role(request, options);
  return request;
}

AutoSpecialize parse_auto_specialize(std::string_view name) {
  if (name == "hot") return AutoSpecialize::hot;
  if (name == "never") return AutoSpecialize::never;
  if (name == "always") return AutoSpecialize::always;
  throw UsageError(fmt::format("'{}' is not hot, never or always", name));
}

engine::EngineState::EngineState(EngineOptions given)
    : options(std::move(given)),
      isa(choose_isa(options.isa)),
      chip_index(choose_chip(options.soc)),
      prunes(choose_pruning()),
      specialization(choose_specialization(options)),
      cache({options.cache_dir.empty() ? default_cache_dir() : options.cache_dir,
             options.disk_cache_bytes},
            options.memory_cache_modules, options.isolation),
      pool(choose_threads(options.threads), options.parallel_for) {
  if (options.isolation) check_timeout(options.isolation->timeout);
  if (options.check) [[maybe_unused]]
    const check::Waivers well_formed(*options.check);
  if (options.padding_bytes > max_padding_bytes) {
    throw UsageError(fmt::format("the padding is {} bytes; the most is {}", options.padding_bytes,
                                 max_padding_bytes));
  }
  if (!options.on_print) {
    options.on_print = print;
    options.print_on_any_thread = true;
  }
}

}  // namespace ascjit
