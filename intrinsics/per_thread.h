#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace ascjit {

/// The calling thread's T for this `Tag`. Unlike a thread_local variable, it can be used by atexit
/// handlers and by the destructors of other variables. Those may get a new T, which is never freed.
/// T's own destructor must not use it.
template <class T, class Tag = T>
T& per_thread() {
  alignas(T) thread_local std::byte storage[sizeof(T)];
  thread_local T* object = nullptr;
  thread_local bool has_had_owner = false;
  struct Owner {
    ~Owner() { std::destroy_at(std::exchange(object, nullptr)); }
  };
  if (object == nullptr) [[unlikely]] {
    object = std::construct_at(reinterpret_cast<T*>(storage));
    if (!std::exchange(has_had_owner, true)) {
      thread_local const Owner owner;
    }
  }
  return *object;
}

}  // namespace ascjit
