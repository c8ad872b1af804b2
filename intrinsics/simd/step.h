#pragma once

// Every elementwise formula, on one step of lanes. The walker loops over these, and fusion inlines
// the same functions.

#include "intrinsics/abi/relation.h"
#include "intrinsics/simd/convert.h"
#include "intrinsics/simd/functions.h"

namespace ascjit::simd::ASCJIT_LEVEL {

using abi::Formula;
using abi::Op;
using abi::Relation;

/// `b` is the scalar for an op that has one. A product is rounded to float before it is added.
template <Op op, class T>
Batch<T> apply(Batch<T> a, Batch<T> b, Batch<T> c) {
  // clang-format off
  if constexpr (op == Op::duplicate) return b;
  else if constexpr (op == Op::copy) return a;
  else if constexpr (op == Op::add || op == Op::adds) return a + b;
  else if constexpr (op == Op::sub) return a - b;
  else if constexpr (op == Op::mul || op == Op::muls) return a * b;
  else if constexpr (op == Op::div) return a / b;
  else if constexpr (op == Op::max || op == Op::maxs) return maximum(a, b);
  else if constexpr (op == Op::min || op == Op::mins) return minimum(a, b);
  else if constexpr (op == Op::bit_and) return a & b;
  else if constexpr (op == Op::bit_or) return a | b;
  else if constexpr (op == Op::bit_xor) return a ^ b;
  else if constexpr (op == Op::bit_not) return ~a;
  else if constexpr (op == Op::abs) return xsimd::abs(a);
  else if constexpr (op == Op::relu) return relu(a);
  else if constexpr (op == Op::leaky_relu) return xsimd::select(a < Batch<T>(0), a * b, a);
  else if constexpr (op == Op::exp) return exp(a);
  else if constexpr (op == Op::ln) return log(a);
  else if constexpr (op == Op::sqrt) return square_root(a);
  else if constexpr (op == Op::rsqrt) return Batch<T>(1) / xsimd::sqrt(a);
  else if constexpr (op == Op::reciprocal) return Batch<T>(1) / a;
  else if constexpr (op == Op::add_relu) return relu(a + b);
  else if constexpr (op == Op::sub_relu) return relu(a - b);
  else if constexpr (op == Op::axpy || op == Op::mul_add_dst) return a * b + c;
  else if constexpr (op == Op::fused_mul_add) return a * c + b;
  else if constexpr (op == Op::fused_mul_add_relu) return relu(a * c + b);
  // clang-format on
}

/// The distance may reach the width, which C++ leaves undefined: so shift in two parts.
template <Op op, bool round, class V>
V shift(V x, std::uint64_t scalar) {
  using T = Lane<V>;
  using Unsigned = std::make_unsigned_t<T>;
  constexpr Unsigned width = 8 * sizeof(T);
  const auto given = static_cast<Unsigned>(scalar);
  const Unsigned distance = given < width ? given : width;
  const Unsigned last = distance != 0 ? 1 : 0;
  const Unsigned first = distance - last;
  if constexpr (op == Op::shift_left) {
    return as<V>(as<Vec<Unsigned>>(x) << first << last);
  } else {
    const V nearly = x >> static_cast<T>(first);
    const V shifted = nearly >> static_cast<T>(last);
    return round && std::is_signed_v<T> ? shifted + (nearly & static_cast<T>(last)) : shifted;
  }
}

/// The operand that is a tensor for some ops and a scalar for others.
template <Formula f, int operand>
Vec<Value<abi::src_of(f)>> tensor_or_scalar(const void* from, std::uint64_t scalar) {
  constexpr Type type = abi::operand_type(f, operand);
  if constexpr (type == Type::none) {
    return splat<abi::src_of(f)>(scalar);
  } else {
    return load<type>(from);
  }
}

/// The arithmetic of an op that converts its result.
constexpr Op before_cast(Op op) {
  if (op == Op::add_relu_cast) return Op::add_relu;
  if (op == Op::sub_relu_cast) return Op::sub_relu;
  return op == Op::mul_cast ? Op::mul : op;
}

constexpr bool is_multiply_add(Op op) {
  return op == Op::axpy || op == Op::mul_add_dst || op == Op::fused_mul_add ||
         op == Op::fused_mul_add_relu;
}

constexpr bool only_selects(Op op) {
  return op == Op::abs || op == Op::relu || op == Op::max || op == Op::maxs || op == Op::min ||
         op == Op::mins;
}

/// These ops need not convert a half, as its bits give its order.
template <Op op, class V>
V select_half(V a, V b) {
  constexpr std::int16_t magnitude = 0x7FFF;  // also the NaN that ops give
  constexpr std::int16_t infinity = 0x7C00;
  V size = a & magnitude;
  V result = op == Op::abs ? size : __builtin_elementwise_max(a, V(0));
  if constexpr (op != Op::abs && op != Op::relu) {
    const auto key = [](V x) { return x ^ (x >> 15 & magnitude); };
    result = (op == Op::max || op == Op::maxs ? key(a) > key(b) : key(a) < key(b)) ? a : b;
    size = __builtin_elementwise_max(size, b & magnitude);
  }
  return size > infinity ? V(magnitude) : result;
}

/// All sources are read before dst is written.
template <Formula f>
void step(void* dst, const void* from_a, const void* from_b, const void* from_c,
          std::uint64_t scalar, Nans nans) {
  constexpr Op op = abi::op_of(f);
  constexpr Type to = abi::dst_of(f);
  constexpr Type from = abi::src_of(f);
  constexpr std::uint32_t mode = abi::mode_of(f);
  const auto a = tensor_or_scalar<f, 1>(from_a, scalar);

  if constexpr (op == Op::cast && to == Type::f16 && abi::bits_of(from) <= 8) {
    store_as_halves(dst, a);
  } else if constexpr (op == Op::cast) {
    constexpr bool scaled = from == Type::i32 && to == Type::f16;
    constexpr auto rounding = scaled ? Rounding::even : static_cast<Rounding>(mode);
    auto result = cast<to, from, rounding>(a, scalar);
    if constexpr ((abi::is_floating(from) || scaled) && abi::is_floating(to) && to != Type::bf16) {
      result = canonicalize_nan(result, nans);
    }
    store<to, rounding>(dst, result);
  } else if constexpr (before_cast(op) != op) {
    Vec<Stored<from>> between;
    step<abi::formula(before_cast(op), from, from)>(&between, from_a, from_b, nullptr, 0,
                                                    Nans::any);
    step<abi::formula(Op::cast, to, from)>(dst, &between, nullptr, nullptr, 0, nans);
  } else if constexpr (is_multiply_add(op) && to == Type::f16) {
    // The product is rounded to half, as a separate call would round it.
    constexpr bool scales_dst = op == Op::fused_mul_add || op == Op::fused_mul_add_relu;
    Vec<Stored<to>> product;
    step<abi::formula(op == Op::axpy ? Op::muls : Op::mul, to, to)>(
        &product, from_a, scales_dst ? from_c : from_b, nullptr, scalar, Nans::any);
    step<abi::formula(op == Op::fused_mul_add_relu ? Op::add_relu : Op::add, to, to)>(
        dst, &product, scales_dst ? from_b : from_c, nullptr, 0, nans);
  } else if constexpr (only_selects(op) && to == Type::f16) {
    constexpr Formula on_bits = abi::formula(op, Type::i16, Type::i16);
    write(dst,
          select_half<op>(load<Type::i16>(from_a), tensor_or_scalar<on_bits, 2>(from_b, scalar)));
  } else if constexpr (op == Op::add_deq_relu) {
    const auto sum = by_register(apply<Op::add, std::int32_t>, a, load<from>(from_b), a);
    const auto result = by_register(relu<float>, cast<to, from, Rounding::even>(sum, scalar));
    store<to>(dst, canonicalize_nan(result, nans));
  } else if constexpr (abi::is_library(op)) {
    constexpr Type scalar_type = abi::is_floating(to) ? Type::f32 : to;
    auto result = by_register(evaluate<static_cast<abi::Function>(mode), Value<to>>, a,
                              tensor_or_scalar<f, 2>(from_b, 0), splat<scalar_type>(scalar));
    if constexpr (abi::is_floating(to)) result = canonicalize_nan(result, nans);
    store<to>(dst, result);
  } else if constexpr ((op == Op::rsqrt || op == Op::reciprocal) && mode == 1) {
    const auto result = by_register(estimate_reciprocal<op == Op::rsqrt>, a);
    store<to>(dst, canonicalize_nan(result, nans));
  } else if constexpr (op == Op::shift_left || op == Op::shift_right) {
    store<to>(dst, shift<op, mode == 1>(a, scalar));
  } else if constexpr (to == Type::bit) {
    const auto b = tensor_or_scalar<f, 2>(from_b, scalar);
    write(dst, to_bits(abi::holds<static_cast<Relation>(mode)>(a, b)));
  } else if constexpr (abi::operand_type(f, 3) == Type::bit) {
    store<to>(dst,
              choose(read<Bits<step_lanes>>(from_c), a, tensor_or_scalar<f, 2>(from_b, scalar)));
  } else {
    auto result = by_register(apply<op, Value<to>>, a, tensor_or_scalar<f, 2>(from_b, scalar),
                              tensor_or_scalar<f, 3>(from_c, scalar));
    if constexpr (abi::is_floating(to) && op != Op::max && op != Op::maxs) {
      result = canonicalize_nan(result, nans);
    }
    store<to>(dst, result);
  }
}

}  // namespace ascjit::simd::ASCJIT_LEVEL
