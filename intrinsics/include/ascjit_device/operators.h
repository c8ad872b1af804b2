#pragma once

// Operators on whole tensors: `dst = a + b` covers dst.GetSize() elements.

#include <ascjit_device/repeat.h>

namespace ascjit::device {

template <Op op, class T, uint32_t mode>
struct Expression {
  AscendC::LocalTensor<T> a;
  AscendC::LocalTensor<T> b;

  void store(const AscendC::LocalTensor<T>& dst) const {
    binary<op, true>(dst, a, b, dst.GetSize(), {}, {});
  }
};

}  // namespace ascjit::device

namespace AscendC {

template <class T>
Jit::Expression<Jit::Op::add, T> operator+(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::sub, T> operator-(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::mul, T> operator*(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::div, T> operator/(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::bit_or, T> operator|(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::bit_and, T> operator&(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

template <class T>
Jit::Expression<Jit::Op::bit_xor, T> operator^(const LocalTensor<T>& a, const LocalTensor<T>& b) {
  return {a, b};
}

}  // namespace AscendC
