// Runs vector calls on an image of local memory, and models which bytes they address.
#pragma once

#include <ascjit/dtype.h>
#include <ascjit/kernel.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/call.h"
#include "tests/support/numbers.h"

namespace ascjit::test {

inline constexpr std::uint32_t block_bytes = 32;
inline constexpr std::uint32_t repeat_bytes = 256;
inline constexpr std::uint32_t local_bytes = 192 * 1024;

/// Source for `name(Image image, uint32_t bytes, Call call)`, which loads `image` into local
/// memory, runs `body` and stores it all back. Join many and compile them once, with
/// EveryIsa::compile. `body` sees `call`, the types D and S, the tensors `dst`, `src0` and `src1`,
/// `scalar` (an S), `mask` (an array), and the strides as `unary` and `binary`. The mask register
/// is prepared.
std::string local_kernel(std::string_view name, DType dst, DType src, std::string_view body);

/// The lanes of a repeat whose widest elements are these.
std::uint32_t lanes_per_repeat(DType a, DType b);
/// For each repeat in turn, the lanes that take part.
std::vector<std::vector<std::uint32_t>> active_lanes(const Call& call, std::uint32_t lanes);
/// The byte offset of one lane.
std::size_t address(const Operand& operand, DType dtype, std::size_t repeat, std::uint32_t lane);
/// The bytes from an operand's start to the end of its last repeat.
std::uint32_t extent(const Operand& operand, DType dtype, std::size_t repeats, std::uint32_t lanes);

/// A call with a random count, mask, repeats and strides (0, overlapping and gapped ones among
/// them). Forms without strides get the contiguous ones. The offsets are left to the caller.
Call random_call(Random& random, Form form, DType dst, DType src);

/// Gives dst and the two sources places apart, with room for `dtype` elements, and returns an image
/// of awkward values that holds them.
Image lay_out(Random& random, Call& call, DType dtype);
/// Whether a local_kernel turns `image` into `expected`. Differences are shown as `dtype`.
testing::AssertionResult call_gives(const Kernel& kernel, const Call& call, Image image,
                                    DType dtype, const Image& expected);

/// The forms with a mask and repeats.
inline constexpr std::array repeat_forms{Form::lanes,       Form::bits,
                                         Form::counter,     Form::preset_lanes,
                                         Form::preset_bits, Form::preset_counter};
/// A switch over those forms. In `statement`, $MASK is the mask argument and $SET is isSetMask.
std::string in_repeat_forms(const std::string& statement);

std::ostream& operator<<(std::ostream& out, const Call& call);

}  // namespace ascjit::test
