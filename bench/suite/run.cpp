#include "bench/suite/run.h"

#include <unistd.h>

#include <iostream>
#include <utility>

namespace ascjit::suite {

std::vector<bench::Timing> Run::measure(const std::string& label,
                                        std::span<const bench::Contender> contenders) const {
  if (isatty(STDERR_FILENO) == 0) return bench::measure(contenders, timing);
  constexpr std::string_view erase_line = "\r\x1b[K";
  bench::Options options = timing;
  options.on_progress = [&](const bench::Progress& at) {
    std::cerr << std::string(erase_line) + label + ": " + fixed(100 * at.fraction, 0) + "%";
  };
  std::vector<bench::Timing> timings = bench::measure(contenders, options);
  std::cerr << erase_line;
  return timings;
}

void Run::judge(std::string measure, std::string target, std::string result,
                std::optional<bool> met) {
  const char* verdict = met.value_or(false) ? "yes" : "NO";
  targets.rows.push_back(
      {std::move(measure), std::move(target), std::move(result), met ? verdict : "not measured"});
}

}  // namespace ascjit::suite
