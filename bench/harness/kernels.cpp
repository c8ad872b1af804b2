#include <ascjit/bench.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bench/harness/clock.h"
#include "bench/harness/scratch_folder.h"

namespace ascjit::bench {

Contender launch_of(const Kernel& kernel, std::uint32_t blocks, std::vector<Arg> args) {
  return {.name = kernel.name(), .run = [kernel, blocks, args = std::move(args)] {
            kernel.launch(blocks, std::span<const Arg>(args));
          }};
}

CompileTimes measure_compile(const std::function<Module(const Engine&)>& compile,
                             EngineOptions options, unsigned repeats) {
  if (repeats == 0) throw UsageError("timing a compile needs at least one repeat");
  const ScratchFolder cache;
  const EngineOptions defaults;
  options.cache_dir = cache.path();
  options.disk_cache_bytes = defaults.disk_cache_bytes;
  options.memory_cache_modules = defaults.memory_cache_modules;
  EngineOptions uncached = options;
  uncached.disk_cache_bytes = 0;
  uncached.memory_cache_modules = 0;

  const auto median_on = [&](const auto& get_engine) {
    std::vector<double> samples;
    for (unsigned i = 0; i < repeats; ++i) {
      const Engine& engine = get_engine();
      std::optional<Module> module;  // unloading it is not timed
      samples.push_back(seconds_of([&] { module = compile(engine); }));
    }
    return quantile(samples, 0.5);
  };
  const Engine warm(options);
  compile(warm);
  return {.cold = median_on([&] { return Engine(uncached); }),
          .disk_cached = median_on([&] { return Engine(options); }),
          .memory_cached = median_on([&]() -> const Engine& { return warm; })};
}

}  // namespace ascjit::bench
