// The engine's overheads, apart from a kernel's loops: threads, launches, compiles and memory.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "bench/cases/process.h"
#include "bench/cases/workload.h"
#include "bench/harness/scratch_folder.h"
#include "bench/suite/run.h"

namespace ascjit::suite {
namespace {

Kernel kernel_of(const Engine& engine, const Case& kernel_case) {
  return engine.compile_file(kernel_case.path(), kernel_case.compile_options()).kernel();
}

std::string ratio_of(const bench::Timing& a, const bench::Timing& b, int decimals) {
  return fixed(a.median / b.median, decimals) + " (" + duration(a.median) + " / " +
         duration(b.median) + ")";
}

bench::Contender command(std::string name, std::vector<std::string> words,
                         std::vector<std::string> environment = {}) {
  return {.name = std::move(name),
          .run = [words = std::move(words), environment = std::move(environment)] {
            Process(words, environment).finish();
          }};
}

/// A line of /proc/self/status.
long status_kib(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":")) return std::stol(line.substr(key.size() + 1));
  }
  throw Error("/proc/self/status has no " + key);
}

/// How far resident memory peaks above where it began. Empty if the system cannot restart the peak.
std::optional<long> added_kib(const std::function<void()>& work) {
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) return {};
  const long before = status_kib("VmRSS");
  work();
  return std::max(0L, status_kib("VmHWM") - before);
}

Table compile_table(const Run& run) {
  Table table{.title = "Compiling in a running process",
              .header = {"Case", "Cold", "From disk", "From memory"}};
  for (const Case& kernel_case : cases()) {
    if (!selects(run.cases, kernel_case.name)) continue;
    const bench::CompileTimes times = bench::measure_compile(
        [&](const Engine& engine) { return kernel_of(engine, kernel_case).module(); }, at_level(),
        run.quick ? 1 : 3);
    table.rows.push_back({std::string(kernel_case.name), duration(times.cold),
                          duration(times.disk_cached), duration(times.memory_cached)});
  }
  return table;
}

}  // namespace

void measure_scaling(Run& run) {
  const std::string measure = "2 threads over 1, compute-bound";
  const std::string target = "at least 1.8";
  if (Engine().threads() < 2) return run.judge(measure, target, "one CPU", {});
  const Case& kernel_case = compute_bound_case();
  Workload workload(kernel_case, std::size_t{256} << 10);
  baseline::Team one(1);
  baseline::Team two(2);
  const auto launch = [&](unsigned threads) {
    const Engine engine(at_level({.threads = threads}));
    return warmed_up(workload.launch("ascjit", kernel_of(engine, kernel_case), threads));
  };
  const auto times = run.measure(
      "scaling",
      std::array{launch(1), launch(2), workload.loop(one, false), workload.loop(two, false)});
  run.judge(measure, target,
            ratio_of(times[0], times[1], 2) +
                "; the loop: " + fixed(times[2].median / times[3].median, 2),
            times[0].median / times[1].median >= 1.8);
}

void measure_launch(Run& run) {
  constexpr unsigned blocks = 8;
  const std::string measure = "launch and wait, 8 empty blocks, over PoCL's";
  const std::string target = "at most 0.1";
  const Engine engine(at_level());
  const Kernel empty = engine.compile_file(source_path("bench/kernels/empty.cpp")).kernel();
  std::vector contenders{warmed_up(bench::launch_of(empty, blocks, {}))};
  for (const auto& peer : run.peers) {
    // ascjit keeps so short a launch on the calling thread, so the peer may too.
    for (const unsigned threads : {1U, engine.threads()}) {
      if (auto launch = peer->empty_launch(blocks, threads)) contenders.push_back(*launch);
    }
  }
  const auto times = run.measure("empty launch", contenders);
  if (times.size() == 1)
    return run.judge(measure, target, duration(times[0].median) + "; no PoCL", {});
  const bench::Timing& theirs = times[1].median < times[2].median ? times[1] : times[2];
  run.judge(measure, target, ratio_of(times[0], theirs, 3), times[0].median / theirs.median <= 0.1);
}

void measure_compiles(Run& run) {
  run.tables.push_back(compile_table(run));

  const std::string measure = "`ascjit compile` over `clang++ -O2 -c`, ";
  if (!std::filesystem::exists(run.program)) {
    return run.judge(measure + "cold and cached", "at most 0.12 and 0.03",
                     "no " + run.program.string(), {});
  }
  const bench::ScratchFolder scratch;
  const Case& add = find_case("add-f16");
  const auto compile = [&](const std::string& cache) {
    return command(cache,
                   {run.program, "compile", add.path(), "-D", add.compile_options().defines.at(0),
                    "--isa", std::string(name_of(baseline::isa()))},
                   {"ASCJIT_CACHE_DIR=" + (scratch.path() / cache).string()});
  };
  std::array contenders{
      compile("cold"), compile("cached"),
      command("clang++",
              {ASCJIT_CLANG, "-std=c++20", "-O2", "-I", ASCJIT_XSIMD_DIR, "-c",
               source_path("bench/baseline/one_loop.cpp"), "-o", scratch.path() / "loop.o"})};
  contenders[0].reset = [&] { std::filesystem::remove_all(scratch.path() / "cold"); };
  const auto times = run.measure("whole-process compiles", contenders);
  const auto judge = [&](const bench::Timing& ours, double limit) {
    run.judge(measure + ours.name, "at most " + fixed(limit, 2), ratio_of(ours, times[2], 3),
              ours.median / times[2].median <= limit);
  };
  judge(times[0], 0.12);
  judge(times[1], 0.03);
}

void measure_growth(Run& run) {
  // Both sizes exceed the caches, or the smaller would have an advantage.
  const Case& add = find_case("add-f32");
  const std::size_t count = std::size_t{16} << 20;
  Workload small(add, count);
  Workload large(add, 10 * count);
  const Engine engine(at_level());
  const Kernel kernel = kernel_of(engine, add);
  const std::array contenders{large.launch("ascjit", kernel, engine.threads()),
                              small.launch("ascjit", kernel, engine.threads())};
  contenders[1].run();
  const std::optional<long> added = added_kib(contenders[0].run);
  const auto times = run.measure("ten times the data",
                                 std::array{warmed_up(contenders[0]), warmed_up(contenders[1])});
  run.judge("ten times the data, time", "at most 11", ratio_of(times[0], times[1], 1),
            times[0].median / times[1].median <= 11);
  run.judge("ten times the data, added resident memory", "under 1 MiB",
            added ? fmt::format("{} KiB", *added) : "no /proc/self/clear_refs",
            added ? std::optional(*added < 1024) : std::nullopt);
}

}  // namespace ascjit::suite
