// The shapes that a block's tensors carry.

#include <algorithm>
#include <cstring>

#include "intrinsics/runtime/import.h"

namespace ascjit::runtime {
namespace {

/// Equal shapes share a number, so a loop that sets the same few takes no more memory.
std::uint32_t keep_shape(Core& core, const void* shape) {
  std::array<std::byte, abi::shape_bytes> bytes{};
  std::memcpy(bytes.data(), shape, bytes.size());
  const std::size_t index = std::ranges::find(core.shapes, bytes) - core.shapes.begin();
  if (index == core.shapes.size()) core.shapes.push_back(bytes);
  return index + 1;
}

void find_shape(Core& core, std::uint32_t number, void* shape) {
  if (number == 0 || number > core.shapes.size()) return;
  std::memcpy(shape, core.shapes[number - 1].data(), abi::shape_bytes);
}

}  // namespace

std::vector<Import> shape_imports() {
  return {ASCJIT_IMPORT(keep_shape), ASCJIT_IMPORT(find_shape)};
}

}  // namespace ascjit::runtime
