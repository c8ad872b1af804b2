#include "frontend/hot/hot.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/fusion/flow.h"
#include "frontend/fusion/fusion.h"
#include "frontend/hot/arithmetic.h"
#include "frontend/hot/core_state.h"
#include "frontend/hot/emit.h"

namespace ascjit::frontend {
namespace {

/// Keeps the scalar accesses to on-chip memory, which the trace may refer to.
void remove_dead_code(llvm::Function& entry) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (llvm::BasicBlock& block : llvm::reverse(entry)) {
      for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::reverse(block))) {
        const auto* load = llvm::dyn_cast<llvm::LoadInst>(&each);
        if ((load != nullptr && load->getPointerAddressSpace() != 0) ||
            !llvm::isInstructionTriviallyDead(&each)) {
          continue;
        }
        each.eraseFromParent();
        changed = true;
      }
    }
  }
}

/// Removes the branches that are never taken, which makes the runs longer. LLVM's passes would also
/// merge and move the instructions that the trace refers to.
void fold_constants(llvm::Function& entry, const hot::Trace& trace) {
  for (const auto& [instruction, bits] : trace.constants) {
    if (llvm::Constant* value = hot::make_constant(instruction->getType(), bits)) {
      instruction->replaceAllUsesWith(value);
    }
  }
  for (llvm::BasicBlock& block : entry) {
    if (trace.reached.contains(&block)) {
      llvm::ConstantFoldTerminator(&block);
    } else {
      llvm::changeToUnreachable(&*block.getFirstNonPHIIt());
    }
  }
  llvm::EliminateUnreachableBlocks(entry);
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(entry))
    llvm::MergeBlockIntoPredecessor(&block);
  remove_dead_code(entry);
}

bool stores_vector(const llvm::BasicBlock* block) {
  return llvm::any_of(*block, [](const llvm::Instruction& each) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&each);
    return store != nullptr && store->getValueOperand()->getType()->isVectorTy();
  });
}

/// LLVM would unroll a loop over a few tiles. A CPU's prefetcher follows each load instruction, so
/// copies of a vector loop that take turns on one stream can run at half the speed.
void keep_outer_loops_rolled(llvm::Function& entry) {
  const llvm::DominatorTree dominators(entry);
  const llvm::LoopInfo loops(dominators);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const bool has_nest = llvm::any_of(loop->getSubLoops(), [](const llvm::Loop* inner) {
      return llvm::any_of(inner->blocks(), stores_vector);
    });
    if (has_nest) loop->setLoopAlreadyUnrolled();
  }
}

}  // namespace

void specialize(llvm::Function& entry, const Request& request, Passes& passes, Program& program) {
  llvm::Module& module = *entry.getParent();
  bind_steering_inputs(entry, program.kernels[0], *request.launch);
  entry.addFnAttr("prefer-vector-width", "512");
  passes.simplify(entry);
  fusion::merge_branches(entry, fusion::Facts(module, request.chip()));
  hot::sink_stores(entry);
  hot::add_anchors(entry);

  hot::Trace trace;
  std::optional<hot::Plan> plan;
  try {
    // The trace does not cover other functions, where a loop may wait for a flag.
    for (const llvm::CallInst* poll : calls_of(module, abi::Call::poll)) {
      if (poll->getFunction() != &entry) throw hot::GiveUp();
    }
    trace = hot::record(entry, request, program.kernels[0], program.types[0]);
    fold_constants(entry, trace);
    hot::verify_plan(plan.emplace(entry, trace, *request.launch));
    if (request.launch->is_large()) hot::add_prefetches(*plan);
    for (const hot::Run& run : plan->runs) {
      for (llvm::CallInst* member : run.members) {
        if (!run.variants.empty()) hide_from_fusion(*member);
      }
    }
  } catch (const hot::GiveUp&) {
    plan.reset();
  }
  fuse(module, {&entry}, request, program.sites);
  if (!plan) return;

  fusion::Library library(module, request.isa);
  hot::emit(entry, *plan, library);
  for (llvm::BasicBlock& block : entry) llvm::ConstantFoldTerminator(&block);
  llvm::EliminateUnreachableBlocks(entry);
  std::move(library).inline_calls();
  remove_dead_code(entry);
  hot::drop_unread_state(entry);
  remove_dead_code(entry);
  keep_outer_loops_rolled(entry);
  // A crash would name the wrong block.
  const bool may_crash = llvm::any_of(trace.events, [](const hot::Event& event) {
    return event.kind == hot::Event::Kind::global_store &&
           event.place.alias_set == hot::Place::anywhere;
  });
  program.shares_blocks = program.types[0] == abi::KernelType::vector && !may_crash &&
                          hot::share_blocks(entry, request.launch->blocks);
}

}  // namespace ascjit::frontend
