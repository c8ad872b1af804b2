#include <memory>
#include <utility>

#include "intrinsics/cpu.h"
#include "intrinsics/per_thread.h"
#include "intrinsics/running.h"
#include "intrinsics/runtime/core.h"

namespace ascjit::runtime {
namespace {

std::unique_ptr<Core>& own_core() { return per_thread<std::unique_ptr<Core>>(); }

Core& thread_core() {
  std::unique_ptr<Core>& core = own_core();
  if (!core) core = std::make_unique<Core>();
  return *core;
}

}  // namespace

void Launch::record_fault(Report report) {
  const std::scoped_lock lock(mutex_);
  if (fault_ && fault_->block <= report.block) return;
  end_.store(report.block + 1, std::memory_order_relaxed);
  faulted_.store(true, std::memory_order_relaxed);
  fault_ = std::move(report);
}

void Launch::record_deadlock(Report report) {
  const std::scoped_lock lock(mutex_);
  faulted_.store(true, std::memory_order_relaxed);
  fault_ = std::move(report);
}

void Launch::record_warning(Warning kind, Report report) {
  const std::scoped_lock lock(mutex_);
  const auto kept = warnings_.find(kind);
  if (kept == warnings_.end() || report.block < kept->second.block) {
    warnings_[kind] = std::move(report);
  }
}

HostCall::HostCall() : running_(Core::current()), thread_core_(std::move(own_core())) {}

HostCall::~HostCall() {
  own_core() = std::move(thread_core_);
  running_ != nullptr ? running_->make_current() : Core::clear_current();
}

RunningBlock running_block() {
  const Core* core = Core::current();
  if (core == nullptr) return {};
  return {core, &core->launch(), core->position, core->site};
}

std::string output_so_far(const RunningBlock& block) {
  Launch& launch = block.core->launch();
  // No later block starts now, and the output of later blocks is dropped.
  launch.record_fault({block.site, block.position, {}});
  return launch.output().take_after_crash();
}

KernelMode::KernelMode() : saved_(float_mode()) {
  if (!is_default_float_mode(saved_)) set_float_mode(default_float_mode);
}

KernelMode::~KernelMode() {
  finish_streaming_stores();
  if (float_mode() != saved_) set_float_mode(saved_);
}

Worker::Worker(Launch& launch) : core_(thread_core()) { core_.attach(launch); }

void Worker::run(std::uint32_t block) {
  if (core_.launch().should_run(block)) core_.run(block);
}

}  // namespace ascjit::runtime
