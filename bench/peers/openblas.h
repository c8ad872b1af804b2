#pragma once

#include <string>

namespace ascjit::suite {

/// The system's OpenBLAS. It chooses its kernel as it loads, so it is loaded at run time, after the
/// settings that would hold it back are gone.
class OpenBlas {
 public:
  /// Throws Error if it is not installed.
  OpenBlas();

  /// Its version, and the kernel that it runs.
  const std::string& description() const { return description_; }
  /// c = a * b, for row-major square matrices.
  void multiply(const float* a, const float* b, float* c, int side, unsigned threads) const;

 private:
  void (*sgemm_)(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                 float*, int) = nullptr;
  void (*set_threads_)(int) = nullptr;
  std::string description_;
};

}  // namespace ascjit::suite
