#include "frontend/hot/recorder.h"

#include <algorithm>
#include <type_traits>

namespace ascjit::frontend::hot {
namespace {

/// A batch that comes from more instructions is split.
constexpr std::size_t largest_batch = 32;

template <class T>
constexpr bool is_output = std::is_pointer_v<T> && !std::is_const_v<std::remove_pointer_t<T>> &&
                           !std::is_same_v<T, abi::Core*>;

template <class Result, class... Params>
constexpr std::uint32_t outputs_of(Result (*)(Params...)) {
  std::uint32_t bits = 0;
  int position = 0;
  ((bits |= std::uint32_t{is_output<Params>} << position++), ...);
  return bits;
}

/// By abi::Call: a bit for each argument through which it may write.
constexpr std::uint32_t output_arguments[] = {
#define ASCJIT_BARE_CALL(name, ...) outputs_of(static_cast<calls::name::Function*>(nullptr)),
#define _ARG(type, name)
#include <intrinsics/abi/calls.def>
};

/// The work that describe() may have done to relate the operands.
std::uint64_t pieces_compared(const Call& call) {
  const Operand& dst = call.shape.operands[0];
  std::uint64_t pieces = 0;
  for (const Operand& src : llvm::drop_begin(call.shape.operands)) {
    if (!dst.exists() || !src.exists()) continue;
    const auto distance = static_cast<std::int64_t>(call.address_of(src) - call.address_of(dst));
    if (may_meet(dst.layout, src.layout, distance))
      pieces += dst.layout.pieces() + src.layout.pieces();
  }
  return pieces;
}

}  // namespace

void Recorder::start_block() {
  sequence_.clear();
  cursors_.clear();
}

void Recorder::end_block() {
  const auto [number, is_new] = sequences_.add(flush());
  if (is_new) trace_.sequences.push_back({sequence_});
  ++trace_.sequences[number].blocks;
}

void Recorder::add(Event event) {
  if (is_muted) return;
  budget_.spend(8);
  const std::uint64_t flags = static_cast<unsigned>(event.kind) << 4 | unsigned{event.maybe} << 3 |
                              unsigned{event.is_certain} << 2 | unsigned{event.is_pinned} << 1 |
                              unsigned{event.place.offset.has_value()};
  const std::uint64_t words[] = {flags << 32 | event.place.alias_set,
                                 event.call != nullptr ? std::bit_cast<std::uint64_t>(event.call)
                                                       : std::bit_cast<std::uint64_t>(event.site),
                                 static_cast<std::uint64_t>(event.place.offset.value_or(0)),
                                 event.begin << 32 | event.end};
  const auto [number, is_new] = events_.add(words);
  if (is_new) {
    budget_.spend(100);
    trace_.events.push_back(event);
  }
  sequence_.push_back(number);
}

std::vector<std::uint32_t>& Recorder::flush() {
  if (batch_.empty()) return sequence_;
  // The order within a batch is lost. So overlapping accesses are pinned, and the events are
  // emitted in the most conservative order.
  using enum Event::Kind;
  for (Event& store : batch_) {
    for (Event& other : batch_) {
      if (store.kind == scalar_store && &other != &store && other.begin < store.end &&
          store.begin < other.end) {
        store.is_pinned = other.is_pinned = true;
      }
    }
  }
  for (const Event::Kind kind :
       {global_store, scalar_load, scalar_store, global_load, global_store}) {
    for (const Event& event : batch_) {
      if (event.kind == kind) add(event);
    }
  }
  batch_.clear();
  return sequence_;
}

Place Recorder::place_of(const Datum& pointer) {
  const std::uint32_t set = memory_.alias_set_of(pointer);
  if (set == Place::anywhere || !pointer.is_known || is_muted) return {set};
  if (set >= cursors_.size()) cursors_.resize(set + 1);
  const std::uint64_t last = std::exchange(cursors_[set], pointer.bits).value_or(pointer.bits);
  return {set, static_cast<std::int64_t>(pointer.bits - last)};
}

void Recorder::set_register(Register which, const Datum& value) {
  const Field& field = register_fields[which];
  memory_.store(memory_.core().plus(field.offset), field.bytes, value);
}

/// Models a call that may set a mask, or return to normal mode.
void Recorder::forget_mask() {
  set_register(mask_low, {});
  set_register(mask_high, {});
  const Field& mode = register_fields[counter_mode];
  set_register(counter_mode,
               meet(Datum::number(0), memory_.load(memory_.core().plus(mode.offset), mode.bytes)));
}

void Recorder::add_call(Site& site, llvm::ArrayRef<Datum> arguments) {
  const Parameters& parameters = site.parameters;
  const auto argument = [&](const llvm::Value* value) {
    return arguments[llvm::find(site.instruction->args(), value)->getOperandNo()];
  };
  // The first word has a bit for each input that is known.
  llvm::SmallVector<std::uint64_t, 32> words(1 + input::first_argument + arguments.size());
  const auto set = [&](std::size_t input, const Datum& value) {
    if (!value.is_number()) return;
    words[0] |= std::uint64_t{1} << input;
    words[1 + input] = value.bits;
  };
  const auto load = [&](std::size_t first, llvm::ArrayRef<Field> fields, const Datum& object) {
    for (const auto [i, field] : llvm::enumerate(fields)) {
      set(first + i, memory_.load(object.plus(field.offset), field.bytes));
    }
  };
  load(0, register_fields, memory_.core());
  if (parameters.mask != nullptr)
    load(input::first_of_mask, mask_fields, argument(parameters.mask));
  for (const unsigned i : parameters.numbers) set(input::first_argument + i, arguments[i]);

  budget_.spend(16);
  const auto [number, is_new] = site.known.add(words);
  if (is_new) {
    budget_.spend(1000);
    Inputs inputs(words.size() - 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if ((words[0] >> i & 1) != 0) inputs[i] = words[1 + i];
    }
    Shape shape = describe(*site.instruction, inputs, architecture_);
    site.calls.push_back(
        &trace_.calls.emplace_back(site.instruction, std::move(inputs), std::move(shape)));
    budget_.spend(8 * pieces_compared(*site.calls.back()));
  }
  const Call& call = *site.calls[number];
  flush();
  Event event{.kind = Event::Kind::call,
              .maybe = memory_.is_uncertain,
              .site = site.instruction,
              .call = &call};
  if (call.shape.is_copy()) {
    const Datum pointer = argument(parameters.global);
    event.place = place_of(pointer);
    event.is_certain =
        memory_.is_inside(argument(parameters.buffer), pointer, call.shape.window.global_span(),
                          call.shape.kind == Shape::Kind::copy_out);
  }
  add(event);
  if (call.shape.kind == Shape::Kind::opaque) add_other_call(*site.instruction, arguments);
  for (const auto [which, value] : llvm::enumerate(call.shape.registers)) {
    if (value) set_register(static_cast<Register>(which), Datum::number(*value));
  }
}

void Recorder::add_effects(abi::Effects effects) {
  using namespace abi::effect;  // NOLINT(google-build-using-namespace)
  const auto add_if = [&](abi::Effects some, Event::Kind kind) {
    if ((effects & some) == 0) return;
    flush();
    add({.kind = kind, .maybe = memory_.is_uncertain});
  };
  add_if(local, Event::Kind::opaque);
  add_if(reads_global, Event::Kind::global_load);
  // Other blocks may read and write during a wait.
  add_if(writes_global | waits, Event::Kind::global_store);
}

void Recorder::add_other_call(llvm::CallBase& call, llvm::ArrayRef<Datum> arguments) {
  const abi::CallInfo* info = abi_call(call);
  if (info == nullptr) {
    if (call.doesNotAccessMemory()) return;
    add_effects(UINT16_MAX);
    memory_.forget({});
    for (const Datum& argument : arguments) {
      if (memory_.kind_of(argument) == Memory::Kind::stack) memory_.forget(argument);
    }
    const std::size_t first = offsetof(abi::Core, mask);
    memory_.fill(memory_.core().plus(first), {}, Datum::number(offsetof(abi::Core, tags) - first));
    return;
  }
  // Other blocks may be waiting for a flag, which must not overtake the data that it announces.
  if (info->id == abi::Call::poll && memory_.is_uncertain) throw GiveUp();
  add_effects(info->effects);
  for (const auto [i, argument] : llvm::enumerate(arguments)) {
    const bool is_written = (output_arguments[static_cast<int>(info->id)] >> i & 1) != 0;
    if (is_written && !info->has_any(abi::effect::writes_global)) memory_.forget(argument);
  }
  const auto given = [&](const auto& argument) { return arguments[argument.use().getOperandNo()]; };
  if (const auto atomic = as<calls::set_atomic>(call)) {
    set_register(atomic_mode, given(atomic->mode));
  } else if (const auto mode = as<calls::set_counter_mode>(call)) {
    set_register(counter_mode, given(mode->on));
  } else if (info->has_any(abi::effect::uses_mask)) {
    forget_mask();
  } else if (info->unit == abi::Unit::vector) {
    // It may reset the mask, as a call with a count does.
    const bool was_uncertain = std::exchange(memory_.is_uncertain, true);
    set_register(mask_low, Datum::number(UINT64_MAX));
    set_register(mask_high, Datum::number(UINT64_MAX));
    set_register(counter_mode, Datum::number(0));
    memory_.is_uncertain = was_uncertain;
  }
}

void Recorder::add_anchor(llvm::Instruction& copy, const Datum& pointer) {
  flush();
  add({.kind = Event::Kind::anchor,
       .maybe = memory_.is_uncertain,
       .site = &copy,
       .place = place_of(pointer)});
}

void Recorder::add_access(llvm::Instruction& site, bool is_on_chip, const Datum& pointer,
                          const Datum& bytes, bool writes) {
  using enum Event::Kind;
  if (is_muted) return;
  const Memory::Kind kind = is_on_chip ? Memory::Kind::unified_buffer : memory_.kind_of(pointer);
  const bool is_unknown = kind == Memory::Kind::unknown;
  // It may release some memory to another thread, or acquire it from one.
  if (!is_on_chip && site.isAtomic()) add_effects(abi::effect::waits);
  if (is_unknown || (kind == Memory::Kind::global && !memory_.is_steering(pointer))) {
    const Event event{.kind = writes ? global_store : global_load,
                      .place = {memory_.alias_set_of(pointer)}};
    const auto is_same = [&](const Event& old) {
      return old.kind == event.kind && old.place == event.place;
    };
    if (llvm::none_of(batch_, is_same)) batch_.push_back(event);
  }
  if (kind != Memory::Kind::unified_buffer && !(is_unknown && has_escaped_pointer)) return;

  const std::uint64_t capacity = architecture_.capacity(abi::Memory::ub);
  const bool is_known = !is_unknown && pointer.is_known && bytes.is_number() &&
                        (!is_on_chip || pointer.object == 0) && pointer.bits < capacity &&
                        bytes.bits <= capacity - pointer.bits;
  const Event event{
      .kind = writes ? scalar_store : scalar_load,
      .is_certain = is_known && !memory_.is_uncertain,
      .is_pinned = !is_known || !is_on_chip || !llvm::isa<llvm::LoadInst, llvm::StoreInst>(site),
      .site = &site,
      .begin = is_known ? pointer.bits : 0,
      .end = is_known ? pointer.bits + bytes.bits : capacity};
  for (Event& old : batch_) {
    if (old.site != &site || old.kind != event.kind) continue;
    old.is_certain &= event.is_certain && event.begin <= old.end && old.begin <= event.end;
    old.is_pinned |= event.is_pinned;
    old.begin = std::min(old.begin, event.begin);
    old.end = std::max(old.end, event.end);
    return;
  }
  if (batch_.size() >= largest_batch) flush();
  batch_.push_back(event);
}

}  // namespace ascjit::frontend::hot
