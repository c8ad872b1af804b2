// Runs the destructors of the library's static variables, LLVM's too, only when it is unloaded.
// Otherwise they would run before each exit handler that is older than their first use.
// They cannot be dropped: the one that <iostream> adds flushes the standard streams.

#include <atomic>
#include <new>

namespace ascjit::engine {
namespace {

struct StaticDestructor {
  void (*function)(void*);
  void* object;
  StaticDestructor* older;
};

std::atomic<StaticDestructor*> newest_destructor{nullptr};

[[gnu::destructor]] void destroy_statics() {
  while (const StaticDestructor* entry = newest_destructor.load()) {
    newest_destructor = entry->older;
    entry->function(entry->object);
    delete entry;
  }
}

}  // namespace

/// The linker's --wrap sends the library's calls of __cxa_atexit here.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*function)(void*), void* object, void* /*library*/) {
  auto* entry = new (std::nothrow) StaticDestructor{function, object, newest_destructor.load()};
  if (entry == nullptr) return -1;
  while (!newest_destructor.compare_exchange_weak(entry->older, entry)) {
  }
  return 0;
}

}  // namespace ascjit::engine
