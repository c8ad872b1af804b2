#include <ascjit/bench.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace ascjit::bench {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Reports a time without spending it, so that no test depends on the machine's speed.
Contender taking(double seconds, std::string name = "fixed") {
  return {.name = std::move(name), .self_timed = [seconds](std::uint64_t runs) {
            return seconds * static_cast<double>(runs);
          }};
}

Options briefly() { return {.seconds = 1e-3, .warmup_seconds = 0}; }

TEST(Harness, BatchesShortRunsAndReportsTheTimeOfOne) {
  const Timing timing = measure(taking(1e-6));
  EXPECT_EQ(timing.batch, 128U);
  EXPECT_DOUBLE_EQ(timing.median, 1e-6);
  EXPECT_DOUBLE_EQ(timing.gb_per_second(5000), 5);
}

TEST(Harness, SummarisesTheSamplesWithoutTheFirstRunOrTheWarmUp) {
  const std::vector<double> times{100, 100, 5, 1, 40, 2, 4};
  std::size_t next = 0;
  const Timing timing = measure({.self_timed = [&](std::uint64_t) { return times.at(next++); }});
  EXPECT_EQ(timing.samples, 5U);
  EXPECT_EQ(timing.min, 1);
  EXPECT_EQ(timing.median, 4);
  EXPECT_EQ(timing.spread(), (5.0 - 2.0) / 4);
}

TEST(Harness, TimesNobodyIfOneResultIsWrong) {
  int runs = 0;
  const std::array contenders{
      Contender{.name = "good", .run = [&] { ++runs; }, .verify = [&] { return runs == 1; }},
      Contender{.name = "bad", .run = [&] { ++runs; }, .verify = [] { return false; }}};
  EXPECT_THAT([&] { measure(contenders); }, ThrowsMessage<VerificationError>(HasSubstr("'bad'")));
  EXPECT_EQ(runs, 2);
}

TEST(Harness, ResetsBeforeEveryRun) {
  int total = 7;
  int highest = 0;
  measure({.run = [&] { highest = std::max(highest, ++total); }, .reset = [&] { total = 0; }},
          briefly());
  EXPECT_EQ(highest, 1);
}

TEST(Harness, ASlowSpellFallsOnEveryContenderAlike) {
  double now = 0;
  const auto slowed = [&](std::uint64_t runs) {
    const double seconds = static_cast<double>(runs) * (now < 0.6 ? 3e-4 : 1e-4);
    now += seconds;
    return seconds;
  };
  const std::array contenders{Contender{.self_timed = slowed}, Contender{.self_timed = slowed}};
  const std::vector<Timing> timings = measure(contenders);
  EXPECT_DOUBLE_EQ(timings[0].median, timings[1].median);
}

TEST(Harness, ASlowContenderTakesOnlyItsMinimumOfSamples) {
  const std::array contenders{taking(10, "slow"), taking(1e-3, "fast")};
  const std::vector<Timing> timings = measure(contenders, {.seconds = 1, .min_samples = 3});
  EXPECT_EQ(timings[0].name, "slow");
  EXPECT_EQ(timings[0].samples, 3U);
  EXPECT_GE(timings[1].samples, 1000U);
}

TEST(Harness, EndsWhenAClockStandsStill) { EXPECT_GE(measure(taking(0)).samples, 5U); }

TEST(Harness, ReportsProgressInOrder) {
  std::vector<std::pair<Progress::Stage, double>> seen;
  measure(taking(1e-3),
          {.on_progress = [&](const Progress& at) { seen.emplace_back(at.stage, at.fraction); }});
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_EQ(seen.front().first, Progress::Stage::verifying);
  EXPECT_GT(seen.back().second, 0.9);
}

TEST(Harness, NamesWhatIsWrongWithARequest) {
  EXPECT_THAT([] { measure(Contender{.name = "idle"}); },
              ThrowsMessage<UsageError>(HasSubstr("'idle' has nothing to run")));
  EXPECT_THAT([] { measure(taking(1), {.seconds = NAN}); },
              ThrowsMessage<UsageError>(HasSubstr("'seconds'")));
  EXPECT_THAT([] { memory_bandwidth(0); }, ThrowsMessage<UsageError>(HasSubstr("one thread")));
}

constexpr const char* increment = R"(
  #include "kernel_operator.h"
  extern "C" __global__ __aicore__ void increment(__gm__ int32_t* counts, int32_t step) {
    counts[AscendC::GetBlockIdx()] += step;
  })";

TEST(Harness, LaunchesAKernelWithItsArguments) {
  const Kernel kernel = Engine({.disk_cache_bytes = 0}).compile(increment).kernel();
  std::vector<std::int32_t> counts(3, -1);
  Contender contender = launch_of(kernel, 2, {counts, 5});
  contender.reset = [&] { std::ranges::fill(counts, 0); };
  EXPECT_EQ(measure(contender, briefly()).name, "increment");
  EXPECT_THAT(counts, testing::ElementsAre(5, 5, 0));
}

TEST(Harness, TimesCompilesFromEachOrigin) {
  std::vector<Origin> origins;
  const auto compile = [&](const Engine& engine) {
    Module module = engine.compile(increment);
    origins.push_back(module.origin());
    return module;
  };
  EXPECT_GT(measure_compile(compile, {}, 1).cold, 0);
  EXPECT_THAT(origins, testing::ElementsAre(Origin::compiled, Origin::compiled, Origin::disk_cache,
                                            Origin::memory_cache));
}

TEST(Harness, MeasuresBandwidthOnceForAThreadCount) {
  const double bandwidth = memory_bandwidth(2);
  EXPECT_GT(bandwidth, 0);
  EXPECT_DOUBLE_EQ(Timing{.median = 1}.bandwidth_share(1'000'000'000, 2), 1 / bandwidth);
}

}  // namespace
}  // namespace ascjit::bench
