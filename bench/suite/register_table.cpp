// Kernels that use the Ascend 950's register API, beside the hand-written loops.

#include <fmt/format.h>

#include <algorithm>

#include "bench/cases/workload.h"
#include "bench/suite/run.h"

namespace ascjit::suite {

void measure_registers(Run& run) {
  constexpr double target = 1.2;
  Table table{.title = "Register API",
              .note = "On one thread. The last column is ascjit's time over the loop's.",
              .header = {"Kernel", "Elements", "Time", "Over the loop"},
              .text_columns = 2};
  const Engine engine(at_level({.threads = 1, .soc = "Ascend950"}));
  const Module module = engine.compile_file(source_path("bench/kernels/registers.cpp"));
  baseline::Team alone(1);
  for (const Case* kernel_case : {&compute_bound_case(), &find_case("gelu"), &find_case("axpy")}) {
    const std::string name(kernel_case->name);
    double worst = 0;
    for (const std::size_t count : {std::size_t{64} << 10, std::size_t{1} << 20}) {
      Workload workload(*kernel_case, count);
      const std::vector contenders{warmed_up(workload.launch("ascjit", module.kernel(name), 1)),
                                   workload.loop(alone, false)};
      const std::vector<bench::Timing> timings = run.measure(name, contenders);
      const double ratio = timings[0].median / timings[1].median;
      worst = std::max(worst, ratio);
      table.rows.push_back(
          {name, std::to_string(count), duration(timings[0].median), fixed(ratio, 2)});
    }
    run.judge(fmt::format("Register {} over its loop, worst", name),
              fmt::format("at most {}", target), fixed(worst, 2), worst <= target);
  }
  run.tables.push_back(std::move(table));
}

}  // namespace ascjit::suite
