#include "intrinsics/runtime/core.h"

namespace ascjit::simd {
#if defined(__x86_64__)
namespace sse2 {
extern const Loops loops;
}
namespace avx2 {
extern const Loops loops;
}
namespace avx512 {
extern const Loops loops;
}
#else
namespace neon {
extern const Loops loops;
}
#endif
}  // namespace ascjit::simd

namespace ascjit::runtime {

const simd::Loops& loops_for([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return simd::avx512::loops;
  return isa == Isa::avx2 ? simd::avx2::loops : simd::sse2::loops;
#else
  return simd::neon::loops;
#endif
}

}  // namespace ascjit::runtime
