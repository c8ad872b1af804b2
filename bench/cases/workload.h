#pragma once

#include <ascjit/bench.h>
#include <ascjit/memory.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "bench/baseline/team.h"
#include "bench/cases/cases.h"

namespace ascjit::suite {

/// A case's data at one size. Every contender in this process uses the same buffers.
class Workload {
 public:
  /// How near a result must be to the reference.
  enum class Match : std::uint8_t {
    same_roundings,  ///< Within the case's tolerance.
    same_formula,    ///< A peer may contract, reorder and use its own exponential.
  };

  /// `count` elements of x: a multiple of the case's granule, and of `row_width` if it has rows.
  Workload(const Case& kernel_case, std::size_t count, std::size_t row_width = 1024);

  const Case& kernel_case() const { return *case_; }
  std::size_t count() const { return count_; }
  /// Elements in a row, or else in a tile.
  std::size_t width() const { return width_; }
  std::span<std::byte> x() { return x_; }
  std::span<std::byte> y() { return y_; }  ///< Empty if the case has none.
  std::span<std::byte> z() { return z_; }
  /// Read and written by one run.
  std::uint64_t bytes() const { return x_.size() + y_.size() + z_.size(); }

  // The contenders borrow this workload, and the team.
  bench::Contender launch(std::string name, const Kernel& kernel, unsigned threads);
  bench::Contender loop(baseline::Team& team, bool stream);
  /// For any `run` that writes z.
  bench::Contender contender(std::string name, std::function<void()> run, Match match);

  /// Throws VerificationError, with the first wrong element, unless z holds the result. Then
  /// poisons z, so that no contender passes with another's result.
  bool verify(const std::string& name, Match match);

 private:
  baseline::Operands operands(std::size_t begin, std::size_t end);
  void poison_output();

  const Case* case_;
  std::size_t count_;
  std::size_t width_;
  Memory x_, y_, z_;
  Memory expected_;  // the inputs repeat, so this holds one period of z
};

}  // namespace ascjit::suite
