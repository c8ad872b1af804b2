// Verifies a plan by simulation. The plan starts with every store and copy omitted. The simulation
// tracks which bytes are wrong as a result, and which action is to blame. Wrong data may flow
// through ops, as in the unused lanes of a last tile. If it would become visible, the plan is
// revised and the simulation restarts.
//
// The simulation follows each route exactly as the code will. So a simulation that ends with no
// revision proves the plan correct for this launch. It also finds the stores whose NaNs can be
// seen.

#include <algorithm>
#include <set>

#include "frontend/hot/revise.h"
#include "frontend/hot/shadow.h"

namespace ascjit::frontend::hot {
namespace {

/// Some bytes of global memory.
struct Extent {
  Place place;
  std::uint64_t bytes;

  Extent(Place start, std::uint64_t skipped, std::uint64_t length) : place(start), bytes(length) {
    if (place.offset) *place.offset += static_cast<std::int64_t>(skipped);
  }
  bool meets(const Extent& other) const {
    if (place.alias_set == Place::anywhere || other.place.alias_set == Place::anywhere) return true;
    if (place.alias_set != other.place.alias_set) return false;
    if (!place.offset || !other.place.offset) return true;
    return std::cmp_less(*other.place.offset - *place.offset, bytes) &&
           std::cmp_less(*place.offset - *other.place.offset, other.bytes);
  }
};

/// Lanes that are wrong.
struct Taint {
  std::uint64_t first;
  std::uint64_t end;
  Action* blame;
  auto operator<=>(const Taint&) const = default;
};
using Taints = std::set<Taint>;

/// Applies one episode to a state.
class Simulator {
 public:
  Simulator(Plan& plan, Shadow& shadow) : plan_(plan), shadow_(shadow), budget_(plan.budget) {}

  void apply(const Episode& episode) {
    maybe_ = episode.maybe;
    const std::optional<Shadow> before = maybe_ ? std::optional(shadow_) : std::nullopt;
    if (episode.event != nullptr) {
      apply(*episode.event, episode.places[0]);
    } else if (episode.instance->variant != nullptr) {
      apply(*episode.instance, episode.places);
    } else {
      for (const auto [call, place] : llvm::zip(episode.instance->calls, episode.places)) {
        apply_literally(*call, place);
      }
    }
    if (before) join(*before);
    shadow_.rebase(episode.places);
  }

  /// Revises the plan if anything that `selects` is still waiting for its copy out.
  void refuse_sent(llvm::function_ref<bool(const Route&, const Extent&)> selects) const {
    shadow_.visit_all([&](std::uint64_t begin, std::uint64_t end, const Cell& cell) {
      if (!cell.sent) return;
      const Route& route = *cell.writer->routes[0];
      const std::uint64_t first = route.window.to_global(begin - *cell.sent);
      const std::uint64_t last = route.window.to_global(end - 1 - *cell.sent);
      if (selects(route, {shadow_.anchors.at(route.copy).place, first, last + 1 - first})) {
        unroute(*cell.writer, 0);
      }
    });
  }

 private:
  struct Access {
    std::uint64_t address;
    const Layout& layout;
  };
  struct GlobalRead {
    Extent extent;
    Layout layout;
    Action* copy;
  };

  void for_each_piece(const Layout& layout, llvm::function_ref<void(const Piece&)> visit) const {
    layout.for_each_piece([&](const Piece& piece) {
      budget_.spend(100);
      visit(piece);
    });
  }
  void visit(const Access& access, Shadow::Visitor visitor) const {
    for_each_piece(access.layout, [&](const Piece& piece) {
      shadow_.visit(access.address + piece.begin, access.address + piece.end, visitor);
    });
  }
  /// Includes the gaps. This is far quicker for an operand with a piece for each lane.
  void visit_span(const Access& access, Shadow::Visitor visitor) const {
    shadow_.visit(access.address, access.address + access.layout.span(),
                  [&](std::uint64_t begin, std::uint64_t end, const Cell& cell) {
                    budget_.spend(20);
                    visitor(begin, end, cell);
                  });
  }
  static void observe(std::uint64_t /*begin*/, std::uint64_t /*end*/, const Cell& cell) {
    if (cell.blame != nullptr) perform(*cell.blame);
    show_nans(cell);
  }
  /// For a reader that tells NaNs apart, and before a cell's writer is forgotten. This changes no
  /// state of the simulation, so it needs no revision.
  static void show_nans(const Cell& cell) {
    if (cell.writer != nullptr) cell.writer->shows_nans = true;
  }

  /// `surely`: all of it is written.
  void overwrite(const Access& access, const Cell& value, bool surely = true) {
    for_each_piece(access.layout, [&](const Piece& piece) {
      // The rest of a NaN may become part of a number.
      const bool splits_floats =
          ((access.address + piece.begin) | (access.address + piece.end)) % sizeof(float) != 0;
      shadow_.change(access.address + piece.begin, access.address + piece.end, [&](Cell& cell) {
        if (cell.sent) unroute(*cell.writer, 0);
        if (!surely || splits_floats) show_nans(cell);
        cell = surely ? value : Cell{cell.blame};
      });
    });
  }

  void apply(const Event& event, const Place& place) {
    const Layout hull = Layout::dense(8, std::max<std::uint64_t>(event.end - event.begin, 1));
    switch (event.kind) {
      case Event::Kind::call:
        return apply_literally(*event.call, place);
      case Event::Kind::anchor:
        refuse_sent([&](const Route& route, const Extent&) { return route.copy == event.site; });
        shadow_.anchors[event.site] = {place};
        return;
      case Event::Kind::scalar_load:
        for (const Taint& taint : read(plan_.scalars.at(event.site), 1, {event.begin, hull})) {
          perform(*taint.blame);
        }
        return;
      case Event::Kind::scalar_store: {
        Action& action = plan_.scalars.at(event.site);
        if (!event.is_certain) return overwrite({event.begin, hull}, {}, /*surely=*/false);
        return write(action, {event.begin, hull}, {});
      }
      case Event::Kind::global_load:
        return read_global({place, 0, 0});
      case Event::Kind::global_store:
        return write_global({place, 0, 0});
      case Event::Kind::opaque:
        shadow_.visit_all(observe);
        return overwrite({0, Layout::dense(8, UINT32_MAX)}, {});
      case Event::Kind::fork:
      case Event::Kind::otherwise:
      case Event::Kind::join:
        return branch(event.kind);
    }
  }

  void branch(Event::Kind mark) {
    std::vector<Shadow> others = std::exchange(shadow_.others, {});
    if (mark == Event::Kind::fork) {
      others.push_back(shadow_);
    } else if (mark == Event::Kind::otherwise) {
      std::swap(shadow_, others.back());
    } else {
      join(others.back());
      others.pop_back();
    }
    shadow_.others = std::move(others);
  }

  void apply_literally(const Call& call, const Place& place) {
    const Shape& shape = call.shape;
    const Extent extent(place, 0, shape.is_copy() ? shape.window.global_span() : 0);
    if (shape.kind == Shape::Kind::copy_in) read_global(extent);
    if (shape.kind == Shape::Kind::copy_out) {
      refuse_sent([&](const Route& route, const Extent&) { return route.copy == call.site; });
      write_global(extent);
    }
    for (const Operand& operand : llvm::drop_begin(shape.operands)) {
      if (!operand.exists()) continue;
      const Access access{call.address_of(operand), operand.layout};
      bool may_be_wrong = false;
      visit_span(access, [&](std::uint64_t, std::uint64_t, const Cell& cell) {
        may_be_wrong |= cell.blame != nullptr;
        show_nans(cell);
      });
      if (may_be_wrong) visit(access, observe);
    }
    const Operand& result = shape.operands[0];
    if (result.exists()) overwrite({call.address_of(result), result.layout}, {}, shape.writes_all);
  }

  void apply(const Instance& instance, llvm::ArrayRef<Place> places) {
    for (const Stage& stage : instance.variant->stages) {
      if (stage.literal != nullptr) apply_literally(*instance.calls[stage.literal->member], {});
      for (Action* copy : stage.copies_in) {
        copy_in(*copy, *instance.calls[copy->member], places[copy->member]);
      }
      apply(stage.nest, instance);
      for (Action* copy : stage.copies_out) {
        copy_out(*copy, *instance.calls[copy->member], places[copy->member]);
      }
    }
  }

  void apply(llvm::ArrayRef<Action*> nest, const Instance& instance) {
    const auto access = [&](const Action* action, int index) {
      const Operand& operand = action->shape.operands[index];
      return Access{instance.calls[action->member]->address_of(operand), operand.layout};
    };
    global_reads_.clear();
    std::map<const Action*, Taints> results;
    for (Action* action : nest) {
      Taints& taints = results[action];
      for (int i = 1; i < abi::operand_count; ++i) {
        if (!action->shape.operands[i].exists()) continue;
        const Action* producer = action->producers[i];
        taints.merge(producer != nullptr ? Taints(results[producer])
                                         : read(*action, i, access(action, i)));
      }
      budget_.spend(100 * (1 + taints.size()));
      // It may happen any number of times, and each could carry the taint further.
      if (maybe_ && !taints.empty()) perform(*taints.begin()->blame);
    }
    for (Action* action : nest)
      write(*action, access(action, 0), of_results(*action, results[action]));
  }

  /// A reduction's results do not correspond to its lanes.
  static Taints of_results(const Action& action, const Taints& taints) {
    const Shape& shape = action.shape;
    if (shape.kind == Shape::Kind::map) return taints;
    const std::uint64_t row = shape.kind == Shape::Kind::parts ? shape.row : shape.lanes;
    const std::uint64_t each = shape.operands[0].layout.lanes() / (shape.lanes / row);
    Taints results;
    for (const Taint& taint : taints) {
      results.insert({taint.first / row * each, (taint.end + row - 1) / row * each, taint.blame});
    }
    return results;
  }

  static std::uint64_t base_for(Action& action, int index, const Access& access) {
    const Route& route = *action.routes[index];
    const std::uint64_t base = route.base_for(access.address);
    // Scalar code chooses the base again for each element.
    if (action.variant == nullptr &&
        route.base_for(access.address + access.layout.span() - 1) != base) {
      unroute(action, index);
    }
    return base;
  }

  /// Returns the base of the source that the operand is read from, if any.
  std::optional<std::uint32_t> follow_route(Action& action, int index, const Access& access) {
    std::optional<Route>& route = action.routes[index];
    const std::optional<std::uint32_t> holder = shadow_.at(access.address).source;
    if (holder && !action.is_unroutable[index] &&
        !(route && llvm::is_contained(route->bases, *holder))) {
      const Window& window = shadow_.sources.at(*holder).copy->shape.window;
      if (const std::optional<Layout> layout =
              window.compose(access.address - *holder, access.layout)) {
        if (route) add_base(action, index, *holder);
        route = {.bases = {*holder}, .window = window};
        set_layout(action, index, *layout);
      }
    }
    if (!route) return std::nullopt;

    const std::uint64_t base = base_for(action, index, access);
    const std::uint64_t offset = access.address - base;
    const auto expect = [&](std::uint64_t global_offset, const Layout& layout) {
      if (route->window.to_global(offset) != global_offset ||
          (action.variant != nullptr ? layout != route->layout : layout != access.layout)) {
        unroute(action, index);
      }
    };
    const auto found = shadow_.sources.find(base);
    if (found == shadow_.sources.end()) {
      expect(offset, access.layout);  // the route then leads to the unified buffer
      return std::nullopt;
    }
    const Source& source = found->second;
    if (source.copy == nullptr) unroute(action, index);
    const Window& window = source.copy->shape.window;
    const std::optional<Layout> layout = window.compose(offset, access.layout);
    if (!layout) perform(*source.copy);
    expect(window.to_global(offset), *layout);
    global_reads_.push_back(
        {{source.marker.place, window.to_global(offset), layout->span()}, *layout, source.copy});
    return base;
  }

  Taints read(Action& action, int index, const Access& access) {
    const std::optional<std::uint32_t> base = follow_route(action, index, access);
    const std::uint32_t bits = access.layout.bits();
    const abi::Type type =
        action.shape.computes() ? abi::operand_type(action.shape.formula, index) : abi::Type::none;
    const auto blame_for = [&](const Cell& cell) -> Action* {
      if (!base) return cell.blame;
      return cell.source == base ? nullptr : shadow_.sources.at(*base).copy;
    };
    bool may_be_wrong = false;
    visit_span(access, [&](std::uint64_t, std::uint64_t, const Cell& cell) {
      may_be_wrong |= blame_for(cell) != nullptr;
      // Arithmetic on the same type treats all NaNs alike.
      if (cell.writer != nullptr && abi::dst_of(cell.writer->shape.formula) != type)
        show_nans(cell);
    });
    Taints taints;
    if (!may_be_wrong) return taints;
    for_each_piece(access.layout, [&](const Piece& piece) {
      const std::uint64_t start = access.address + piece.begin;
      const auto add = [&](std::uint64_t begin, std::uint64_t end, const Cell& cell) {
        Action* blame = blame_for(cell);
        if (blame == nullptr) return;
        const std::uint64_t last = std::min((8 * (end - start) + bits - 1) / bits, piece.lanes);
        taints.insert(
            {piece.first_lane + 8 * (begin - start) / bits, piece.first_lane + last, blame});
      };
      shadow_.visit(start, access.address + piece.end, add);
    });
    return taints;
  }

  /// Returns the base of the route that it uses.
  std::uint32_t send(Action& action, const Access& access) {
    const Route& route = *action.routes[0];
    const std::uint64_t base = base_for(action, 0, access);
    // The extent is checked later, at the copy.
    Window endless = route.window;
    (endless.is_flat() ? endless.bytes : endless.bursts) = UINT32_MAX;
    const std::optional<Layout> layout = endless.compose(access.address - base, access.layout);
    if (!layout || !shadow_.anchors.contains(route.copy)) unroute(action, 0);
    if (!route.layout) set_layout(action, 0, *layout);
    if (action.variant != nullptr && layout != route.layout) unroute(action, 0);

    const Extent extent(shadow_.anchors.at(route.copy).place,
                        route.window.to_global(access.address - base), layout->span());
    for (const GlobalRead& other : global_reads_) {
      const bool is_in_place =
          extent.place.offset && extent.place == other.extent.place && layout == other.layout;
      if (extent.meets(other.extent) && !is_in_place) perform(*other.copy);
    }
    // A scalar loop's reads may come after its writes.
    if (action.variant == nullptr && llvm::any_of(shadow_.sources, [&](const auto& entry) {
          const Source& source = entry.second;
          return source.copy != nullptr &&
                 extent.meets({source.marker.place, 0, source.copy->shape.window.global_span()});
        })) {
      unroute(action, 0);
    }
    write_global(extent, route.copy);
    return base;
  }

  void write(Action& action, const Access& access, const Taints& taints) {
    Cell cell{.blame = action.is_performed ? nullptr : &action,
              .writer = action.shape.row == 0 ? &action : nullptr};
    if (action.routes[0]) cell.sent = send(action, access);
    overwrite(access, cell);
    if (taints.empty()) return;
    const std::uint32_t bits = access.layout.bits();
    for_each_piece(access.layout, [&](const Piece& piece) {
      budget_.spend(4 * taints.size());
      const auto byte_of = [&](std::uint64_t lane, std::uint32_t rounding) {
        lane = std::clamp(lane, piece.first_lane, piece.first_lane + piece.lanes);
        return access.address + piece.begin + ((lane - piece.first_lane) * bits + rounding) / 8;
      };
      for (const Taint& taint : taints) {
        shadow_.change(byte_of(taint.first, 0), byte_of(taint.end, 7), [&](Cell& part) {
          part.blame = taint.blame;
          part.is_tainted = true;
        });
      }
    });
  }

  void read_global(const Extent& extent) const {
    refuse_sent([&](const Route&, const Extent& sent) { return sent.meets(extent); });
  }

  /// `copy` is the copy that this write belongs to.
  void write_global(const Extent& extent, const llvm::Instruction* copy = nullptr) {
    refuse_sent([&](const Route& route, const Extent& sent) {
      return route.copy != copy && sent.meets(extent);
    });
    for (const auto& [base, source] : shadow_.sources) {
      if (source.copy == nullptr) continue;
      const Window& window = source.copy->shape.window;
      const Place& place = source.marker.place;
      if (!extent.meets({place, 0, window.global_span()})) continue;
      if (!window.is_flat() || !place.offset || !extent.place.offset) {
        drop_source(base);
        continue;
      }
      const std::int64_t first = *extent.place.offset - *place.offset;
      drop_source(base, std::max<std::int64_t>(first, 0), first + extent.bytes);
    }
  }

  /// Part of the source no longer holds the bytes that the unified buffer should have.
  void drop_source(std::uint64_t base, std::uint64_t first = 0, std::uint64_t end = UINT32_MAX) {
    shadow_.change(base + first, base + end, [&](Cell& cell) {
      if (cell.source == base) cell.source.reset();
    });
  }

  void copy_in(Action& copy, const Call& call, const Place& place) {
    const Operand& local = copy.shape.operands[0];
    const std::uint64_t base = call.address_of(local);
    if (shadow_.sources.erase(base) != 0) drop_source(base);
    if (copy.is_performed) return apply_literally(call, place);
    const Extent extent(place, 0, copy.shape.window.global_span());
    read_global(extent);
    if (copy.routes[0]) {
      global_reads_ = {{extent, {}, &copy}};
      return write(copy, {base, local.layout}, {});
    }
    overwrite({base, local.layout}, {.blame = &copy});
    overwrite({base, copy.shape.window.local()}, {.blame = &copy, .source = base});
    shadow_.sources[base] = {&copy, {place}};
  }

  static bool serves(const Route& route, const Action& copy) {
    const Window& window = copy.shape.window;
    if (route.is_checked || copy.is_checked) {
      return route.is_checked == copy.is_checked && route.window == window;
    }
    if (window.is_flat()) return route.window.is_flat() || window.bytes <= route.window.local_pitch;
    return route.window.local_pitch == window.local_pitch &&
           route.window.global_pitch == window.global_pitch;
  }

  /// The op that provides a cell of a copy out, or else a copy in that provides only a part of it,
  /// as when rows are gathered.
  Action* writer_for(const Action& out, const Cell& cell) const {
    if (!cell.source) return cell.writer;
    Action* in = shadow_.sources.at(*cell.source).copy;
    if (in == nullptr) return nullptr;
    const Layout& own = in->shape.operands[0].layout;
    const bool is_one_run = in->shape.window.is_flat() && own == in->shape.window.local();
    return is_one_run && own.span() < out.shape.operands[1].layout.span() ? in : nullptr;
  }

  /// Routes the writer of some bytes to this copy's destination, if possible.
  [[noreturn]] void route_writer(Action* writer, Action& copy, const Call& call,
                                 std::uint64_t base) {
    const llvm::Instruction* anchor = anchor_of(*call.site);
    if (writer == nullptr || writer->is_unroutable[0] || anchor == nullptr ||
        !plan_.dominators.dominates(anchor, writer->position)) {
      perform(copy);
    }
    std::optional<Route>& route = writer->routes[0];
    if (route && (route->copy != call.site || llvm::is_contained(route->bases, base)))
      perform(copy);
    if (route) add_base(*writer, 0, base);
    route = {.copy = call.site,
             .bases = {base},
             .window = copy.shape.window,
             .is_checked = copy.is_checked,
             .streams = copy.streams};
    if (writer->variant == nullptr) writer->is_performed = false;
    revise(*writer);
  }

  void copy_out(Action& copy, const Call& call, const Place& place) {
    const Access access{call.address_of(copy.shape.operands[1]), copy.shape.operands[1].layout};
    if (copy.is_performed) {
      refuse_sent([&](const Route& route, const Extent&) { return route.copy == call.site; });
      // Before the read, so that a source that overlaps the destination counts as lost.
      write_global({place, 0, copy.shape.window.global_span()});
      for (const Taint& taint : read(copy, 1, access)) perform(*taint.blame);
      return;
    }
    visit(access, [&](std::uint64_t, std::uint64_t, const Cell& cell) {
      if (cell.sent != access.address || cell.writer->routes[0]->copy != call.site) {
        route_writer(writer_for(copy, cell), copy, call, access.address);
      }
      if (!serves(*cell.writer->routes[0], copy)) perform(copy);
      if (cell.is_tainted) perform(*cell.blame);
    });
    for_each_piece(access.layout, [&](const Piece& piece) {
      shadow_.change(access.address + piece.begin, access.address + piece.end,
                     [](Cell& cell) { cell.sent.reset(); });
    });
    refuse_sent([&](const Route& route, const Extent&) { return route.copy == call.site; });
  }

  /// Keeps only what also holds in the other state.
  void join(const Shadow& before) {
    before.visit_all([&](std::uint64_t begin, std::uint64_t end, const Cell& old) {
      shadow_.change(begin, end, [&](Cell& cell) {
        if (cell == old) return;
        if (cell.sent || old.sent) unroute(*(cell.sent ? cell : old).writer, 0);
        show_nans(cell);
        show_nans(old);
        cell = {cell.blame != nullptr ? cell.blame : old.blame};
      });
    });
    const auto lose_changed = [&](const std::map<std::uint64_t, Source>& some) {
      for (const auto& [base, source] : some) {
        const auto old = before.sources.find(base);
        const auto now = shadow_.sources.find(base);
        if (old != before.sources.end() && now != shadow_.sources.end() && *old == *now) continue;
        drop_source(base);
        shadow_.sources[base] = {};
      }
    };
    lose_changed(shadow_.sources);
    lose_changed(before.sources);
    for (auto& [copy, marker] : shadow_.anchors) {
      const auto old = before.anchors.find(copy);
      if (old == before.anchors.end() || old->second == marker) continue;
      const bool is_same_set = old->second.place.alias_set == marker.place.alias_set;
      marker = {{is_same_set ? marker.place.alias_set : Place::anywhere}};
    }
  }

  Plan& plan_;
  Shadow& shadow_;
  Budget& budget_;
  bool maybe_ = false;
  std::vector<GlobalRead> global_reads_;  ///< For the current nest.
};

/// Transitions are memoised as in an automaton, so a loop's later iterations cost one look-up each.
void simulate(Plan& plan) {
  Budget& budget = plan.budget;
  Interner known;
  std::deque<Shadow> states;
  const auto number_of = [&](Shadow shadow) {
    llvm::SmallVector<std::uint64_t, 128> words;
    shadow.append_to(words);
    budget.spend(1000 + 30 * words.size());
    const auto [number, is_new] = known.add(words);
    if (is_new) states.push_back(std::move(shadow));
    return number;
  };
  llvm::DenseMap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> transitions;
  for (const std::vector<std::uint32_t>& sequence : plan.sequences) {
    std::uint32_t state = number_of({});
    for (const std::uint32_t episode : sequence) {
      budget.spend(5);
      const auto [entry, is_new] = transitions.try_emplace({state, episode}, 0);
      if (is_new) {
        Shadow next = states[state];
        Simulator(plan, next).apply(plan.episodes[episode]);
        entry->second = number_of(std::move(next));
      }
      state = entry->second;
    }
    Simulator(plan, states[state]).refuse_sent([](const auto&...) { return true; });
  }
}

/// A plan that omits nothing needs no proof.
void perform_all(Plan& plan) {
  for (auto& [site, action] : plan.scalars) action.routes = {};
  for (Variant& variant : plan.variants) {
    for (Action& action : variant.actions) {
      action.is_performed = action.shows_nans = true;
      action.routes = {};
    }
    make_stages(variant);
  }
}

}  // namespace

void verify_plan(Plan& plan) {
  constexpr std::uint64_t budget_for_stages = 100'000'000;
  try {
    for (;; plan.budget.spend(10'000)) {
      try {
        return simulate(plan);
      } catch (const Revised&) {  // NOLINT(bugprone-empty-catch): it starts again
      }
    }
  } catch (const GiveUp&) {
    plan.budget = Budget(budget_for_stages);
    perform_all(plan);
  }
}

}  // namespace ascjit::frontend::hot
