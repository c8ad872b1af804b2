// Each vector op as an unfused call on local memory, against a plain loop.

#include <ascjit/ascjit.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <utility>

#include "bench/baseline/ops.h"
#include "bench/suite/run.h"

namespace ascjit::suite {
namespace {

constexpr double target = 1.5;
/// Calls in a launch: enough to hide the launch and its copies.
constexpr std::uint32_t calls = 1000;

/// dst, a and b. The odd length keeps them from sharing the caches' sets.
constexpr std::size_t operand_bytes = (baseline::op_count * 8) + 1344;
struct alignas(4096) Image {
  std::array<std::uint8_t, 3 * operand_bytes> bytes{};
  std::uint8_t* operand(std::size_t index) { return bytes.data() + (index * operand_bytes); }
};

std::string spelling(DType dtype) {
  if (dtype == DType::f16) return "half";
  if (dtype == DType::bf16) return "bfloat16_t";
  if (dtype == DType::f32) return "float";
  const std::string name(name_of(dtype));
  return (name[0] == 'u' ? "uint" : "int") + name.substr(1) + "_t";
}

std::string source_of(const baseline::OpLoop& op) {
  return "#include \"kernel_operator.h\"\nusing namespace AscendC;\nusing D = " + spelling(op.dst) +
         ";\nusing S = " + spelling(op.src) +
         ";\nconstexpr uint32_t size = " + std::to_string(operand_bytes) + R"(;
extern "C" __global__ __aicore__ void op(GM_ADDR image, uint32_t n, uint32_t calls) {
  GlobalTensor<uint8_t> global;
  global.SetGlobalBuffer(image);
  const LocalTensor<uint8_t> local(TPosition::VECCALC, 0, 3 * size), bits = local[2 * size];
  const auto dst = local.ReinterpretCast<D>();
  const auto a = local[size].ReinterpretCast<S>(), b = bits.ReinterpretCast<S>();
  constexpr uint32_t lanes = 256 / sizeof(S);
  DataCopy(local, global, 3 * size);
  PipeBarrier<PIPE_ALL>();
  for (uint32_t i = 0; i < calls; ++i) {)" +
         op.call + R"(;}
  PipeBarrier<PIPE_ALL>();
  DataCopy(global, local, size);
})";
}

/// Floats from 1 to 4, or integers below 100.
void fill(std::uint8_t* to, DType dtype, std::mt19937& random) {
  for (std::size_t i = 0; i < baseline::op_count; ++i) {
    const float real = std::uniform_real_distribution<float>(1, 4)(random);
    const auto set = [&](auto value) {
      std::memcpy(to + (i * size_of(dtype)), &value, std::min(sizeof value, size_of(dtype)));
    };
    if (dtype == DType::f16) set(Half(real));
    if (dtype == DType::bf16) set(BFloat16(real));
    if (dtype == DType::f32) set(real);
    if (!is_floating(dtype)) set(std::uint64_t{random() % 100});
  }
}

bool agree(const baseline::OpLoop& op, Image& actual, Image& expected) {
  if (op.tolerance <= 0) return op.tolerance < 0 || actual.bytes == expected.bytes;
  const auto at = [&](Image& image, std::size_t i) {
    const void* data = image.operand(0);
    return op.dst == DType::f16 ? static_cast<float>(static_cast<const Half*>(data)[i])
                                : static_cast<const float*>(data)[i];
  };
  for (std::size_t i = 0; i < baseline::op_count; ++i) {
    if (!(std::abs(at(actual, i) - at(expected, i)) <= op.tolerance * std::abs(at(expected, i))))
      return false;
  }
  return true;
}

std::vector<bench::Timing> measure_op(const Run& run, const Engine& engine,
                                      const baseline::OpLoop& op) {
  const Kernel kernel = engine.compile(source_of(op), {.fuse = false}).kernel();
  const auto ours = std::make_unique<Image>();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same data in every run
  for (std::size_t i = 0; i < 3; ++i) fill(ours->operand(i), i == 0 ? op.dst : op.src, random);
  const auto plain = std::make_unique<Image>(*ours);
  const auto launch = [&](std::uint32_t times) {
    kernel.launch(1, std::span(ours->bytes), baseline::op_count, times);
  };
  const auto loop = [&](std::uint32_t times) {
    while (times-- != 0) op.loop(plain->operand(0), plain->operand(1), plain->operand(2));
  };
  launch(1);
  loop(1);
  const std::string label = op.name + " on " + spelling(op.src);
  if (!agree(op, *ours, *plain)) throw Error(label + " differs from its loop");
  // There are many rows, and the minimum needs few samples.
  Run brief{.cpu_time = run.cpu_time, .timing = run.timing};
  brief.timing.seconds /= 5;
  brief.timing.warmup_seconds /= 5;
  return brief.measure(label, std::array{warmed_up({"ascjit", [&] { launch(calls); }}),
                                         bench::Contender{"loop", [&] { loop(calls); }}});
}

}  // namespace

void measure_ops(Run& run) {
  const Engine engine(at_level({.threads = 1}));
  Table table{.title = "Single ops",
              .note = fmt::format(
                  "The fastest time of one unfused call on {} elements of local memory. A loop "
                  "marked * moves as many bytes as the op, but computes less.",
                  baseline::op_count),
              .header = {"Op", "Type", "ascjit", "Loop", "Ratio"},
              .text_columns = 2};
  std::size_t misses = 0;
  std::pair<double, std::string> worst;
  for (const baseline::OpLoop& op : baseline::op_loops()) {
    const auto times = measure_op(run, engine, op);
    const double ratio = times[0].min / times[1].min;
    if (ratio > target) ++misses;
    table.rows.push_back({op.name,
                          std::string(name_of(op.src)) +
                              (op.dst == op.src ? "" : " to " + std::string(name_of(op.dst))),
                          duration(times[0].min / calls),
                          duration(times[1].min / calls) + (op.tolerance < 0 ? "*" : ""),
                          fixed(ratio, 2)});
    worst = std::max(worst, {ratio, op.name + ", " + table.rows.back()[1]});
  }
  run.judge("each op over its plain loop", "at most " + fixed(target, 1),
            fmt::format("{} of {} miss; worst {:.2f} ({})", misses, table.rows.size(), worst.first,
                        worst.second),
            misses == 0);
  run.tables.push_back(std::move(table));
}

}  // namespace ascjit::suite
