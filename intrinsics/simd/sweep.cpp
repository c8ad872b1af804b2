// A loop for each elementwise formula.

#include "intrinsics/simd/catalog.h"
#include "intrinsics/simd/step.h"

namespace ascjit::simd::ASCJIT_LEVEL {
namespace {

template <Formula f>
void sweep(const Streams& operands, std::uint64_t scalar, std::size_t rows, std::size_t steps) {
  // Copies, as a store through dst could otherwise change them.
  const Stream dst = operands[0];
  const Stream a = operands[1];
  const Stream b = operands[2];
  const Stream c = operands[3];
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < steps; ++i) {
      const auto at = [&](const Stream& stream, int operand) {
        const std::size_t step_bytes = step_lanes * abi::bits_of(abi::operand_type(f, operand)) / 8;
        return stream.data + row * stream.repeat_stride + i * step_bytes;
      };
      step<f>(at(dst, 0), at(a, 1), at(b, 2), at(c, 3), scalar, Nans::tested);
    }
  }
}

constexpr auto sweeps = instantiate<elementwise>([]<Formula f>() -> Sweep { return sweep<f>; });

/// An open-addressed table from a formula to its sweep.
struct Slot {
  Formula formula{};
  std::uint32_t sets = 0;  ///< See sets_with.
  Sweep sweep = nullptr;
};
constexpr std::size_t slot_bits = 10;
constexpr std::size_t slot_count = std::size_t{1} << slot_bits;

template <class Slots>
constexpr std::size_t probe(const Slots& slots, Formula f) {
  std::size_t i = static_cast<std::uint32_t>(f) * 0x9E3779B1U >> (32 - slot_bits);
  while (slots[i].sweep != nullptr && slots[i].formula != f) i = (i + 1) % slot_count;
  return i;
}

constexpr auto slots = [] {
  std::array<Slot, slot_count> table{};
  for (std::size_t i = 0; i < elementwise.size; ++i) {
    const Formula f = elementwise.formulas[i];
    table[probe(table, f)] = {f, sets_with(f), sweeps[i]};
  }
  return table;
}();

template <Op op, Type type>
void combine_as(std::byte* dst, const std::byte* src, std::size_t count) {
  const auto combine_step = [](void* to, const void* from) {
    if constexpr (type == Type::i8) {
      const auto a = convert<std::int16_t>(load<type>(to));
      const auto b = convert<std::int16_t>(load<type>(from));
      store<type>(to, convert<std::int8_t>(by_register(apply<op, std::int16_t>, a, b, b)));
    } else {
      step<abi::formula(op, type, type)>(to, to, from, nullptr, 0, Nans::tested);
    }
  };
  constexpr std::size_t step_bytes = sizeof(Vec<Stored<type>>);
  const std::size_t bytes = count * sizeof(Stored<type>);
  std::size_t done = 0;
  for (; done + step_bytes <= bytes; done += step_bytes) combine_step(dst + done, src + done);
  // Both operands may be in global memory, so neither can be read past its end.
  const auto combine_part = [&](auto size) {
    std::byte to[step_bytes] = {};
    std::byte from[step_bytes] = {};
    __builtin_memcpy(to, dst + done, size);
    __builtin_memcpy(from, src + done, size);
    combine_step(to, from);
    __builtin_memcpy(dst + done, to, size);
  };
  // Copies of a fixed size stay in registers.
  if constexpr (step_bytes > abi::block_bytes) {
    for (; done + abi::block_bytes <= bytes; done += abi::block_bytes) {
      combine_part(std::integral_constant<std::size_t, abi::block_bytes>());
    }
  }
  if (done != bytes) combine_part(bytes - done);
}

template <Type... types>
void combine_any(abi::Atomic op, Type type, std::byte* dst, const std::byte* src,
                 std::size_t count) {
  const auto run = [&]<Type t>() {
    if (op == abi::Atomic::add) combine_as<Op::add, t>(dst, src, count);
    if (op == abi::Atomic::max) combine_as<Op::max, t>(dst, src, count);
    if (op == abi::Atomic::min) combine_as<Op::min, t>(dst, src, count);
  };
  ((type == types ? run.template operator()<types>() : void()), ...);
}

}  // namespace

Sweep find_sweep(Formula formula, abi::Instructions set) {
  const Slot& slot = slots[probe(slots, formula)];
  return (slot.sets >> static_cast<int>(set) & 1) != 0 ? slot.sweep : nullptr;
}

void combine(abi::Atomic op, Type type, std::byte* dst, const std::byte* src, std::size_t count) {
  combine_any<Type::f16, Type::bf16, Type::f32, Type::i8, Type::i16, Type::i32>(op, type, dst, src,
                                                                                count);
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
