#pragma once

// The boundary between compiled kernels and the functions that serve their calls.

#include <type_traits>

#include "intrinsics/abi/call_info.h"
#include "intrinsics/runtime/core.h"
#include "intrinsics/runtime/observer.h"

namespace ascjit::runtime {

/// Adapts `Result function(Core&, Args...)` to the ABI. It tells the observer that the call has
/// ended, and ends the block on a Fault.
template <abi::Call id, auto function>
struct Guard;

template <abi::Call id, class Result, class... Args, Result (*function)(Core&, Args...)>
struct Guard<id, function> {
  static Result call(abi::Core* base, abi::Site site, Args... args) noexcept {
    Core& core = *static_cast<Core*>(base);
    core.site = site;
    try {
      if constexpr (std::is_void_v<Result>) {
        serve(core, args...);
        return finish(core, args...);
      } else {
        const Result result = function(core, args...);
        finish(core, args...);
        return result;
      }
    } catch (...) {
      core.record_fault();
    }
    core.abandon();
  }

 private:
  /// Kernels with short tiles make millions of these calls, so the function is inlined.
  static constexpr bool is_hot = id == abi::Call::map || id == abi::Call::map_repeats ||
                                 id == abi::Call::reduce || id == abi::Call::copy_in ||
                                 id == abi::Call::copy_out || id == abi::Call::copy_through;

  [[gnu::always_inline, gnu::flatten]] static void serve(Core& core, Args... args)
    requires is_hot
  {
    function(core, args...);
  }
  [[gnu::always_inline]] static void serve(Core& core, Args... args)
    requires(!is_hot)
  {
    function(core, args...);
  }

  static void finish(Core& core, [[maybe_unused]] Args... args) {
    constexpr abi::Role role = abi::info_of(id).role;
    Observer* observer = core.observer;
    if (role == abi::Role::note || observer == nullptr) [[likely]]
      return;
    if constexpr (role == abi::Role::mover) {
      if (observer->begin_replay(id)) {
        core.observer = nullptr;
        function(core, args...);
        core.observer = observer;
        return observer->end_replay();
      }
    }
    observer->end_call(id);
  }
};

/// The import through which `function` serves a call. `Declared` is the call's type in the ABI,
/// which the compiler checks the function against.
template <abi::Call id, auto function, class Declared>
Import guarded() {
  static_assert(std::is_convertible_v<Declared*, decltype(&Guard<id, function>::call)>);
  return {abi::info_of(id).symbol, reinterpret_cast<void*>(&Guard<id, function>::call)};
}

}  // namespace ascjit::runtime
