#include "frontend/hot/revise.h"

#include <algorithm>
#include <utility>

namespace ascjit::frontend::hot {
namespace {

/// Whether there is code for an action that has this route.
bool can_follow(Action& action, const Route& route) {
  // The address range of a scalar access varies between executions.
  if (action.variant == nullptr) return route.window.is_flat();
  if (action.shape.kind == Shape::Kind::copy_in) return route.layout->is_dense();
  if (action.shape.kind == Shape::Kind::copy_out) return routed_bursts(action).has_value();
  return levels_of(&action).has_value();
}

}  // namespace

void revise(Action& action) {
  if (action.variant != nullptr) make_stages(*action.variant);
  throw Revised();
}

void unroute(Action& action, int index) {
  action.routes[index].reset();
  action.is_unroutable[index] = true;
  if (action.variant == nullptr) action.is_performed = true;
  revise(action);
}

void perform(Action& action) {
  if (action.variant == nullptr) unroute(action, 0);
  action.is_performed = true;
  revise(action);
}

void set_layout(Action& action, int index, Layout layout) {
  action.routes[index]->layout = std::move(layout);
  if (!can_follow(action, *action.routes[index])) unroute(action, index);
  revise(action);
}

void add_base(Action& action, int index, std::uint64_t base) {
  auto& bases = action.routes[index]->bases;
  if (bases.size() == Route::most_bases) unroute(action, index);
  bases.insert(std::ranges::upper_bound(bases, base), base);
  revise(action);
}

}  // namespace ascjit::frontend::hot
