#pragma once

// HF32, to which the cube unit rounds float operands on request.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ascjit::runtime {

/// Copies `count` floats, rounded to 11 fraction bits with ties to even. Returns `to`.
inline std::byte* round_to_hf32(std::byte* to, const std::byte* from, std::size_t count) {
  constexpr std::uint32_t last_place = 1U << 12;
  for (std::size_t at = 0; at < count * sizeof(float); at += sizeof(float)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, from + at, sizeof bits);
    const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    if (!is_nan) bits = (bits + last_place / 2 - 1 + (bits / last_place & 1)) & -last_place;
    std::memcpy(to + at, &bits, sizeof bits);
  }
  return to;
}

}  // namespace ascjit::runtime
