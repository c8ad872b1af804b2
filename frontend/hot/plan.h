#pragma once

// The plan for each call. A run is a sequence of calls in one basic block. It has a variant for
// each combination of shapes that occurs, and a variant is a sequence of loop nests.

#include <llvm/IR/Dominators.h>

#include <map>

#include "frontend/hot/trace.h"

namespace ascjit::frontend::hot {

/// Redirects an operand of an op or a copy from the unified buffer to global memory. A routed read
/// uses the source of an earlier copy in, and a routed write replaces a later copy out.
struct Route {
  static constexpr std::size_t most_bases = 4;

  llvm::Instruction* copy = nullptr;  ///< For a write.
  /// The local addresses that the copy may have, in ascending order.
  llvm::SmallVector<std::uint64_t, most_bases> bases{};
  Window window{};
  std::optional<Layout> layout{};  ///< In global memory.
  bool is_checked = false;         ///< The same as for its copy out.
  bool streams = false;

  std::uint64_t base_for(std::uint64_t address) const {
    const auto* above = std::ranges::upper_bound(bases, address);
    return above == bases.begin() ? *above : above[-1];
  }
};

struct Variant;

/// A call in a variant, or a part of one; or a scalar access.
struct Action {
  Variant* variant = nullptr;  ///< Null for a scalar access.
  unsigned member = 0;         ///< The call's position in its run.
  Shape shape{};
  /// The instruction at which its code will be.
  llvm::Instruction* position = nullptr;

  /// Whether an op stores to the unified buffer, or a copy moves its data to or from there. It
  /// starts as false, and is set if omitting the work would change a result.
  bool is_performed = false;
  /// Whether the payload of a NaN that an op stores there may matter. It starts as false too.
  bool shows_nans = false;
  /// Whether a copy may exceed its global buffer. In that case the runtime performs it.
  bool is_checked = false;
  bool streams = false;  ///< Whether a copy out may be told to bypass the cache.
  /// For a copy in: the usual distance in bytes from one tile to the next; 0 if unknown.
  std::int64_t stride = 0;
  std::int64_t lookahead = 0;  ///< Bytes from its tile to what a Stage prefetches, if any does.
  // By operand.
  std::array<const Action*, abi::operand_count> producers{};  ///< Forwards its registers.
  std::array<std::optional<Route>, abi::operand_count> routes{};
  std::array<bool, abi::operand_count> is_unroutable{};

  /// Whether an op may write to the unified buffer.
  bool stores() const { return is_performed || (routes[0] && routes[0]->is_checked); }
};

/// The members run in this order. A call that the runtime performs is a stage by itself.
struct Stage {
  llvm::SmallVector<Action*> copies_in{};
  llvm::SmallVector<Action*>
      nest{};  ///< They have the same number of lanes, and share their loops.
  llvm::SmallVector<Action*> copies_out{};
  Action* literal = nullptr;
  llvm::SmallVector<const Action*> prefetches{};  ///< Copies in, of any stage.
};

/// One combination of inputs with which a run's calls are made.
struct Instance {
  llvm::SmallVector<const Call*> calls;
  Variant* variant = nullptr;  ///< Null if the calls stay as they are.
  std::uint64_t count = 0;
};

struct Variant {
  explicit Variant(Budget& shared) : budget(shared) {}

  /// Tests that an input of a call has this value.
  struct Test {
    unsigned member;
    unsigned input;
    std::uint64_t value;
  };

  Budget& budget;  ///< Its plan's budget.
  std::vector<Instance*> instances;
  /// Together they distinguish it from the run's later variants, and from instances with no
  /// variant.
  std::vector<Test> tests;
  std::deque<Action> actions;
  std::vector<Stage> stages;
  /// For relate_always().
  llvm::DenseMap<std::pair<const Operand*, const Operand*>, unsigned> relations;
};

struct Run {
  std::vector<llvm::CallInst*> members;
  std::deque<Instance> instances;
  std::vector<Variant*> variants;
};

/// An instance of a run, or any other event.
struct Episode {
  const Instance* instance = nullptr;
  const Event* event = nullptr;
  bool maybe = false;
  /// For each call, or for the event. Offsets are relative to the last offset in an earlier
  /// episode.
  llvm::SmallVector<Place> places{};
};

struct Plan {
  /// Starts with every store and copy omitted. The entry may have been constant-folded since the
  /// trace. Throws GiveUp.
  Plan(llvm::Function& entry, const Trace& trace, const LaunchShape& launch);

  Budget budget{600'000'000};  ///< For building and verifying it. Roughly in nanoseconds.
  llvm::DominatorTree dominators;
  std::deque<Run> runs;
  std::deque<Variant> variants;
  std::map<const llvm::Instruction*, Action> scalars;
  std::vector<Episode> episodes;
  std::vector<std::vector<std::uint32_t>> sequences;  ///< Of episodes, for each kind of block.
};

/// Gives a variant its actions, from the shapes of its first instance.
void make_actions(Variant& variant, const Run& run);
/// Regroups the actions into stages, as their current stores and routes allow.
void make_stages(Variant& variant);

/// The lane counts at which an operand's address stops growing evenly, in ascending order. Nothing
/// unless the actions can share loops.
std::optional<llvm::SmallVector<std::uint64_t>> levels_of(llvm::ArrayRef<Action*> nest);

/// The bursts of a copy out that reads through its route, whose `local_pitch` is in the source.
/// Nothing if a burst is not contiguous there: more and shorter bursts can be far slower.
std::optional<Window> routed_bursts(const Action& copy);

/// Simulates the launch, and restores each store and copy whose absence would change a result. Also
/// finds the routes. Throws GiveUp.
void verify_plan(Plan& plan);

/// For a plan whose stages are final.
void add_prefetches(Plan& plan);

}  // namespace ascjit::frontend::hot
