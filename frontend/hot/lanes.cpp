#include "frontend/hot/lanes.h"

#include <intrinsics/abi/formula.h>
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

#include "frontend/fusion/step.h"

namespace ascjit::frontend::hot {
namespace {

struct Load {
  std::uint64_t offset;
  std::uint64_t bytes;
};

/// Some lanes of an operand, in units of its elements, or of bytes if those are smaller.
struct Units {
  Units(const Layout& layout, std::uint64_t first, std::uint64_t count)
      : bits(std::max(layout.bits(), 8U)) {
    for (std::uint64_t lane = 0; lane < count; lane += bits / layout.bits()) {
      offsets.push_back(layout.bit_of(first + lane) / 8);
    }
  }

  /// How many of `some` are adjacent, from its first on.
  std::size_t run_length(llvm::ArrayRef<std::uint64_t> some) const {
    std::size_t length = 1;
    while (length < some.size() && some[length] == some[0] + length * bits / 8) ++length;
    return length;
  }

  /// The next load for `rest`, which is the end of the sorted offsets `all`. It takes a run of
  /// adjacent units, or a whole register around units that are only a little apart.
  Load next_load(llvm::ArrayRef<std::uint64_t> all, llvm::ArrayRef<std::uint64_t> rest,
                 std::uint64_t register_bytes) const {
    const std::uint64_t size = bits / 8;
    const std::uint64_t end = all.back() + size;
    const std::size_t run = run_length(rest);
    const auto is_on_grid = [&](std::uint64_t offset) { return (offset - all[0]) % size == 0; };
    if (run > 1 || rest.size() == 1 || rest[1] - rest[0] > 4 * size ||
        end - all[0] < register_bytes || !llvm::all_of(all, is_on_grid)) {
      return {rest[0], run * size};
    }
    return {std::min(rest[0], end - register_bytes), register_bytes};
  }

  std::uint32_t bits;
  llvm::SmallVector<std::uint64_t, 32> offsets;  ///< Bytes.
};

}  // namespace

llvm::Value* LaneMover::at(llvm::Value* pointer, std::uint64_t bytes) {
  return bytes == 0 ? pointer : b_.CreatePtrAdd(pointer, b_.getInt64(bytes));
}

llvm::Value* LaneMover::load(llvm::Value* pointer, std::uint32_t bits, std::uint64_t count) {
  return b_.CreateAlignedLoad(llvm::FixedVectorType::get(b_.getIntNTy(bits), count), pointer,
                              llvm::Align());
}

llvm::Value* LaneMover::gather(llvm::Value* pointer, const Layout& layout, std::uint64_t first,
                               std::uint64_t count) {
  const Units units(layout, first, count);
  const std::size_t width = step_lanes_ * layout.bits() / units.bits;
  if (units.run_length(units.offsets) == width) return at(pointer, units.offsets[0]);

  auto distinct = units.offsets;
  std::ranges::sort(distinct);
  distinct.erase(llvm::unique(distinct), distinct.end());
  llvm::Value* step =
      llvm::Constant::getNullValue(llvm::FixedVectorType::get(b_.getIntNTy(units.bits), width));
  for (llvm::ArrayRef<std::uint64_t> rest = distinct; !rest.empty();) {
    const Load next = units.next_load(distinct, rest, 2 * step_lanes_);
    const std::uint64_t size = units.bits / 8;
    const llvm::ArrayRef<std::uint64_t> taken = rest.take_while([&](std::uint64_t offset) {
      return offset - next.offset < next.bytes && (offset - next.offset) % size == 0;
    });
    rest = rest.drop_front(taken.size());
    llvm::SmallVector<int, 32> spread(width, llvm::PoisonMaskElem);
    llvm::SmallVector<int, 16> blend = llvm::createSequentialMask(0, width, 0);
    for (const auto [index, offset] : llvm::enumerate(units.offsets)) {
      if (!llvm::is_contained(taken, offset)) continue;
      spread[index] = static_cast<int>((offset - next.offset) / size);
      blend[index] += static_cast<int>(width);
    }
    llvm::Value* loaded = load(at(pointer, next.offset), units.bits, next.bytes / size);
    step = b_.CreateShuffleVector(step, b_.CreateShuffleVector(loaded, spread), blend);
  }
  llvm::Value* slot = fusion::new_slot(b_, width * units.bits / 8);
  b_.CreateAlignedStore(step, slot, llvm::Align());
  return slot;
}

void LaneMover::scatter(llvm::Value* step, llvm::Value* pointer, const Layout& layout,
                        std::uint64_t first, std::uint64_t count, std::uint64_t alignment) {
  const Units units(layout, first, count);
  // AVX-512 narrows a step to 16 bits in two halves. Joining them costs more than a second store.
  const std::size_t longest = units.bits == 16 && step_lanes_ >= 32 ? step_lanes_ / 2 : step_lanes_;
  for (std::size_t done = 0; done < units.offsets.size();) {
    const std::uint64_t offset = units.offsets[done];
    const std::size_t length =
        std::min(units.run_length(llvm::ArrayRef(units.offsets).drop_front(done)), longest);
    llvm::StoreInst* store =
        b_.CreateAlignedStore(load(at(step, done * units.bits / 8), units.bits, length),
                              at(pointer, offset), llvm::Align());
    done += length;
    const std::uint64_t bytes = length * units.bits / 8;
    const std::uint64_t needed = std::min<std::uint64_t>(bytes, 2 * step_lanes_);
    if (bytes < 16 || !std::has_single_bit(bytes) || needed > alignment || offset % needed != 0)
      continue;
    fusion::make_streaming(*store, needed);
  }
}

llvm::Value* LaneMover::make_repeat(llvm::ArrayRef<llvm::Value*> steps, std::uint32_t bits,
                                    std::uint64_t first, std::uint64_t count,
                                    std::uint64_t neutral) {
  llvm::Value* repeat = fusion::new_slot(b_, abi::repeat_bytes);
  llvm::Value* filler = b_.CreateVectorSplat(step_lanes_, b_.getIntN(bits, neutral));
  for (std::uint64_t lane = 0; lane < 8 * abi::repeat_bytes / bits; lane += step_lanes_) {
    llvm::Value* value = filler;
    if (lane < count) {
      // A row starts with a step, or lies within one.
      llvm::SmallVector<int, 32> order;
      for (std::uint64_t i = 0; i < step_lanes_; ++i) {
        order.push_back(
            static_cast<int>(lane + i < count ? first % step_lanes_ + i : step_lanes_ + i));
      }
      value = b_.CreateShuffleVector(load(steps[(first + lane) / step_lanes_], bits, step_lanes_),
                                     filler, order);
    }
    b_.CreateAlignedStore(value, at(repeat, lane * bits / 8), llvm::Align());
  }
  return repeat;
}

}  // namespace ascjit::frontend::hot
