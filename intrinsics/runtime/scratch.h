#pragma once

#include <cstddef>
#include <memory>

#include "intrinsics/per_thread.h"
#include "intrinsics/simd/gemm.h"

namespace ascjit::runtime {

/// Reusable uninitialised memory, aligned for the matrix loops.
class Scratch {
 public:
  /// At least `bytes`. Growing loses the contents.
  std::byte* reserve(std::size_t bytes) {
    const std::size_t lines = bytes / sizeof(Line) + 1;
    if (lines > size_) {
      lines_ = std::make_unique_for_overwrite<Line[]>(lines);
      size_ = lines;
    }
    return data();
  }
  std::byte* data() const { return reinterpret_cast<std::byte*>(lines_.get()); }

 private:
  struct alignas(simd::gemm_alignment) Line {
    std::byte bytes[simd::gemm_alignment];
  };

  std::unique_ptr<Line[]> lines_;
  std::size_t size_ = 0;
};

/// The calling thread's memory for GemmLoops::multiply.
inline std::byte* gemm_scratch() {
  return per_thread<Scratch, struct ForGemm>().reserve(simd::gemm_scratch_bytes);
}

}  // namespace ascjit::runtime
