// The two suites: every case at every size, beside the hand-written loop and the peers.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "bench/cases/shape_workload.h"
#include "bench/cases/workload.h"
#include "bench/suite/run.h"
#include "engine/support/caches.h"

namespace ascjit::suite {
namespace {

/// Two times count as equal if ours reaches this share of memory bandwidth, and their ratio is this
/// close to 1.
constexpr double level_share = 0.7;
constexpr double level_ratio = 0.95;
constexpr std::size_t cache_elements = std::size_t{64} << 10;
constexpr std::size_t large_elements = std::size_t{8} << 20;

std::size_t elements(const Case& kernel_case, std::string_view size) {
  if (size == "cache") return cache_elements;
  if (size == "l3") return std::size_t{1} << 20;
  // Only the inputs count, as a streamed output takes no room in the cache.
  const std::size_t bytes = (kernel_case.form == Form::binary ? 2 : 1) * size_of(kernel_case.dtype);
  return std::clamp(std::bit_ceil(4 * last_level_cache_bytes() / bytes), std::size_t{16} << 20,
                    std::size_t{64} << 20);
}

struct Result {
  std::string_view case_name;
  std::string_view size;
  unsigned threads = 0;
  std::uint64_t bytes = 0;
  std::string loop_mark{};
  std::map<std::string, bench::Timing> timings{};

  const bench::Timing& ours() const { return timings.at("ascjit"); }
  double over_loop(const std::string& name) const {
    return timings.at(name).median / timings.at("loop").median;
  }
  double over_ours(const std::string& name) const {
    return timings.at(name).median / ours().median;
  }
  std::string label() const {
    return fmt::format("{}, {}, {}{}", case_name, size, threads,
                       threads == 1 ? " thread" : " threads");
  }
};

bool can_stream(const Case& kernel_case) { return kernel_case.form != Form::total; }

bool can_stream(const ShapeCase& shape) {
  return std::ranges::count(shape.arrays, ArrayKind::Use::written, &ArrayKind::use) > 0;
}

template <class AnyWorkload>
Result measure_case(const Run& run, AnyWorkload& workload, std::string_view size,
                    unsigned threads) {
  const auto& kernel_case = workload.kernel_case();
  // A new engine, so that earlier rows have not used up a kernel's recompilations.
  const Engine engine(at_level({.threads = threads}));
  const auto launch = [&](const char* name, bool fuse) {
    const Module module =
        engine.compile_file(kernel_case.path(), kernel_case.compile_options(fuse));
    return warmed_up(workload.launch(name, module.kernel(), threads));
  };
  baseline::Team team(threads);
  std::vector contenders{launch("ascjit", true), workload.loop(team, false)};
  if (size != "cache" && can_stream(kernel_case)) contenders.push_back(workload.loop(team, true));
  // Threads may be slower than one thread, which must not favour the kernel.
  baseline::Team alone(1);
  const bool also_alone = threads > 1 && size != "dram";
  if (also_alone) {
    contenders.push_back(workload.loop(alone, false));
    contenders.back().name = "lone loop";
  }
  if (run.unfused) contenders.push_back(launch("unfused", false));
  for (const auto& peer : run.peers) {
    if constexpr (std::is_same_v<AnyWorkload, Workload>) {
      contenders.push_back(peer->contender(workload, threads));
      // A Python peer holds one operation at a time.
      if (!also_alone || peer->name() != "PoCL") continue;
      contenders.push_back(peer->contender(workload, 1));
      contenders.back().name = "lone PoCL";
    } else if (const auto contender = peer->shape_contender(workload, threads)) {
      contenders.push_back(*contender);
    }
  }

  Result result{kernel_case.name, size, threads, workload.bytes()};
  for (const bench::Timing& timing : run.measure(result.label(), contenders)) {
    result.timings[timing.name] = timing;
  }
  const auto take_if_faster = [&](const char* name, const char* in_place_of) {
    const auto variant = result.timings.extract(name);
    if (!variant || variant.mapped().median >= result.timings[in_place_of].median) return false;
    result.timings[in_place_of] = variant.mapped();
    return true;
  };
  if (take_if_faster("streaming loop", "loop")) result.loop_mark = "s ";
  if (take_if_faster("lone loop", "loop")) result.loop_mark = "(1) ";
  take_if_faster("lone PoCL", "PoCL");
  return result;
}

/// Over the results of one case, or of all.
double mean_over_loop(const std::vector<Result>& results, const std::string& name,
                      std::string_view only = {}) {
  double logs = 0;
  int count = 0;
  for (const Result& result : results) {
    if (!only.empty() && result.case_name != only) continue;
    logs += std::log(result.over_loop(name));
    ++count;
  }
  return std::exp(logs / count);
}

Table tabulate(const Run& run, std::string title, const std::vector<Result>& results) {
  Table table{
      .title = std::move(title),
      .note =
          "Time, spread and GB/s are ascjit's. The loop has an `s` where streaming stores were\n"
          "faster, and `(1)` where one thread was. In `/ loop` lower is better; any columns after\n"
          "it are times over ascjit's, where higher is better.",
      .header = {"Case", "Size", "Threads", "Time", "Spread", "GB/s", "Loop", "/ loop"},
      .text_columns = 2};
  std::vector<std::string> others;
  if (run.unfused) others.emplace_back("unfused");
  for (const auto& peer : run.peers) {
    if (results.front().timings.contains(peer->name())) others.push_back(peer->name());
  }
  table.header.insert(table.header.end(), others.begin(), others.end());
  for (const Result& result : results) {
    const bench::Timing& ours = result.ours();
    Table::Row row{std::string(result.case_name),
                   std::string(result.size),
                   std::to_string(result.threads),
                   duration(ours.median),
                   fixed(100 * ours.spread(), 0) + "%",
                   fixed(ours.gb_per_second(result.bytes), 1),
                   result.loop_mark + duration(result.timings.at("loop").median),
                   fixed(result.over_loop("ascjit"), 2)};
    for (const std::string& name : others) row.push_back(fixed(result.over_ours(name), 2));
    table.rows.push_back(std::move(row));
  }
  if (results.size() > 1) {
    const double ours = mean_over_loop(results, "ascjit");
    Table::Row row{"geometric mean", "", "", "", "", "", "", fixed(ours, 2)};
    for (const std::string& name : others)
      row.push_back(fixed(mean_over_loop(results, name) / ours, 2));
    table.rows.push_back(std::move(row));
  }
  return table;
}

/// Judges the largest of our times over those of `name`.
void judge_worst(Run& run, const std::string& measure, const std::vector<Result>& results,
                 const std::string& name, double limit) {
  const std::string target = fmt::format("at most {}", limit);
  if (!results.front().timings.contains(name)) return run.judge(measure, target, "no " + name, {});
  const auto ratio = [&](const Result& result) { return 1 / result.over_ours(name); };
  const Result& worst = *std::ranges::max_element(results, {}, ratio);
  const auto misses =
      std::ranges::count_if(results, [&](const Result& result) { return ratio(result) > limit; });
  std::string found = fmt::format("{:.2f} ({})", ratio(worst), worst.label());
  if (misses > 1) found += fmt::format("; {} of {} rows miss", misses, results.size());
  run.judge(measure, target, found, misses == 0);
}

void judge_against_loop(Run& run, const std::string& suite, const std::vector<Result>& results,
                        double mean_limit, double worst_limit) {
  const double mean = mean_over_loop(results, "ascjit");
  run.judge(suite + ": time over the loop, geometric mean", fmt::format("at most {}", mean_limit),
            fixed(mean, 2), mean <= mean_limit);
  judge_worst(run, suite + ": time over the loop, worst", results, "loop", worst_limit);
}

void judge_against_peer(Run& run, const std::vector<Result>& results, const std::string& name) {
  const std::string target = "faster, or level at memory bandwidth";
  if (!results.front().timings.contains(name))
    return run.judge("first suite: against " + name, target, "no " + name, {});
  int faster = 0;
  int level = 0;
  int slower = 0;
  for (const Result& result : results) {
    const double ratio = result.over_ours(name);
    const bool at_bandwidth =
        result.size == "dram" &&
        result.ours().bandwidth_share(result.bytes, result.threads) >= level_share;
    if (at_bandwidth && ratio >= level_ratio && ratio <= 1 / level_ratio) {
      ++level;
    } else {
      ++(ratio > 1 ? faster : slower);
    }
  }
  run.judge("first suite: against " + name, target,
            fmt::format("{} faster, {} level, {} slower", faster, level, slower), slower == 0);
}

}  // namespace

void measure_kernels(Run& run) {
  std::vector<Result> results;
  for (const Case& kernel_case : cases()) {
    if (!selects(run.cases, kernel_case.name)) continue;
    for (const std::string_view size : {"cache", "l3", "dram"}) {
      if (!selects(run.sizes, size)) continue;
      Workload workload(kernel_case, elements(kernel_case, size));
      for (const unsigned threads : run.threads)
        results.push_back(measure_case(run, workload, size, threads));
    }
    if (results.empty()) return;
    const auto add_bar = [&](const std::string& name) {
      run.bars.push_back({std::string(kernel_case.name), name,
                          1 / mean_over_loop(results, name, kernel_case.name)});
    };
    add_bar("ascjit");
    for (const auto& peer : run.peers) add_bar(peer->name());
  }
  if (results.empty()) return;

  run.tables.push_back(tabulate(run, "First suite", results));
  run.tables.back().note += "\nMemory bandwidth in GB/s, by threads:";
  for (const unsigned threads : run.threads)
    run.tables.back().note +=
        fmt::format(" {:.1f} on {}.", bench::memory_bandwidth(threads), threads);
  judge_against_loop(run, "first suite", results, 1.05, 1.4);
  judge_worst(run, "first suite: time over PoCL's, worst", results, "PoCL", 1.1);
  judge_against_peer(run, results, "NumPy");
}

void measure_shapes(Run& run) {
  std::vector<Result> results;
  for (const ShapeCase& shape : shape_cases()) {
    if (!selects(run.cases, shape.name)) continue;
    for (const std::string_view size : {"cache", "large"}) {
      if (!selects(run.sizes, size)) continue;
      ShapeWorkload workload(shape, size == "cache" ? cache_elements : large_elements);
      for (const unsigned threads : run.threads)
        results.push_back(measure_case(run, workload, size, threads));
    }
  }
  if (results.empty()) return;

  run.tables.push_back(tabulate(run, "Second suite", results));
  judge_against_loop(run, "second suite", results, 1.15, 1.5);
}

}  // namespace ascjit::suite
