#pragma once

// The matrices of a Matmul object, and their element types.

#include <ascjit_device/copy.h>
#include <ascjit_device/tensor.h>

#if __NPU_ARCH__ == 3510
#include <ascjit_device/reg/formats.h>
#endif

namespace ascjit::device {

constexpr bool matmul_gives(Type in, Type out) {
  if (in == Type::i8 || in == Type::i4) {
    return out == Type::i32 || out == Type::f16 || out == Type::i8;
  }
  return is_floating(in) && (out == Type::f32 || out == in || (out == Type::i8 && in != Type::f32));
}

#if __NPU_ARCH__ != 3510
template <class T>
inline constexpr const uint16_t* decoding_of = nullptr;
#endif

/// The type that a product takes T as.
template <class T>
inline constexpr Type factor_type = decoding_of<T> != nullptr ? Type::f16 : type_of<T>();

/// Where one of Matmul's matrices starts.
class MatmulTensor {
 public:
  MatmulTensor() = default;
  template <class T>
  MatmulTensor(const AscendC::GlobalTensor<T>& tensor, bool transposed = false)
      : matrix_{tensor.address_, tensor.buffer_, 0, type_of<__remove_cv(T)>(), transposed} {
    decode<__remove_cv(T)>();
  }
  template <class T>
  MatmulTensor(const AscendC::LocalTensor<T>& tensor, bool transposed = false)
      : matrix_{nullptr, nullptr, 0, type_of<T>(), transposed}, view_(tensor.address_) {
    decode<T>();
  }

  bool is_set() const { return matrix_.type != Type::none; }

  /// For a call that is about to be made.
  template <bool may_be_local = true>
  Matrix take() const {
    Matrix matrix = matrix_;
    if (may_be_local && is_set() && matrix.buffer == nullptr) matrix.local = address_of(view_);
    return matrix;
  }

 private:
  template <class T>
  void decode() {
    if constexpr (decoding_of<T> != nullptr) {
      matrix_.type = Type::u8;
      matrix_.decoding = decoding_of<T>;
    }
  }

  Matrix matrix_;
  AscendC::TBuffAddr view_;
};

}  // namespace ascjit::device
