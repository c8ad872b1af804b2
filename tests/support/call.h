// The run-time arguments of one vector call. Both the tests and their kernels include this file.
#pragma once

#include <cstdint>

namespace ascjit::test {

/// How a call says which lanes take part.
enum class Form : std::uint8_t {
  count,         ///< The first `count` elements.
  whole,         ///< An operator on tensors of `count` elements.
  lanes,         ///< The first `count` lanes of each repeat.
  bits,          ///< The lanes of each repeat that `mask` has.
  counter,       ///< `count` elements in all, as the mask argument in counter mode.
  preset_lanes,  ///< The same three, through SetVectorMask and isSetMask = false.
  preset_bits,
  preset_counter,
};

struct Operand {
  std::uint32_t offset = 0;  ///< In bytes; the strides are in blocks.
  std::uint8_t block_stride = 1;
  std::uint8_t repeat_stride = 8;
};

struct Call {
  Form form = Form::count;
  std::uint8_t repeats = 1;
  std::uint32_t count = 0;
  std::uint64_t mask[2] = {};
  std::uint64_t scalar = 0;  ///< A bit pattern.
  Operand dst{};
  Operand src0{};
  Operand src1{};
};

}  // namespace ascjit::test
