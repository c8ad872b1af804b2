#include "engine/check/checker.h"

#include <algorithm>
#include <cstring>

#include "intrinsics/per_thread.h"

namespace ascjit::check {
namespace {

using abi::Memory;
using runtime::Access;

/// Allocating shadow memory takes longer than a short launch, so a thread reuses its checkers.
auto& spare_checkers() { return per_thread<std::vector<std::unique_ptr<BlockChecker>>>(); }

/// For a call whose pipe depends on where its data comes from and goes to.
Pipe infer_pipe(const Operation& operation) {
  if (operation.flow == Flow::library) {
    return operation.product.shape.k != 0 ? Pipe::cube : Pipe::mte3;
  }
  const Operand* to = operation.result();
  const Operand* from = operation.source();
  if (to == nullptr) return Pipe::vector;
  if (from != nullptr && from->is_global()) return Pipe::mte2;
  if (to->memory() == Memory::ub || to->memory() == Memory::l0c) return Pipe::vector;
  if (to->memory() == Memory::fixpipe || (from != nullptr && from->memory() == Memory::l0c)) {
    return Pipe::fix;
  }
  if (to->is_global()) return Pipe::mte3;
  if (to->memory() == Memory::l1) return from != nullptr ? Pipe::mte3 : Pipe::mte2;
  return Pipe::mte1;
}

/// Whether running the op on taints would move those as it moved the data.
bool can_replay(const Operation& operation) {
  const auto overlaps_data = [&](const Operand& index) {
    return std::ranges::any_of(operation.operands, [&](const Operand& other) {
      return !other.is_index && other.overlaps(index);
    });
  };
  return !operation.operands.empty() &&
         std::ranges::none_of(operation.operands, [&](const Operand& operand) {
           return operand.is_global() || (operand.is_index && overlaps_data(operand));
         });
}

}  // namespace

void BlockChecker::begin_block(runtime::Core& core, Session& session) {
  block_.core = &core;
  block_.session = &session;
  block_.order.begin_block(core, session);
  block_.shadow.begin_block(core, session);
  block_.buffers.clear();
  clear_call();
  rules_.for_each([](auto& rule) { rule.begin_block(); });
}

void BlockChecker::end_block(bool returned) {
  block_.order.order(Pipe::cube, Pipe::all);
  block_.order.end_block();
  rules_.order.report_conflicts();
  if (returned) rules_.for_each([](auto& rule) { rule.end_block(); });
  block_.core = nullptr;
}

void BlockChecker::add_operand(const runtime::Region* region, std::int64_t start,
                               std::uint64_t bytes, Access access) {
  Operand& operand = operation.operands.emplace_back();
  operand.region = region;
  operand.start = start;
  operand.span = bytes;
  operand.writes = access == Access::write;
  rules_.for_each([&](auto& rule) { rule.add_operand(operation); });
}

void BlockChecker::use_offsets(abi::Address tensor, std::uint32_t base, std::uint32_t size,
                               Access access) {
  Operand& offsets = operation.last();
  offsets.is_index = true;
  rules_.definedness.check_offsets(operation, offsets);
  const std::uint8_t* data =
      block_.core->memory[static_cast<int>(offsets.memory())] + offsets.offset();
  std::uint64_t lowest = UINT64_MAX;
  std::uint64_t highest = 0;
  operation.for_each_run(offsets, [&](std::uint64_t first, std::uint64_t bytes) {
    for (std::uint32_t offset = 0; bytes != 0; bytes -= sizeof offset, first += sizeof offset) {
      std::memcpy(&offset, data + first, sizeof offset);
      const std::uint64_t address = static_cast<abi::Address>(tensor + base + offset);
      lowest = std::min(lowest, address);
      highest = std::max(highest, address + size);
    }
  });
  // The op faults on offsets outside the memory.
  if (highest > block_.core->capacity(Memory::ub)) return;
  add_operand(nullptr, static_cast<abi::Address>(lowest), highest - lowest, access);
  if (lowest >= tensor) block_.hints.origin = tensor;
}

void BlockChecker::use_mask(const abi::Mask& mask, std::uint32_t repeats, std::uint32_t lanes) {
  rules_.for_each([&](auto& rule) { rule.use_mask(mask, repeats, lanes); });
}

void BlockChecker::set_register(runtime::Register which) {
  rules_.for_each([&](auto& rule) { rule.set_register(which); });
}

void BlockChecker::warn(runtime::Warning kind, std::string_view message) {
  rules_.for_each([&](auto& rule) { rule.warn(kind, message); });
}

inline Pipe BlockChecker::pipe_of(abi::Call call) const {
  const Pipe listed = abi::info_of(call).pipe;
  // A scalar call has operands only if it is a wait that copies to a workspace.
  if (listed != Pipe::all && listed != Pipe::scalar) return listed;
  return block_.order.unit_of(infer_pipe(operation));
}

[[gnu::always_inline]] inline void BlockChecker::issue(abi::Call call, Pipe pipe) {
  const runtime::Core& core = *block_.core;
  block_.call.id = call;
  block_.call.pipe = pipe;
  block_.call.epoch = {core.position, pipe, core.site, block_.order.begin_call(pipe)};
}

void BlockChecker::begin_call(abi::Call call) {
  HappensBefore& order = block_.order;
  const Pipe pipe = pipe_of(call);
  has_begun_ = true;
  rules_.order.report_conflicts();  // for a scalar store, whose value is written by now
  const bool waits_for_all = operation.flow == Flow::library;
  if (waits_for_all) [[unlikely]]
    order.order(Pipe::all, Pipe::all);
  issue(call, pipe);
  rules_.for_each([&](auto& rule)
                      __attribute__((always_inline, flatten)) { rule.begin_call(operation); });
  if (Timeline* timeline = block_.session->timeline()) [[unlikely]] {
    timeline->add(*block_.core, call, pipe, operation, /*polls=*/false);
  }
  if (waits_for_all) [[unlikely]] {
    order.order(Pipe::all, Pipe::all);
    if (!block_.hints.is_async) order.order(pipe, Pipe::all);
  }
}

inline void BlockChecker::clear_call() {
  operation.clear();
  has_begun_ = block_.call.has_run = false;
  block_.hints = {};
}

void BlockChecker::before_write(abi::Call call) { begin_call(call); }

void BlockChecker::end_call(abi::Call call) {
  block_.session->unchecked().reach(block_.core->site);
  if (operation.operands.empty() && operation.flow != Flow::library) return clear_call();
  block_.call.has_run = true;
  if (!has_begun_) begin_call(call);
  rules_.order.report_conflicts();
  rules_.for_each([&](auto& rule)
                      __attribute__((always_inline, flatten)) { rule.end_call(operation); });
  block_.buffers.forget_views();
  clear_call();
}

Taint BlockChecker::scalar_access(abi::Call call, const runtime::Region* region, std::int64_t start,
                                  std::uint64_t bytes, Access access, Taint stored) {
  Operand& operand = scalar_.last();
  operand.region = region;
  operand.start = start;
  operand.span = bytes;
  operand.room = UINT64_MAX;
  operand.writes = access == Access::write;
  rules_.order.report_conflicts();
  const bool is_in_thread = rules_.threads.are_running();
  if (is_in_thread) [[unlikely]] {
    block_.call = {call,
                   Pipe::vector,
                   {block_.core->position, Pipe::vector, block_.core->site, threads_tick_}};
  } else {
    issue(call, Pipe::scalar);
  }
  rules_.for_each([&](auto& rule)
                      __attribute__((always_inline, flatten)) { rule.begin_scalar(operand); });
  if (Timeline* timeline = block_.session->timeline(); timeline != nullptr && !is_in_thread)
      [[unlikely]] {
    timeline->add(*block_.core, call, Pipe::scalar, scalar_, block_.hints.polls);
  }
  // A store has not happened yet, so the next call reports its conflicts.
  if (access == Access::read) rules_.order.report_conflicts();
  const Taint taint = rules_.definedness.scalar_access(operand, stored);
  block_.hints = {};
  return taint;
}

bool BlockChecker::begin_replay(abi::Call call) {
  if (!can_replay(operation)) return false;
  block_.call.has_run = true;
  begin_call(call);
  if (rules_.definedness.are_sources_defined(operation)) return false;
  rules_.definedness.begin_replay(operation, block_.core->memory);
  return true;
}

void BlockChecker::end_replay() {
  block_.session->unchecked().reach(block_.core->site);
  rules_.definedness.end_replay(operation, block_.core->memory);
  block_.buffers.forget_views();
  clear_call();
}

void BlockChecker::access_register(std::uint64_t address, std::uint64_t origin,
                                   std::span<Taint> taints, Access access) {
  const std::uint64_t capacity = block_.core->capacity(Memory::ub);
  const auto start = static_cast<std::int64_t>(address);
  block_.buffers.forget_views();
  block_.hints.origin = static_cast<std::int64_t>(origin < capacity ? origin : address);
  std::uint64_t bytes = std::min(taints.size(), capacity - address);
  // A load has no mask, so the load of a tail extends past the end of its buffer.
  const Buffer* buffer = block_.buffers.find(block_.hints.origin);
  if (access == Access::read && buffer != nullptr && buffer->holds(start)) {
    bytes = std::min<std::uint64_t>(bytes, buffer->end() - start);
  }
  if (access == Access::read) rules_.order.check_register_load(address);
  add_operand(nullptr, start, bytes, access);
  block_.call.has_run = true;
  begin_call(access == Access::read ? abi::Call::load_register : abi::Call::store_register);
  rules_.order.report_conflicts();
  rules_.definedness.access_register(operation.last(), taints);
  clear_call();
}

runtime::ThreadObserver& BlockChecker::begin_threads(std::uint32_t count) {
  rules_.order.report_conflicts();
  block_.buffers.forget_views();
  threads_tick_ = block_.order.begin_call(Pipe::vector);
  rules_.threads.begin_threads(count);
  return rules_.threads;
}

void BlockChecker::arrive(const runtime::Barrier& barrier, std::uint64_t phase) {
  block_.order.arrive(barrier, phase);
}

bool BlockChecker::pass(const runtime::Barrier& barrier, const void* waiter) {
  return block_.order.pass(barrier, waiter);
}

void BlockChecker::explain(Fault& fault) {
  rules_.for_each([&](auto& rule) { rule.explain(fault); });
}

LaunchChecker::~LaunchChecker() {
  // A checker that ran out of memory in the middle of a block is not reused.
  std::erase_if(blocks_, [](const auto& checker) { return checker->is_running(); });
  if (blocks_.size() > spare_checkers().size()) spare_checkers() = std::move(blocks_);
}

runtime::Observer& LaunchChecker::begin_block(runtime::Core& core) {
  if (blocks_.empty()) blocks_.swap(spare_checkers());
  const auto idle = std::ranges::find(blocks_, false, &BlockChecker::is_running);
  BlockChecker& checker =
      idle != blocks_.end() ? **idle : *blocks_.emplace_back(std::make_unique<BlockChecker>());
  checker.begin_block(core, session_);
  return checker;
}

void LaunchChecker::end_launch(bool completed) {
  if (blocks_.empty()) return;
  blocks_.front()->rules().for_each([&](auto& rule) { rule.end_launch(session_, completed); });
}

}  // namespace ascjit::check
