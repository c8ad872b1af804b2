// The library's quantisation and its inverses, each in one pass.

#include <intrinsics/abi/library.h>

#include "intrinsics/simd/step.h"

namespace ascjit::simd::ASCJIT_LEVEL {
namespace {

template <Type to, Type from>
void convert_step(void* dst, const void* src, Nans nans) {
  if constexpr (to == from) {
    write(dst, read<Vec<Stored<to>>>(src));
  } else {
    constexpr auto even = static_cast<std::uint32_t>(Rounding::even);
    step<abi::formula(Op::cast, to, from, even)>(dst, src, nullptr, nullptr, 0, nans);
  }
}

template <Type to, Type from>
void rescale(const Streams& operands, std::uint64_t /*scalar*/, std::size_t /*rows*/,
             std::size_t steps) {
  constexpr abi::Rescaling how = abi::rescaling_of(to, from);
  constexpr Formula add = abi::formula(Op::add, how.working, how.working);
  constexpr Formula multiply = abi::formula(Op::mul, how.working, how.working);
  constexpr Formula first_op = how.offset_first ? add : multiply;
  constexpr Formula second_op = how.offset_first ? multiply : add;
  // Copies, as a store through dst could otherwise change them.
  const Stream dst = operands[0];
  const Stream src = operands[1];
  const Stream scale = operands[2];
  const Stream offset = operands[3];
  const Stream& first = how.offset_first ? offset : scale;
  const Stream& second = how.offset_first ? scale : offset;
  // Op by op over several steps, as one step's chain is too long to keep the CPU busy.
  const auto run = [&]<std::size_t... i>(std::size_t done, std::index_sequence<i...>) {
    const auto at = [&](const Stream& stream, std::size_t index) {
      return stream.data + (done + index) * (step_lanes / 8) * stream.bits;
    };
    constexpr Nans last_nans = to == how.working ? Nans::blended : Nans::any;
    Vec<Stored<how.working>> x[sizeof...(i)];
    (convert_step<how.working, from>(x + i, at(src, i), Nans::any), ...);
    (step<first_op>(x + i, x + i, at(first, i), nullptr, 0, Nans::any), ...);
    (step<second_op>(x + i, x + i, at(second, i), nullptr, 0, last_nans), ...);
    (convert_step<to, how.working>(at(dst, i), x + i, Nans::blended), ...);
  };
  constexpr std::size_t ways = 4;
  std::size_t done = 0;
  for (; done + ways <= steps; done += ways) run(done, std::make_index_sequence<ways>());
  for (; done < steps; ++done) run(done, std::make_index_sequence<1>());
}

}  // namespace

Sweep find_rescale(Type to, Type from) {
  using enum abi::Type;
  if (to == i8) return from == f16 ? rescale<i8, f16> : rescale<i8, f32>;
  if (from == i8) return to == f16 ? rescale<f16, i8> : rescale<bf16, i8>;
  if (from == i4) return to == f16 ? rescale<f16, i4> : rescale<bf16, i4>;
  if (to == f32) return rescale<f32, i32>;
  return to == f16 ? rescale<f16, i32> : rescale<bf16, i32>;
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
