// Which calls of a variant share a loop nest.

#include <llvm/IR/Module.h>

#include <algorithm>
#include <bit>

#include "frontend/hot/plan.h"

namespace ascjit::frontend::hot {
namespace {

using ShapeKind = Shape::Kind;

/// How an action's result overlaps another action's operand, over all instances.
unsigned relate_always(const Action& writer, const Action& other, int index) {
  const Operand& written = writer.shape.operands[0];
  const Operand& operand = other.shape.operands[index];
  if (!written.exists() || !operand.exists()) return relation::apart;
  Budget& budget = writer.variant->budget;
  budget.spend(50);
  const auto [entry, is_new] = writer.variant->relations.try_emplace({&written, &operand}, 0);
  if (!is_new) return entry->second;
  budget.spend(10 * writer.variant->instances.size());
  llvm::SmallDenseSet<std::int64_t> seen;
  for (const Instance* instance : writer.variant->instances) {
    const auto distance =
        static_cast<std::int64_t>(instance->calls[other.member]->address_of(operand) -
                                  instance->calls[writer.member]->address_of(written));
    if (!seen.insert(distance).second) continue;
    if (may_meet(written.layout, operand.layout, distance)) {
      budget.spend(20 * (written.layout.pieces() + operand.layout.pieces()));
    }
    entry->second |= relate(written.layout, operand.layout, distance);
  }
  return entry->second;
}

bool touches(const Action& writer, const Action& other) {
  return llvm::any_of(llvm::seq(abi::operand_count), [&](int index) {
    return relate_always(writer, other, index) != relation::apart;
  });
}

/// Whether a long op should be split to the length of a short one that works on a part of its data.
/// The two can then pass values in registers, as in a rotary embedding.
bool should_cut(const Action& whole, const Action& part) {
  constexpr std::uint64_t most_pieces = 4;
  constexpr std::uint64_t granule = 16;
  const std::uint64_t length = part.shape.lanes;
  const auto is_dense = [](const Operand& each) {
    return !each.exists() || each.layout.is_dense();
  };
  return whole.shape.kind == ShapeKind::map && part.shape.kind == ShapeKind::map &&
         length % granule == 0 && length < whole.shape.lanes && whole.shape.lanes % length == 0 &&
         whole.shape.lanes / length <= most_pieces &&
         llvm::all_of(whole.shape.operands, is_dense) &&
         (touches(whole, part) || touches(part, whole));
}

/// Returns whether it has split one.
bool cut_an_op(Variant& variant) {
  constexpr std::size_t neighbourhood = 8;
  std::deque<Action>& actions = variant.actions;
  for (std::size_t i = 0; i < actions.size(); ++i) {
    for (std::size_t j = i - std::min(i, neighbourhood);
         j < std::min(i + neighbourhood, actions.size()); ++j) {
      if (!should_cut(actions[i], actions[j])) continue;
      const std::uint64_t length = actions[j].shape.lanes;
      std::vector<Action> pieces(actions[i].shape.lanes / length, actions[i]);
      for (const auto [index, piece] : llvm::enumerate(pieces)) {
        piece.shape.lanes = length;
        for (Operand& operand : piece.shape.operands) {
          if (!operand.exists()) continue;
          operand.offset += index * length * operand.layout.bits() / 8;
          operand.layout = Layout::dense(operand.layout.bits(), length);
        }
      }
      actions.insert(actions.erase(actions.begin() + i), pieces.begin(), pieces.end());
      variant.relations.clear();
      return true;
    }
  }
  return false;
}

/// Finds the op of the nest that produces an operand. Returns false if one writes only a part of
/// it.
bool find_producer(const Stage& stage, Action& action, int index) {
  for (const Action* earlier : llvm::reverse(stage.nest)) {
    const unsigned how = relate_always(*earlier, action, index);
    if (how == relation::apart) continue;
    action.producers[index] = earlier;
    return how == relation::same && earlier->shape.kind == ShapeKind::map;
  }
  return true;
}

/// A nest reads all the operands of some lanes, and then stores all their results.
bool can_store_in(const Stage& stage, const Action& action) {
  return llvm::all_of(stage.nest, [&](const Action* earlier) {
    // A reduction stores its result after the loops.
    if (earlier->shape.kind == ShapeKind::reduce) {
      if (relate_always(action, *earlier, 0) != relation::apart) return false;
    }
    if (!action.stores() || action.shape.kind == ShapeKind::reduce) return true;
    const bool are_maps =
        action.shape.kind == ShapeKind::map && earlier->shape.kind == ShapeKind::map;
    const unsigned harmless = relation::apart | (are_maps ? relation::same : 0);
    if (earlier->stores() && (relate_always(action, *earlier, 0) & ~harmless) != 0) return false;
    return llvm::none_of(llvm::seq(1, abi::operand_count), [&](int index) {
      return earlier->producers[index] == nullptr &&
             (relate_always(action, *earlier, index) & relation::tangled) != 0;
    });
  });
}

bool can_join(const Stage& stage, Action& action) {
  const auto is_touched = [&](const Action* other) { return touches(action, *other); };
  if (stage.literal != nullptr) return false;
  if (action.shape.kind == ShapeKind::copy_out) return true;
  if (action.shape.kind == ShapeKind::copy_in) {
    return stage.copies_out.empty() && llvm::none_of(stage.nest, is_touched);
  }
  if (!action.shape.computes() || llvm::any_of(stage.copies_out, is_touched)) return false;
  if (stage.nest.empty()) return true;
  llvm::SmallVector<Action*> longer = stage.nest;
  longer.push_back(&action);
  return action.shape.lanes == stage.nest[0]->shape.lanes &&
         llvm::all_of(llvm::seq(1, abi::operand_count),
                      [&](int index) { return find_producer(stage, action, index); }) &&
         can_store_in(stage, action) && levels_of(longer);
}

}  // namespace

std::optional<llvm::SmallVector<std::uint64_t>> levels_of(llvm::ArrayRef<Action*> nest) {
  llvm::SmallVector<std::uint64_t> levels;
  std::uint64_t granule = 1;
  std::uint64_t longest_row = 0;
  const auto add = [&](const Layout& layout) {
    if (layout.bits() < 8) granule = 8;
    std::uint64_t lanes = 1;
    for (const Dimension& each : layout.dimensions().drop_back())
      levels.push_back(lanes *= each.count);
  };
  for (const Action* action : nest) {
    const Shape& shape = action->shape;
    for (int i = shape.kind == ShapeKind::map ? 0 : 1; i < abi::operand_count; ++i) {
      if (shape.operands[i].exists()) add(shape.operands[i].layout);
      if (action->routes[i] && action->routes[i]->layout) add(*action->routes[i]->layout);
    }
    if (shape.row != 0 && shape.row < shape.lanes) levels.push_back(shape.row);
    longest_row = std::max(longest_row, shape.row);
  }
  std::ranges::sort(levels);
  levels.erase(llvm::unique(levels), levels.end());
  for (const std::uint64_t level : levels) {
    // An iteration of the innermost loop covers whole rows, and starts at a byte boundary.
    if (level % granule != 0 || (level < longest_row && !std::has_single_bit(level)))
      return std::nullopt;
    granule = level;
  }
  return levels;
}

std::optional<Window> routed_bursts(const Action& copy) {
  Window window = copy.shape.window;
  const Layout& source = *copy.routes[1]->layout;
  window.local_pitch = window.is_flat() ? 0 : source.bit_of(window.bytes) / 8;
  // A copy that may fail needs its data in the unified buffer, and only one burst is moved there.
  if (window.local() != source || (copy.is_checked && !window.is_flat())) return std::nullopt;
  return window;
}

void make_actions(Variant& variant, const Run& run) {
  llvm::Module& module = *run.members[0]->getModule();
  const bool reads_accumulator = !calls_of(module, abi::Call::accumulator).empty();
  for (const auto [member, call] : llvm::enumerate(variant.instances[0]->calls)) {
    if (call->shape.kind == ShapeKind::nothing) continue;
    Action& action =
        variant.actions.emplace_back(&variant, member, call->shape, run.members.back());
    action.is_performed = action.shape.row != 0;
    if (action.shape.computes() &&
        ((action.is_performed && reads_accumulator) || !levels_of(&action))) {
      action.shape.kind = ShapeKind::literal;
    }
  }
  while (cut_an_op(variant)) {
  }
}

void make_stages(Variant& variant) {
  variant.stages.assign(1, {});
  for (Action& action : variant.actions) {
    action.producers = {};
    if (!can_join(variant.stages.back(), action)) {
      action.producers = {};
      variant.stages.emplace_back();
    }
    Stage& stage = variant.stages.back();
    if (action.shape.computes()) {
      stage.nest.push_back(&action);
    } else if (action.shape.is_copy()) {
      (action.shape.kind == ShapeKind::copy_in ? stage.copies_in : stage.copies_out)
          .push_back(&action);
    } else {
      stage.literal = &action;
    }
  }
}

}  // namespace ascjit::frontend::hot
