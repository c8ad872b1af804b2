#include "engine/compat/acl/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/core/host_findings.h"
#include "engine/support/fork.h"

namespace ascjit::acl {
namespace {

engine::Mutex current_mutex;
std::shared_ptr<Device> current_device;
/// Its streams may still be at work when the process ends.
const std::shared_ptr<Device>* resident_device = nullptr;
thread_local aclrtContext current_context = nullptr;

[[noreturn]] void refuse_handle(aclError code, const std::string& kind) {
  throw Refusal{code, "is given " + kind + " that was destroyed, or never created"};
}

/// A key that a finding shares with its duplicates.
std::string key_of(const Diagnostic& finding) {
  std::string key = fmt::format("{}:{} {}", finding.location.file, finding.location.line,
                                static_cast<int>(finding.severity));
  for (const Diagnostic& note : finding.notes) key += note.to_string();
  // With no line, the start of the message still names the call.
  return key + finding.message.substr(0, finding.message.find(" bytes"));
}

}  // namespace

Device::Device(std::shared_ptr<engine::EngineState> owner, FaultListener on_fault)
    : engine(std::move(owner)), on_fault_(std::move(on_fault)) {
  if (engine::checks_host_code(engine->options))
    order.emplace(std::bind_front(&Device::report, this));
  if (engine->options.check) unwritten.emplace();
}

void* new_handle() {
  static std::atomic<std::uintptr_t> count{0};
  return std::bit_cast<void*>(++count);
}

std::shared_ptr<Device> Device::current() {
  const std::scoped_lock lock(current_mutex);
  return current_device || resident_device == nullptr ? current_device : *resident_device;
}

bool Device::make_resident(const std::function<std::shared_ptr<Device>()>& make) {
  const std::scoped_lock lock(current_mutex);
  if (resident_device != nullptr) return false;
  resident_device = new std::shared_ptr<Device>(make());
  return true;
}

void Device::set_current(std::shared_ptr<Device> device) {
  // The old device ends after the lock does, as it may wait for its streams.
  const std::scoped_lock lock(current_mutex);
  current_device.swap(device);
}

std::exception_ptr Device::wait_for(bool ending) {
  std::unique_lock lock(mutex_);
  const Streams streams = ending ? std::exchange(streams_, {}) : streams_;
  lock.unlock();
  for (const auto& [handle, owned] : streams) std::ignore = owned.stream->record().time();
  const std::scoped_lock reporting(report_mutex_);
  if (ending) on_fault_ = nullptr;
  return untold_.empty() ? nullptr : untold_.front();
}

void Device::set() {
  const std::scoped_lock lock(mutex_);
  if (sets_++ == 0) default_context_ = create_context();
  current_context = default_context_;
}

void Device::reset() {
  std::unique_lock lock(mutex_);
  if (sets_ == 0) return;
  if (--sets_ != 0) return;
  aclrtContext context = std::exchange(default_context_, nullptr);
  lock.unlock();
  destroy_context(context);
}

aclrtContext Device::create_context() {
  const std::scoped_lock lock(mutex_);
  aclrtContext context = new_handle();
  streams_[context] = {context, std::make_shared<Stream>()};
  return current_context = context;
}

bool Device::is_context(aclrtContext context) const {
  const auto found = streams_.find(context);
  return found != streams_.end() && found->second.context == context;
}

void Device::destroy_context(aclrtContext context) {
  Streams ending;  // their destructors wait for their work after the lock is released
  std::unique_lock lock(mutex_);
  if (!is_context(context)) refuse_handle(ACL_ERROR_RT_CONTEXT_NULL, "a context");
  if (context == default_context_) {
    throw Refusal{ACL_ERROR_INVALID_PARAM, "is given the default context; use aclrtResetDevice"};
  }
  for (auto next = streams_.begin(); next != streams_.end();) {
    const auto each = next++;
    if (each->second.context == context) ending.insert(streams_.extract(each));
  }
  if (current_context == context) current_context = default_context_;
  lock.unlock();
  for (const auto& [handle, owned] : ending) note_end(*owned.stream);
}

void Device::note_end(const Stream& stream) {
  if (order) order->wait(nullptr, order->record(&stream));
}

void Device::choose_context(aclrtContext context) {
  const std::scoped_lock lock(mutex_);
  if (!is_context(context)) refuse_handle(ACL_ERROR_RT_CONTEXT_NULL, "a context");
  current_context = context;
}

aclrtContext Device::context() const {
  const std::scoped_lock lock(mutex_);
  if (is_context(current_context)) return current_context;
  throw Refusal{ACL_ERROR_RT_CONTEXT_NULL,
                "needs a context, and this thread has none; call aclrtSetDevice first"};
}

aclrtStream Device::create_stream() {
  const std::scoped_lock lock(mutex_);
  OwnedStream owned{context(), std::make_shared<Stream>()};
  return streams_.emplace(new_handle(), std::move(owned)).first->first;
}

void Device::destroy_stream(aclrtStream handle) {
  // Its destructor waits for its work after the lock is released.
  std::shared_ptr<const Stream> ending;
  std::unique_lock lock(mutex_);
  if (handle == nullptr || is_context(handle)) {
    throw Refusal{ACL_ERROR_INVALID_PARAM, "cannot destroy the default stream"};
  }
  ending = stream(handle);
  streams_.erase(handle);
  lock.unlock();
  note_end(*ending);
}

std::shared_ptr<const Stream> Device::stream(aclrtStream handle) const {
  const std::scoped_lock lock(mutex_);
  const auto found = streams_.find(handle != nullptr ? handle : context());
  if (found == streams_.end()) refuse_handle(ACL_ERROR_RT_STREAM_CONTEXT, "a stream");
  return found->second.stream;
}

std::vector<std::shared_ptr<const Stream>> Device::streams_of_context() const {
  const std::scoped_lock lock(mutex_);
  aclrtContext wanted = context();
  std::vector<std::shared_ptr<const Stream>> found;
  for (const auto& [handle, owned] : streams_) {
    if (owned.context == wanted) found.push_back(owned.stream);
  }
  return found;
}

aclrtEvent Device::create_event() {
  const std::scoped_lock lock(mutex_);
  std::ignore = context();
  return events_.try_emplace(new_handle()).first->first;
}

void Device::destroy_event(aclrtEvent handle) {
  const std::scoped_lock lock(mutex_);
  std::ignore = event(handle);
  events_.erase(handle);
}

Device::Point Device::record(const Stream& stream) {
  StreamOrder::Clock clock = order ? order->record(&stream) : StreamOrder::Clock();
  return {stream.record(), std::move(clock)};
}

void Device::note_reached(const Point& point) {
  if (order) order->wait(nullptr, point.clock);
}

std::optional<Device::Point> Device::event(aclrtEvent handle) const {
  const std::scoped_lock lock(mutex_);
  const auto found = events_.find(handle);
  if (found == events_.end()) refuse_handle(ACL_ERROR_INVALID_PARAM, "an event");
  return found->second;
}

void Device::set_event(aclrtEvent handle, std::optional<Point> point) {
  const std::scoped_lock lock(mutex_);
  std::ignore = event(handle);
  events_[handle] = std::move(point);
}

void Device::submit(aclrtStream handle, std::function<void()> launch) {
  stream(handle)->enqueue([this, launch = std::move(launch)] {
    try {
      launch();
    } catch (const LaunchError& error) {
      record_failure(error);
      throw;
    }
  });
}

void Device::record_failure(const LaunchError& error) {
  const std::scoped_lock lock(report_mutex_);
  untold_.push_back(std::current_exception());
  if (on_fault_) on_fault_(error);
}

void Device::told() {
  const std::scoped_lock lock(report_mutex_);
  std::erase(untold_, std::current_exception());
}

void Device::warn(const Diagnostic& warning) {
  const std::scoped_lock lock(report_mutex_);
  const auto& listener = engine->options.on_warning;
  if (listener && warned_.insert(warning.to_string()).second) listener(warning);
}

void Device::report(std::vector<Diagnostic> findings) noexcept {
  const std::scoped_lock lock(report_mutex_);
  std::erase_if(findings,
                [&](const Diagnostic& each) { return !warned_.insert(key_of(each)).second; });
  try {
    try {
      engine::report_findings(engine->options, std::move(findings), engine->options.on_warning);
    } catch (const CheckError& error) {
      untold_.push_back(std::current_exception());
      if (!on_fault_ || tells_at_waits()) unheard_ += '\n' + std::string(error.what());
      if (on_fault_) on_fault_(error);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): a listener has thrown, with no call to fail
  }
}

void Device::refuse_after_findings() {
  const std::scoped_lock lock(report_mutex_);
  if (unheard_.empty()) return;
  throw Refusal{ACL_ERROR_RT_PARAM_INVALID, "follows a fault:" + std::exchange(unheard_, {})};
}

void Device::tell_at_next_wait(const Error& error) {
  if (!tells_at_waits()) return;
  const std::scoped_lock lock(report_mutex_);
  unheard_ += '\n' + std::string(error.what());
}

void Device::add_kernels(const std::shared_ptr<const engine::ModuleState>& module,
                         const void* const* stubs) {
  for (std::size_t i = 0; i < module->loaded->program.kernels.size(); ++i) {
    kernels_.try_emplace(stubs[i], std::make_shared<engine::KernelState>(module, i));
  }
}

std::shared_ptr<const engine::KernelState> Device::kernel_named(std::string_view name) const {
  const auto is_named = [&](const auto& entry) { return entry.second->signature().name == name; };
  if (const auto count = std::ranges::count_if(kernels_, is_named); count != 1) {
    throw Refusal{ACL_ERROR_INVALID_PARAM,
                  (count == 0 ? "finds no kernel" : "finds several kernels") +
                      (" named '" + std::string(name) + "' in the program")};
  }
  return std::ranges::find_if(kernels_, is_named)->second;
}

std::shared_ptr<const engine::KernelState> Device::kernel(const void* stub,
                                                          std::optional<std::uint64_t> key) {
  const auto found = kernels_.find(stub);
  auto known = found != kernels_.end() ? found->second : nullptr;
  try {
    if (!known && find_linked_kernel) known = find_linked_kernel(stub);
  } catch (const Error& error) {
    tell_at_next_wait(error);
    throw;
  }
  if (!known) {
    throw Refusal{ACL_ERROR_INVALID_PARAM, "is given a kernel that is not the running program's"};
  }
  const engine::KernelState& kernel = *known;
  if (!key || *key == kernel.module->request.tiling_key) return known;

  auto module = make_module(engine, later_request(*kernel.module, *key));
  const std::vector<Signature>& kernels = module->loaded->program.kernels;
  const auto same = std::ranges::find(kernels, kernel.signature().name, &Signature::name);
  if (same == kernels.end()) {
    throw Refusal{ACL_ERROR_INVALID_PARAM, "finds no such kernel for this tiling key"};
  }
  return std::make_shared<engine::KernelState>(std::move(module), same - kernels.begin());
}

}  // namespace ascjit::acl
