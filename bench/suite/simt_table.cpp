// SIMT kernels, beside the same kernels on PoCL.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/cases/data.h"
#include "bench/cases/workload.h"
#include "bench/suite/run.h"

namespace ascjit::suite {
namespace {

/// A case of the main table, with a kernel of kernels/simt.cpp.
struct SimtCase {
  std::string_view name;
  std::string_view original;
  std::string_view kernel;
  std::size_t tile;     ///< As in Case. Without one, a work-group takes a block's share.
  std::size_t threads;  ///< Of a block.
};

constexpr std::array simt_cases{
    SimtCase{"axpy, an element each", "axpy", "simt_element", 1024, 1024},
    SimtCase{"axpy, strided loop", "axpy", "simt_strided", 0, 256},
    SimtCase{"RMSNorm, tree of barriers", "rms-norm", "simt_rows", 1024, 256}};

/// Ours, then PoCL's if it is there.
std::vector<bench::Timing> measure_simt_row(const Run& run, const SimtCase& simt,
                                            Workload& workload, unsigned threads) {
  const Engine engine(at_level({.threads = threads, .soc = "Ascend950"}));
  const Kernel kernel =
      engine.compile_file(workload.kernel_case().path()).kernel(std::string(simt.kernel));
  std::vector contenders{warmed_up(workload.contender(
      "ascjit", workload.launch("ascjit", kernel, threads).run, Workload::Match::same_formula))};
  const std::size_t groups = simt.tile != 0 ? workload.count() / simt.tile : blocks_for(threads);
  for (const auto& peer : run.peers) {
    if (auto theirs = peer->simt_contender(workload, threads, groups, simt.threads)) {
      contenders.push_back(std::move(*theirs));
    }
  }
  return run.measure(std::string(simt.name), contenders);
}

}  // namespace

void measure_simt(Run& run) {
  Table table{.title = "SIMT",
              .note = "The last column is PoCL's time over ascjit's, where higher is better.",
              .header = {"Kernel", "Elements", "Threads", "Time", "GB/s", "PoCL"},
              .text_columns = 1};
  std::optional<double> worst;
  for (const SimtCase& simt : simt_cases) {
    Case kernel_case = find_case(simt.original);
    kernel_case.file = "simt.cpp";
    kernel_case.operation = simt.kernel;
    kernel_case.tile = simt.tile;
    for (const std::size_t count : {std::size_t{1} << 16, std::size_t{1} << 22}) {
      Workload workload(kernel_case, count);
      for (const unsigned threads : run.threads) {
        const std::vector<bench::Timing> timings = measure_simt_row(run, simt, workload, threads);
        const double ratio = timings.back().median / timings.front().median;
        if (timings.size() > 1) worst = std::min(ratio, worst.value_or(ratio));
        table.rows.push_back({std::string(simt.name), std::to_string(count),
                              std::to_string(threads), duration(timings.front().median),
                              fixed(timings.front().gb_per_second(workload.bytes()), 1),
                              worst ? fixed(ratio, 2) : "-"});
      }
    }
  }
  run.judge("PoCL's time over a SIMT kernel's, worst", "at least 1",
            worst ? fixed(*worst, 2) : "no PoCL",
            worst ? std::optional(*worst >= 1) : std::nullopt);
  run.tables.push_back(std::move(table));
}

}  // namespace ascjit::suite
