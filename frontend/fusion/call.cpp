#include "frontend/fusion/call.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace ascjit::frontend::fusion {
namespace {

using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
using Kind = Call::Kind;

/// Wrapping is ignored: an amount that large fails its own bounds check before it matters.
Length peel(const llvm::Value* value) {
  Length length{value, 1};
  for (;;) {
    const llvm::Value* inner = nullptr;
    std::uint64_t number = 0;
    if (match(length.root, m_ConstantInt(number))) {
      return {nullptr, length.scale * static_cast<double>(number), length.may_be_less,
              length.may_be_more};
    }
    if (match(length.root, m_Shl(m_Value(inner), m_ConstantInt(number))) && number < 32) {
      length.scale *= static_cast<double>(std::uint64_t{1} << number);
    } else if (match(length.root, m_Mul(m_Value(inner), m_ConstantInt(number)))) {
      length.scale *= static_cast<double>(number);
    } else if (match(length.root, m_And(m_Value(inner), m_ConstantInt(number))) ||
               (match(length.root, m_UMin(m_Value(inner), m_ConstantInt(number))) &&
                number >= INT32_MAX / 16)) {
      length.may_be_less = true;
    } else if (length.may_be_less &&
               match(length.root, m_Add(m_Value(inner), m_ConstantInt(number))) && number < 256) {
      length.may_be_more = true;
    } else if (!match(length.root,
                      m_CombineOr(m_ZExtOrSExt(m_Value(inner)), m_Trunc(m_Value(inner)))) ||
               inner->getType()->getIntegerBitWidth() < 32 ||
               length.root->getType()->getIntegerBitWidth() < 32) {
      return length;
    }
    length.root = inner;
  }
}

const char* repeats_obstacle(const Call& call, const Facts& facts) {
  constexpr unsigned strides_at = 10;
  const std::uint32_t lanes = abi::lanes_of(call.formula);
  for (int i = 0; i < abi::operand_count; ++i) {
    if (call.operands[i].bits == 0) continue;
    const auto dense = static_cast<std::uint64_t>(abi::dense_strides(call.formula, i));
    if (constant_of(call.argument(strides_at + i)) != dense)
      return "its strides are not contiguous";
  }
  const auto is = [&](unsigned offset, auto value) {
    return constant_of(call.argument(Call::mask_form_at + offset)) ==
           static_cast<std::uint64_t>(value);
  };
  if (is(0, abi::MaskForm::all)) return nullptr;
  if (facts.counter_mode) return "it may run in counter mode";
  const bool full = is(0, abi::MaskForm::first) ? is(1, lanes)
                                                : is(0, abi::MaskForm::bits) && is(1, UINT64_MAX) &&
                                                      (lanes <= 64 || is(2, UINT64_MAX));
  return full ? nullptr : "its mask is not known to be full";
}

void decode_vector(Call& call, const Facts& facts) {
  constexpr unsigned amount_at = 4;
  constexpr unsigned addresses_at = 6;
  call.amount = call.argument(amount_at);
  const std::optional<std::uint64_t> formula = constant_of(call.argument(formula_at));
  call.formula = static_cast<abi::Formula>(formula.value_or(0));
  const bool known = formula && abi::is_supported(call.formula);
  const int operands = call.kind == Kind::reduce ? 2 : abi::operand_count;
  for (int i = call.kind == Kind::reduce ? 1 : 0; i < operands; ++i) {
    const std::uint32_t bits = known ? abi::bits_of(abi::operand_type(call.formula, i)) : 8;
    if (bits != 0) call.operands[i] = {call.argument(addresses_at + i), bits};
  }
  if (!known) {
    call.obstacle = "its mode is not a constant";
  } else if (call.kind == Kind::repeats) {
    call.obstacle = repeats_obstacle(call, facts);
  }
}

/// LLVM looks only one step behind a phi, and merged calls get their arguments through those.
llvm::KnownBits known_bits(const llvm::Value* value, const llvm::DataLayout& layout) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
  if (phi == nullptr) return llvm::computeKnownBits(value, layout);
  llvm::KnownBits known = llvm::computeKnownBits(phi->getIncomingValue(0), layout);
  for (const llvm::Value* choice : phi->incoming_values()) {
    known = known.intersectWith(llvm::computeKnownBits(choice, layout));
  }
  return known;
}

void decode_copy(Call& call) {
  constexpr unsigned address_at = 3;
  constexpr unsigned bytes_at = 6;
  constexpr unsigned bursts_at = 7;
  call.amount = call.argument(bytes_at);
  call.local() = {call.argument(address_at), 32};
  if (constant_of(call.argument(bursts_at)) != 1) call.obstacle = "it may have several bursts";
  if (call.kind == Kind::copy_out) return;

  const llvm::KnownBits known =
      known_bits(call.argument(Call::padding_at), call.instruction->getDataLayout());
  if (abi::left_of(static_cast<abi::Padding>(known.getMaxValue().getZExtValue())) != 0) {
    call.obstacle = "it may pad on the left";
  }
  const std::uint32_t size = abi::element_of(static_cast<abi::Padding>(known.One.getZExtValue()));
  if (std::has_single_bit(size) && size <= 8) call.local().bits = 8 * size;
}

}  // namespace

std::uint32_t Call::unit_bits(const Operand& operand) const {
  if (is_copy()) return 8;
  return kind == Kind::repeats ? abi::lanes_of(formula) * operand.bits : operand.bits;
}

Length Call::length(const Operand& operand) const {
  Length bits = peel(amount);
  bits.scale *= unit_bits(operand);
  return bits;
}

Length Call::elements() const {
  const Operand& any = operands[operands[0].bits != 0 ? 0 : 1];
  Length count = length(any);
  count.scale /= any.bits;
  return count;
}

llvm::Value* Call::bytes(llvm::IRBuilderBase& builder, const Operand& operand,
                         llvm::Value* units) const {
  const std::uint32_t bits = unit_bits(operand);
  llvm::Value* wide = builder.CreateZExt(units, builder.getInt64Ty());
  if (bits >= 8) return builder.CreateMul(wide, builder.getInt64(bits / 8));
  return builder.CreateLShr(
      builder.CreateAdd(builder.CreateMul(wide, builder.getInt64(bits)), builder.getInt64(7)), 3);
}

bool is_harmless_import(llvm::StringRef name) {
  return name == "core" || name == "find_buffer" || name == "freed" || name == "refuse" ||
         name == "stray_access";
}

Facts::Facts(llvm::Module& module)
    : counter_mode(!calls_of(module, "set_counter_mode").empty()),
      atomic_mode(!calls_of(module, "set_atomic").empty()),
      reads_mask(false),
      reads_sum(!calls_of(module, "accumulator").empty()),
      escaped_pointer(false) {
  const auto is_cast = [](const llvm::Value* value) {
    return llvm::isa<llvm::AddrSpaceCastOperator>(value->stripInBoundsConstantOffsets()) ||
           llvm::isa<llvm::AddrSpaceCastOperator>(value) ||
           (llvm::isa<llvm::ConstantExpr>(value) && value->getType()->isPointerTy() &&
            llvm::getUnderlyingObject(value)->getType() != value->getType());
  };
  for (llvm::Function& function : module) {
    llvm::StringRef name = function.getName();
    if (name.consume_front(import_prefix) && !function.use_empty()) {
      reads_mask |= !is_harmless_import(name) && name != "map" && name != "reduce" &&
                    !name.starts_with("copy_");
    }
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      escaped_pointer |= llvm::any_of(instruction.operands(), is_cast);
    }
  }
}

std::optional<Call> decode(llvm::Instruction& instruction, const Facts& facts) {
  constexpr std::pair<llvm::StringRef, Kind> kinds[] = {{"map", Kind::map},
                                                        {"map_repeats", Kind::repeats},
                                                        {"reduce", Kind::reduce},
                                                        {"copy_in", Kind::copy_in},
                                                        {"copy_out", Kind::copy_out}};
  const llvm::StringRef name = import_name(instruction);
  for (const auto& [known, kind] : kinds) {
    if (name != known) continue;
    Call call{llvm::cast<llvm::CallInst>(&instruction), kind};
    if (call.is_copy()) {
      decode_copy(call);
    } else {
      decode_vector(call, facts);
    }
    return call;
  }
  return std::nullopt;
}

bool covers(const Call& writer, const Call::Operand& write, const Call& reader,
            const Call::Operand& read) {
  if (writer.amount == reader.amount) return writer.unit_bits(write) >= reader.unit_bits(read);
  const Length written = writer.length(write);
  const Length wanted = reader.length(read);
  return written.root == wanted.root && written.scale >= wanted.scale && !written.may_be_less &&
         !wanted.may_be_more;
}

std::pair<const llvm::Value*, std::int64_t> split_address(const llvm::Value* address) {
  const llvm::Value* base = nullptr;
  const llvm::APInt* offset = nullptr;
  if (match(address, m_APInt(offset))) return {nullptr, offset->getSExtValue()};
  if (match(address, m_ZExt(m_Value(base)))) return split_address(base);
  if (!match(address, m_AddLike(m_Value(base), m_APInt(offset)))) return {address, 0};
  const auto [root, more] = split_address(base);
  return {root, more + offset->getSExtValue()};
}

}  // namespace ascjit::frontend::fusion
