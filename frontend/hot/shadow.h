#pragma once

// Shadow memory: how a block's memory differs from the result of the unfused calls.

#include "frontend/hot/plan.h"

namespace ascjit::frontend::hot {

/// The state of some bytes of the unified buffer. By default they are correct.
struct Cell {
  /// If they are wrong, the omitted action that caused it.
  Action* blame = nullptr;
  /// The op, scalar store or routed copy in whose result they are.
  Action* writer = nullptr;
  /// The base of the Source that holds their correct values.
  std::optional<std::uint32_t> source{};
  /// The base of the route by which their writer stored them to global memory, ahead of their copy.
  std::optional<std::uint32_t> sent{};
  bool is_tainted = false;  ///< They are computed from wrong data.

  bool operator==(const Cell&) const = default;
};

/// A place that outlives its episode.
struct Marker {
  Place place{};
  std::uint32_t moves = 0;  ///< After too many the offset is forgotten, so that states repeat.

  bool operator==(const Marker&) const = default;
};

/// A copy in that was omitted, so its data is still only in global memory.
struct Source {
  Action* copy = nullptr;  ///< Null if data decides which it is.
  Marker marker{};

  bool operator==(const Source&) const = default;
};

class Shadow {
 public:
  /// Visits each part of a range that is in one state.
  using Visitor = llvm::function_ref<void(std::uint64_t begin, std::uint64_t end, const Cell&)>;
  void visit(std::uint64_t begin, std::uint64_t end, Visitor visitor) const;
  void visit_all(Visitor visitor) const { visit(0, UINT32_MAX, visitor); }
  void change(std::uint64_t begin, std::uint64_t end, llvm::function_ref<void(Cell&)> change);
  const Cell& at(std::uint64_t address) const {
    return std::prev(cells_.upper_bound(address))->second;
  }

  /// Makes the offsets relative to these places.
  void rebase(llvm::ArrayRef<Place> places);
  /// Equal states give equal words.
  void append_to(llvm::SmallVectorImpl<std::uint64_t>& words) const;

  std::map<std::uint64_t, Source> sources;             ///< By local address.
  std::map<const llvm::Instruction*, Marker> anchors;  ///< By copy out.
  /// For each open fork: the state before it, and in its second arm the state after the first.
  std::vector<Shadow> others;

 private:
  /// Each cell applies up to the next key.
  std::map<std::uint64_t, Cell> cells_ = {{0, {}}};
};

}  // namespace ascjit::frontend::hot
