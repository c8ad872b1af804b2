// Reductions of a whole tensor to one value.

#include <cstring>

#include "intrinsics/runtime/import.h"
#include "intrinsics/runtime/local.h"

namespace ascjit::runtime {
namespace {

using abi::Address;
using abi::Formula;

/// Writes `count` elements of the reduced type, each from the low bits of a result.
void store(const Core& core, Formula formula, Address dst,
           std::initializer_list<std::uint64_t> results) {
  const std::uint32_t size = abi::bits_of(abi::dst_of(formula)) / 8;
  std::byte* to = in_ub(core, {dst, results.size() * size, Access::write, size});
  for (const std::uint64_t result : results) {
    std::memcpy(to, &result, size == 2 ? 2 : 4);
    to += size;
  }
}

simd::Reduction describe(const Core& core, Formula formula, Address src, std::uint16_t stride,
                         const simd::Coverage& coverage) {
  const std::uint32_t bits = abi::bits_of(abi::src_of(formula));
  return {formula, strided(core, src, Access::read, bits, abi::strides(1, stride), coverage),
          coverage};
}

/// `done` is whole repeats.
void reduce(Core& core, std::uint32_t done, Formula formula, std::int32_t count,
            std::uint64_t carry, Address dst, Address src) {
  core.reset_mask();
  if (checked_count(count) == 0) return;
  const std::uint32_t lanes = abi::lanes_of(formula);
  simd::Reduction reduction = describe(core, formula, src, 8, simd::cover_count(count, lanes));
  if (done != 0) {
    reduction.src.data += std::size_t{done} * reduction.src.bits / 8;
    reduction.coverage = simd::cover_count(count - done, lanes);
    reduction.carry = &carry;
  }
  store(core, formula, dst, {core.loops().reduce(reduction)});
}

void reduce_repeats(Core& core, Formula formula, Address dst, Address src, const abi::Mask* mask,
                    std::int32_t repeats, std::int32_t repeat_stride, bool with_index) {
  const std::uint32_t lanes = abi::lanes_of(formula);
  if (mask == nullptr) core.reset_mask();
  const simd::Coverage coverage =
      mask == nullptr ? simd::cover_count(checked_count(repeats), lanes)
                      : cover(core, *mask, checked_count(repeats, "number of repeats"), lanes);
  if (coverage.repeats == 0) return;
  simd::Reduction reduction =
      describe(core, formula, src, checked_count(repeat_stride, "stride"), coverage);
  reduction.tree = true;
  const std::uint64_t result = core.loops().reduce(reduction);
  if (!with_index) return store(core, formula, dst, {result});
  store(core, formula, dst, {result, core.loops().find_lane(reduction, result)});
}

}  // namespace

std::vector<Import> reduce_imports() {
  return {ASCJIT_IMPORT(reduce), ASCJIT_IMPORT(reduce_repeats)};
}

}  // namespace ascjit::runtime
