#include "frontend/fusion/fixed.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>

namespace ascjit::frontend::fusion {
namespace {

constexpr int deepest = 10;

}  // namespace

bool FixedValues::contains(const llvm::Value* value, int depth) const {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr || (loops_.getLoopFor(instruction->getParent()) == nullptr &&
                                 dominators_.dominates(instruction, place_))) {
    return true;
  }
  return depth < deepest && !instruction->mayReadOrWriteMemory() &&
         !llvm::isa<llvm::PHINode>(instruction) &&
         llvm::isSafeToSpeculativelyExecute(instruction) &&
         llvm::all_of(
             instruction->operands(),
             [&](const llvm::Value* operand) { return contains(operand, depth + 1); });
}

llvm::Value* FixedValues::recompute(llvm::Value* value) {
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr || dominators_.dominates(instruction, place_)) return value;
  llvm::Instruction* copy = instruction->clone();
  copy->dropPoisonGeneratingAnnotations();
  copy->dropUBImplyingAttrsAndMetadata();
  for (llvm::Use& operand : copy->operands()) operand.set(recompute(operand));
  return builder_.Insert(copy);
}

llvm::Value* FixedValues::get(llvm::Value* value) {
  return builder_.CreateZExt(recompute(value), builder_.getInt64Ty());
}

llvm::Value* FixedValues::upper_bound(llvm::Value* value, int depth) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  if (contains(value)) return get(value);
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (depth == deepest || !value->getType()->isIntegerTy()) return nullptr;
  const auto bound = [&](llvm::Value* operand) { return upper_bound(operand, depth + 1); };

  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  std::uint64_t number = 0;
  // A negative length faults, so a signed minimum is as good as an unsigned one.
  if (match(value, m_CombineOr(m_UMin(m_Value(a), m_Value(b)), m_SMin(m_Value(a), m_Value(b))))) {
    llvm::Value* x = bound(a);
    // A cap that only keeps a product from wrapping says nothing useful.
    llvm::Value* y =
        match(b, m_ConstantInt(number)) && number >= INT32_MAX / 16 ? nullptr : bound(b);
    if (x == nullptr || y == nullptr) return x != nullptr ? x : y;
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, x, y);
  }
  if (match(value, m_CombineOr(m_ZExtOrSExt(m_Value(a)), m_Trunc(m_Value(a))))) return bound(a);

  // These grow with their first operand, and wrapping only makes the real value less.
  if (match(value, m_BinOp(m_Value(a), m_ConstantInt(number)))) {
    const unsigned opcode = instruction->getOpcode();
    using Op = llvm::Instruction;
    const bool grows = llvm::is_contained({Op::Add, Op::Mul, Op::LShr, Op::UDiv}, opcode)
                           ? number <= UINT16_MAX
                           : opcode == Op::Shl && number <= 16;
    llvm::Value* x = grows || opcode == Op::And ? bound(a) : nullptr;
    if (x == nullptr) return nullptr;
    if (grows)
      return builder_.CreateBinOp(static_cast<Op::BinaryOps>(opcode), x, builder_.getInt64(number));
    // Keep the rounding down, but not the cutting off of high bits.
    return number == 0 ? x : builder_.CreateAnd(x, UINT64_MAX << std::countr_zero(number));
  }

  if (!llvm::isa<llvm::SelectInst, llvm::PHINode>(value) ||
      (llvm::isa<llvm::PHINode>(value) && loops_.isLoopHeader(instruction->getParent()))) {
    return nullptr;
  }
  llvm::Value* most = builder_.getInt64(0);
  for (llvm::Value* choice :
       llvm::drop_begin(instruction->operands(), llvm::isa<llvm::SelectInst>(value) ? 1 : 0)) {
    llvm::Value* x = bound(choice);
    if (x == nullptr) return nullptr;
    most = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, most, x);
  }
  return most;
}

}  // namespace ascjit::frontend::fusion
