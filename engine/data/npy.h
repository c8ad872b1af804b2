#pragma once

#include <ascjit/array.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ascjit::data {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Bytes of known length, so that a file is read straight into its array.
struct ByteSource {
  std::size_t size = 0;
  /// Fills `out` from `offset`; the range is within `size`.
  std::function<void(std::size_t offset, std::span<std::byte> out)> read;

  static ByteSource of(std::span<const std::byte> bytes);
  /// Up to `count` bytes from `offset`, which is within `size`.
  std::string text(std::size_t offset, std::size_t count) const;
};

/// As parse_npy. Allocates nothing for data that the source does not hold.
Array read_npy(const ByteSource& source, std::optional<DType> dtype);

/// What precedes the array's bytes in a .npy file.
std::string npy_header(const Array& array);

}  // namespace ascjit::data
