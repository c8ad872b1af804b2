#include "bench/cases/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>
#include <vector>

#include "bench/cases/data.h"
#include "bench/cases/table.h"

namespace ascjit::suite {
namespace {

/// The inputs repeat after this many rows, so that the scalar reference is quick at any size.
/// It is prime, so that a block or tile in the wrong place still shows.
constexpr std::size_t period_rows = 67;

}  // namespace

Workload::Workload(const Case& kernel_case, std::size_t count, std::size_t row_width)
    : case_(&kernel_case), count_(count), width_(case_->has_rows() ? row_width : case_->tile) {
  const DType dtype = case_->dtype;
  const std::size_t period = period_rows * row_width;
  const bool total = case_->form == Form::total;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run has the same data
  x_ = random_input(dtype, count, period, case_->unit_interval, random);
  if (case_->form == Form::binary) y_ = random_input(dtype, count, period, false, random);
  if (case_->form == Form::weighted_rows) y_ = random_input(dtype, width_, period, false, random);
  z_ = Memory((total ? 1 : count) * size_of(dtype));
  poison_output();

  expected_ = Memory(std::min(z_.size(), period * size_of(dtype)));
  baseline::Operands first = operands(0, total ? count : std::min(count, period));
  first.z = expected_.data();
  case_->reference(first);
}

baseline::Operands Workload::operands(std::size_t begin, std::size_t end) {
  const std::size_t offset = begin * size_of(case_->dtype);
  return {.x = x_.data() + offset,
          .y = case_->form == Form::binary ? y_.data() + offset : y_.data(),
          .z = case_->form == Form::total ? z_.data() : z_.data() + offset,
          .count = end - begin,
          .width = width_,
          .scalar = case_->scalar.value_or(0)};
}

bench::Contender Workload::launch(std::string name, const Kernel& kernel, unsigned threads) {
  const std::size_t blocks = blocks_for(threads);
  const std::size_t length = case_->has_rows() ? count_ / width_ : count_;
  const std::size_t unit = case_->has_rows() ? 1 : std::max<std::size_t>(case_->granule, 32);
  std::vector<Arg> args{x()};
  if (!y().empty()) args.emplace_back(y());
  args.insert(args.end(), {z(), length, share_of(length, blocks, unit)});
  if (width_ != 0) args.emplace_back(width_);
  if (case_->scalar) args.emplace_back(*case_->scalar);
  return contender(std::move(name),
                   bench::launch_of(kernel, static_cast<std::uint32_t>(blocks), args).run,
                   Match::same_roundings);
}

bench::Contender Workload::loop(baseline::Team& team, bool stream) {
  constexpr std::size_t line = 32;  // elements that fill whole cache lines in either type
  const std::size_t share = share_of(count_, team.size(), case_->has_rows() ? width_ : line);
  std::vector<baseline::Operands> shares;
  for (std::size_t member = 0; member < team.size(); ++member) {
    shares.push_back(
        operands(std::min(member * share, count_), std::min((member + 1) * share, count_)));
    shares.back().stream = stream && width_ % line == 0;
  }
  baseline::Team::Job job = [shares, loop = case_->loop](unsigned member) { loop(shares[member]); };
  return contender(
      stream ? "streaming loop" : "loop", [&team, job = std::move(job)] { team.run(job); },
      Match::same_roundings);
}

bench::Contender Workload::contender(std::string name, std::function<void()> run, Match match) {
  bench::Contender result{.name = name, .run = std::move(run)};
  result.verify = [this, name = std::move(name), match] { return verify(name, match); };
  if (case_->form == Form::total) result.reset = [this] { z_.as<float>()[0] = 0; };
  return result;
}

bool Workload::verify(const std::string& name, Match match) {
  const DType dtype = case_->dtype;
  const std::size_t size = size_of(dtype);
  const std::size_t period = expected_.size() / size;
  double relative = case_->tolerance;
  double absolute = 0;
  if (match == Match::same_formula) {
    relative = std::max(relative, dtype == DType::f16 ? 1e-3 : 1e-5);
    // Where terms cancel, the error is in proportion to the terms.
    for (std::size_t i = 0; i < period; ++i) {
      absolute = std::max(absolute, 2e-7 * std::abs(element(expected_.data(), dtype, i)));
    }
  }

  const std::byte* known_good = expected_.data();
  for (std::size_t start = 0; start < z_.size() / size; start += period) {
    const std::byte* actual = z_.data() + (start * size);
    const std::size_t count = std::min(period, (z_.size() / size) - start);
    if (std::memcmp(actual, known_good, count * size) == 0) continue;
    for (std::size_t i = 0; i < count; ++i) {
      const double got = element(actual, dtype, i);
      const double wanted = element(expected_.data(), dtype, i);
      if (std::abs(got - wanted) <= absolute + (relative * std::abs(wanted))) continue;
      throw bench::VerificationError(fmt::format("{}, {}: element {} is {} and should be {}",
                                                 case_->name, name, start + i, fixed(got, 9),
                                                 fixed(wanted, 9)));
    }
    known_good = actual;
  }
  poison_output();
  return true;
}

void Workload::poison_output() { std::memset(z_.data(), 0xFF, z_.size()); }  // NaN in either type

}  // namespace ascjit::suite
