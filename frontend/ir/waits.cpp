// Prepares kernels whose blocks wait for each other.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "frontend/ir/imports.h"
#include "frontend/ir/polls.h"
#include "frontend/ir/slice.h"
#include "frontend/ir/steps.h"

namespace ascjit::frontend {
namespace {

/// These loops may be ordinary work, so they yield only once in this many iterations. Powers of
/// two.
constexpr std::uint64_t busy_passes = 128;
constexpr std::uint64_t search_passes = 4096;

/// A polling loop, in a form that survives changes to the control flow.
struct Poll {
  Polling::Kind kind;
  llvm::BasicBlock* header;
  llvm::SmallPtrSet<llvm::BasicBlock*, 2> latches;
  llvm::SmallVector<llvm::BasicBlock*> exits;
  llvm::DebugLoc place;
};

llvm::SmallVector<Poll, 0> find_polls(llvm::Function& function) {
  llvm::SmallVector<Poll, 0> polls;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const Polling polling = polling_of(*loop, dominators);
    if (polling.kind == Polling::Kind::none) continue;
    if (polling.kind != Polling::Kind::search) {
      for (llvm::Instruction* read : polling.reads) mark_as_poll(*read);
    }
    Poll& poll =
        polls.emplace_back(Poll{polling.kind, loop->getHeader(), {}, {}, loop->getStartLoc()});
    for (llvm::BasicBlock* before : llvm::predecessors(poll.header)) {
      if (loop->contains(before)) poll.latches.insert(before);
    }
    loop->getUniqueExitBlocks(poll.exits);
  }
  return polls;
}

/// Counts the loop's finished iterations.
llvm::PHINode* add_counter(const Poll& poll) {
  llvm::IRBuilder<> builder(poll.header, poll.header->begin());
  llvm::PHINode* passes = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.SetInsertPoint(poll.header->getFirstInsertionPt());
  llvm::Value* next = builder.CreateAdd(passes, builder.getInt64(1));
  for (llvm::BasicBlock* before : llvm::predecessors(poll.header)) {
    passes->addIncoming(poll.latches.contains(before) ? next : builder.getInt64(0), before);
  }
  return passes;
}

llvm::Value* ends_budget(llvm::IRBuilderBase& builder, llvm::Value* passes, std::uint64_t budget) {
  return builder.CreateICmpEQ(builder.CreateAnd(passes, budget - 1), builder.getInt64(budget - 1));
}

/// The call also keeps the loop's loads inside it, since it may write any memory.
void add_pause(const Poll& poll, llvm::PHINode* passes) {
  llvm::IRBuilder<> builder(poll.header, poll.header->getFirstInsertionPt());
  llvm::Value* due = builder.CreateIsNotNull(passes);
  // The first iterations follow other work, which counts as progress.
  llvm::Value* idle = builder.CreateICmpUGT(passes, builder.getInt64(2));
  if (poll.kind != Polling::Kind::idle) {
    due = ends_budget(builder, passes,
                      poll.kind == Polling::Kind::busy ? busy_passes : search_passes);
    idle = builder.getFalse();
  }
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(due, builder.GetInsertPoint(), false));
  builder.SetCurrentDebugLocation(poll.place);
  emit<calls::poll>(builder, idle);
}

void make_polls_pause(llvm::ArrayRef<Poll> polls) {
  // Blocks are split last, since that changes which ones are latches.
  llvm::SmallVector<llvm::PHINode*> counters;
  for (const Poll& poll : polls) {
    counters.push_back(add_counter(poll));
    if (poll.kind == Polling::Kind::search) continue;
    // Data that the other block wrote before its flag must be read after the flag.
    for (llvm::BasicBlock* exit : poll.exits) {
      if (llvm::isa<llvm::UnreachableInst>(exit->getTerminator())) continue;
      llvm::IRBuilder<>(exit, exit->getFirstInsertionPt())
          .CreateFence(llvm::AtomicOrdering::Acquire);
    }
  }
  for (const auto [poll, passes] : llvm::zip(polls, counters)) add_pause(poll, passes);
}

/// A goto into a loop makes it irreducible and hides it from the analysis. So each such cycle that
/// reads global memory is assumed to poll. Returns whether there is one.
bool make_irregular_loops_pause(llvm::Function& function) {
  llvm::CycleInfo cycles;
  cycles.compute(function);
  llvm::SmallVector<llvm::BasicBlock*> headers;
  for (const llvm::Cycle* outermost : cycles.toplevel_cycles()) {
    for (const llvm::Cycle* cycle : llvm::depth_first(outermost)) {
      const auto reads = [](const llvm::BasicBlock* block) {
        return llvm::any_of(*block, reads_global);
      };
      if (!cycle->isReducible() && llvm::any_of(cycle->blocks(), reads))
        headers.push_back(cycle->getHeader());
    }
  }
  if (headers.empty()) return false;
  llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  llvm::Value* counter = builder.CreateAlloca(builder.getInt64Ty());
  builder.CreateStore(builder.getInt64(0), counter);
  for (llvm::BasicBlock* header : headers) {
    builder.SetInsertPoint(header->getFirstInsertionPt());
    llvm::Value* passes = builder.CreateLoad(builder.getInt64Ty(), counter);
    builder.CreateStore(builder.CreateAdd(passes, builder.getInt64(1)), counter);
    llvm::Value* due = ends_budget(builder, passes, busy_passes);
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(due, builder.GetInsertPoint(), false));
    emit<calls::poll>(builder, builder.getFalse());
  }
  return true;
}

bool writes_global(const llvm::Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return may_be_global(store->getPointerOperand());
  }
  if (const auto* copy = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    return may_be_global(copy->getRawDest());
  }
  return has_effect(instruction, abi::effect::writes_global) ||
         llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction);
}

/// Any access to global memory may be to a flag. So no write may overtake an earlier access, by
/// fusion or in the CPU, and no read an earlier read. On x86 these fences are no instructions.
void order_accesses(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (instruction.isTerminator()) continue;
    // After the access, so that a copy out still fuses with the calls that compute its data.
    llvm::IRBuilder<> builder(instruction.getNextNode());
    if (writes_global(instruction)) builder.CreateFence(llvm::AtomicOrdering::Release);
    if (reads_global(instruction)) builder.CreateFence(llvm::AtomicOrdering::Acquire);
  }
}

bool runs_other_code(const llvm::Instruction& instruction) {
  return calls_kernel_code(instruction) || is_call(instruction, abi::Call::run_threads);
}

bool waits(const llvm::Instruction& instruction) {
  return has_effect(instruction, abi::effect::waits);
}

}  // namespace

std::vector<std::uint32_t> prepare_waits(llvm::Module& module, const Entries& entries) {
  // Functions that were not inlined are few, so they are treated as one that any caller may reach.
  llvm::SmallPtrSet<const llvm::Function*, 4> polling;
  bool shared_polls = false;
  bool shared_waits = false;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::SmallVector<Poll, 0> polls = find_polls(function);
    make_polls_pause(polls);
    const bool needs_order =
        make_irregular_loops_pause(function) ||
        llvm::any_of(polls, [](const Poll& poll) { return poll.kind != Polling::Kind::search; });
    if (needs_order) polling.insert(&function);
    if (llvm::is_contained(entries, &function)) continue;
    shared_polls |= needs_order;
    shared_waits |= llvm::any_of(llvm::instructions(function), waits);
  }

  std::vector<std::uint32_t> waiting;
  for (const auto [index, entry] : llvm::enumerate(entries)) {
    const bool shares = llvm::any_of(llvm::instructions(*entry), runs_other_code);
    if (polling.contains(entry) || (shares && shared_polls)) order_accesses(*entry);
    if (llvm::any_of(llvm::instructions(*entry), waits) || (shares && shared_waits)) {
      waiting.push_back(index);
    }
  }
  for (llvm::Function& function : module) {
    if (!polling.empty() && !llvm::is_contained(entries, &function)) order_accesses(function);
  }
  return waiting;
}

}  // namespace ascjit::frontend
