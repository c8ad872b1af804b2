#pragma once

#include <ascjit/arg.h>
#include <ascjit/export.h>
#include <ascjit/kernel.h>

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

namespace ascjit {

namespace engine {
struct EventState;
class StreamState;
}  // namespace engine

/// A point in a stream, from Stream::record. Cheap to copy, safe to use from several threads, and
/// may outlive its stream.
class ASCJIT_API Event {
 public:
  /// Whether the stream has reached it, after waiting up to `timeout` for that.
  bool reached(std::chrono::nanoseconds timeout = {}) const;
  /// Waits until the stream has reached it. Throws the failure that the stream held then, if any.
  void synchronize() const;
  /// When the stream reached it; waits for that.
  std::chrono::steady_clock::time_point time() const;

 private:
  friend class Stream;
  explicit Event(std::shared_ptr<engine::EventState> state) : state_(std::move(state)) {}

  std::shared_ptr<engine::EventState> state_;
};

/// A queue of work with a thread of its own. Its work runs in order; that of different streams
/// overlaps. Safe to use from several threads, but its own work must not wait for it.
///
/// When work throws, the stream holds that failure and skips all later work, until synchronize()
/// reports it.
class ASCJIT_API Stream {
 public:
  Stream();
  /// A stream that was moved from can only be assigned to or destroyed.
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  /// Waits for the work. A failure that was not reported is dropped.
  ~Stream();

  /// Queues Kernel::launch and returns at once. Numbers and structs are copied; buffers are
  /// borrowed until the launch has ended. Throws ArgumentError now; a KernelFault comes later.
  void launch(const Kernel& kernel, std::uint32_t blocks, std::span<const Arg> args) const;

  template <class... Args>
    requires(!(std::convertible_to<Args, std::span<const Arg>> || ...))
  void launch(const Kernel& kernel, std::uint32_t blocks, Args&&... args) const {
    const std::array<Arg, sizeof...(Args)> list{Arg(std::forward<Args>(args))...};
    launch(kernel, blocks, std::span<const Arg>(list));
  }

  /// Queues any other work, such as a copy.
  void enqueue(std::function<void()> work) const;

  /// The point after all work queued so far.
  Event record() const;
  /// Holds later work back until `event` is reached, and takes on the event's failure.
  void wait(const Event& event) const;

  /// Waits for all work queued so far. Throws the failure that the stream holds, and forgets it.
  void synchronize() const;

 private:
  std::unique_ptr<engine::StreamState> state_;
};

}  // namespace ascjit
