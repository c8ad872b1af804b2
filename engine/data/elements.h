#pragma once

#include <ascjit/array.h>
#include <ascjit/dtype.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace ascjit::data {

/// Calls `function(T{})` with the type that stores `dtype`. A bool is a uint8_t here, because a
/// file may hold any byte.
template <class Function>
void with_element_type(DType dtype, const Function& function) {
  const DType stored = dtype == DType::boolean ? DType::u8 : dtype;
  const auto among = [&](auto... zero) {
    ((dtype_of<decltype(zero)>() == stored ? function(zero) : void()), ...);
  };
  among(Half{}, BFloat16{}, float{}, double{}, std::int8_t{}, std::uint8_t{}, std::int16_t{},
        std::uint16_t{}, std::int32_t{}, std::uint32_t{}, std::int64_t{}, std::uint64_t{});
}

/// Throws UsageError if the rank or the product is too large.
std::size_t byte_count(DType dtype, const Shape& shape);

/// "f16:8x2048".
std::string describe(DType dtype, const Shape& shape);

}  // namespace ascjit::data
