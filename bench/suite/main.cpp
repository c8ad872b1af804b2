#include <ascjit/ascjit.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>

#include "bench/suite/run.h"
#include "engine/support/caches.h"

namespace ascjit::suite {
namespace {

struct Section {
  std::string_view name;
  void (*measure)(Run&);
};

constexpr std::array sections{
    Section{"kernels", measure_kernels},  Section{"shapes", measure_shapes},
    Section{"ops", measure_ops},          Section{"library", measure_library},
    Section{"gemm", measure_gemm},        Section{"thin-gemm", measure_thin_gemm},
    Section{"scaling", measure_scaling},  Section{"launch", measure_launch},
    Section{"compile", measure_compiles}, Section{"growth", measure_growth},
    Section{"checker", measure_checker},  Section{"registers", measure_registers},
    Section{"simt", measure_simt}};

/// The options that are not the sections' concern.
struct Request {
  std::vector<std::string> sections{};
  std::vector<std::string> peers{};
  std::string python = "python3";
  std::filesystem::path chart{};
  bool update_docs = false;
  double seconds = 0;
};

template <class... Range>
CLI::IsMember one_name_of(const Range&... lists) {
  std::vector<std::string> names;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) names.emplace_back(item.name);
  };
  (add(lists), ...);
  return CLI::IsMember(names);
}

void declare_options(CLI::App& app, Request& request, Run& run) {
  auto* update =
      app.add_flag("--update-docs", request.update_docs, "Rewrite this level's figures in docs/");
  const auto filter = [&](const char* name, auto& values, const char* help) {
    return app.add_option(name, values, help)->delimiter(',');
  };
  filter("--section", request.sections, "Default: all, or both suites after one of the next three")
      ->check(one_name_of(sections));
  filter("--case", run.cases, "Default: all")
      ->check(one_name_of(cases(), shape_cases()))
      ->excludes(update);
  filter("--size", run.sizes, "Default: all")
      ->check(CLI::IsMember({"cache", "l3", "dram", "large"}))
      ->excludes(update);
  filter("--threads", run.threads, "Default: 1, and one for each CPU")
      ->check(CLI::Range(1, 1024))
      ->excludes(update);
  filter("--peers", request.peers, "Default: all that are installed")
      ->check(CLI::IsMember({"pocl", "numpy", "torch", "compile", "none"}));
  app.add_flag("--unfused", run.unfused, "Add a column with fusion off");
  app.add_flag("--quick", run.quick, "Take few samples")->excludes(update);
  app.add_flag("--cpu-time", run.cpu_time,
               "With --threads 1: leave out the time of other processes")
      ->excludes(update);
  app.add_option("--seconds", request.seconds, "Time for each contender's samples")
      ->check(CLI::PositiveNumber);
  app.add_option("--python", request.python, "The interpreter that has NumPy and PyTorch")
      ->take_last();
  app.add_option("--chart", request.chart, "Draw the chart in this SVG file")->excludes(update);
}

bool at_best_level() { return baseline::isa() == supported_isas().back(); }

void apply_defaults(Request& request, Run& run) {
  const bool filtered = !run.cases.empty() || !run.sizes.empty() || !run.threads.empty();
  if (filtered && request.sections.empty()) request.sections = {"kernels", "shapes"};
  if (run.cpu_time && run.threads != std::vector{1U})
    throw UsageError("--cpu-time needs --threads 1");
  // Their work is done by other threads or processes.
  for (const char* name : {"scaling", "launch", "compile", "growth"}) {
    if (run.cpu_time && selects(request.sections, name))
      throw UsageError(fmt::format("--cpu-time cannot time the section `{}`", name));
  }
  if (request.update_docs && at_best_level()) request.chart = source_path("docs/images/speed.svg");
  if (!request.chart.empty() && !selects(request.sections, "kernels")) {
    throw UsageError("the chart needs the section `kernels`");
  }
  if (run.threads.empty()) {
    run.threads = {1};
    if (const unsigned all = Engine().threads(); all > 1) run.threads.push_back(all);
  }
  run.timing = run.quick
                   ? bench::Options{.seconds = 0.02, .warmup_seconds = 0.005, .min_samples = 3}
                   : bench::Options{.seconds = 0.2, .warmup_seconds = 0.02};
  if (request.seconds > 0) run.timing.seconds = request.seconds;
  run.program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ascjit");
}

void open_peers(const Request& request, Run& run) {
  const auto open = [&](const std::string& name, const auto& make) {
    if (!selects(request.peers, name)) return;
    if (run.cpu_time && name != "pocl") {
      if (request.peers.empty()) return;
      throw UsageError("--cpu-time cannot time " + name + ", which runs in another process");
    }
    try {
      run.peers.push_back(make());
    } catch (const Error& error) {
      if (!request.peers.empty()) throw;
      std::cerr << "note: leaving out " << name << ": " << error.what() << '\n';
    }
  };
  if (selects(request.sections, "kernels") || selects(request.sections, "launch") ||
      selects(request.sections, "simt"))
    open("pocl", open_pocl);
  if (selects(request.sections, "kernels"))
    open("numpy", [&] { return open_python(request.python, "NumPy"); });
  if (selects(request.sections, "kernels") || selects(request.sections, "library"))
    open("torch", [&] { return open_python(request.python, "PyTorch"); });
  if (selects(request.sections, "kernels") || selects(request.sections, "shapes"))
    open("compile", [&] { return open_torch_compile(request.python); });
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "An unnamed CPU";
}

std::string describe_machine(const Run& run) {
  std::string text = fmt::format(
      "Hardware: {}, {} CPUs, {}, {} MiB of last-level cache.\n"
      "Software: ascjit {} at {}, loops built for {}",
      cpu_name(), Engine().threads(), name_of(supported_isas().back()),
      last_level_cache_bytes() >> 20, version(), name_of(baseline::isa()), baseline::isa_name());
  for (const auto& peer : run.peers) text += ", " + peer->name() + " " + peer->version();
  return text + ".\nAll times are this CPU's, and say nothing about an NPU.\n";
}

void write_file(const std::filesystem::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw UsageError("cannot write " + path.string());
}

/// AVX2 has its own markers and its own appendix, whatever else the CPU has.
void update_docs(const std::string& machine, const std::string& targets,
                 const std::string& tables) {
  const std::filesystem::path path = source_path("docs/internals/benchmarks.md");
  const std::string level = baseline::isa() == Isa::avx2 ? "-avx2" : "";
  const std::string appendix = "../appendix/benchmark-tables" + level + ".md";
  const std::string begin = "<!-- begin figures" + level + " -->\n";
  const std::string end = "<!-- end figures" + level + " -->";
  std::ifstream file(path);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  const std::size_t from = page.find(begin);
  const std::size_t to = page.find(end, from);
  if (to == std::string::npos) throw UsageError(path.string() + " has no marker " + end);
  write_file(path,
             fmt::format("{}{}\n{}\n{}\n[Every row]({}) is in an appendix.\n\n{}",
                         page.substr(0, from), begin, machine, targets, appendix, page.substr(to)));
  write_file(path.parent_path() / appendix,
             "# Benchmark tables\n\n`scripts/bench` writes this page. "
             "[Benchmarks](../internals/benchmarks.md) has the targets and the method.\n\n" +
                 machine + tables);
}

void run_suite(Request& request, Run& run) {
  apply_defaults(request, run);
  open_peers(request, run);
  const std::string machine = describe_machine(run);
  std::cout << machine << std::flush;
  std::string details;
  for (const Section& section : sections) {
    if (!selects(request.sections, section.name)) continue;
    section.measure(run);
    for (const Table& table : std::exchange(run.tables, {})) {
      details += '\n' + table.markdown();
      std::cout << '\n' << table.markdown() << std::flush;
    }
  }
  if (run.targets.rows.empty()) throw UsageError("no case has such a size in these sections");
  std::cout << '\n' << run.targets.markdown();
  if (!request.chart.empty()) {
    if (run.bars.empty()) throw UsageError("the chart needs a case of the first suite");
    write_file(request.chart, draw_chart(run.bars));
  }
  if (request.update_docs) update_docs(machine, run.targets.markdown(), details);
}

}  // namespace
}  // namespace ascjit::suite

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);  // a peer that ends early is reported as an error
  CLI::App app("Times ascjit's benchmark suite on this CPU. Filters take lists: --size cache,l3");
  ascjit::suite::Request request;
  ascjit::suite::Run run;
  ascjit::suite::declare_options(app, request, run);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  ascjit::suite::run_suite(request, run);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
