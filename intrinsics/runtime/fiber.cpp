#include "intrinsics/runtime/fiber.h"

#include <sys/mman.h>

#include <new>
#include <utility>

#include "intrinsics/per_thread.h"

namespace ascjit::runtime {
namespace {

namespace context = boost::context;

/// Far more than the device's. It also holds the block's copy of the kernel's globals.
constexpr std::size_t stack_bytes = 1536 << 10;

/// At least a page.
constexpr std::size_t guard_bytes = 64 << 10;

/// Boost's allocator needs static thread-local storage, which may be exhausted in a process that
/// loads us with dlopen.
context::stack_context map_stack() {
  context::stack_context stack;
  stack.size = guard_bytes + stack_bytes;
  void* bottom =
      mmap(nullptr, stack.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bottom == MAP_FAILED) throw std::bad_alloc();
  mprotect(bottom, guard_bytes, PROT_NONE);
  stack.sp = static_cast<char*>(bottom) + stack.size;
  return stack;
}

/// An allocator that reuses one stack for successive blocks.
struct ReusedStack {
  context::stack_context stack;

  context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context& /*stack*/) const noexcept {}
};

/// Mapping a fiber's memory costs far more than a short block, so each thread keeps a free list.
std::unique_ptr<Fiber>& free_fibers() { return per_thread<std::unique_ptr<Fiber>>(); }

}  // namespace

Fiber::Fiber() : stack_(map_stack()) {}

Fiber::~Fiber() { munmap(static_cast<char*>(stack_.sp) - stack_.size, stack_.size); }

void Fiber::Recycle::operator()(Fiber* fiber) const noexcept {
  fiber->next_free_ = std::move(free_fibers());
  free_fibers().reset(fiber);
}

Fiber::Pointer Fiber::make(Launch& launch, std::function<void()> body) {
  if (!free_fibers()) free_fibers() = std::make_unique<Fiber>();
  Pointer fiber(free_fibers().release());
  free_fibers() = std::move(fiber->next_free_);

  fiber->core_.attach(launch);
  fiber->block_ =
      context::fiber(std::allocator_arg, ReusedStack{fiber->stack_},
                     [self = fiber.get(), body = std::move(body)](context::fiber&& caller) {
                       self->switches_.entered();
                       self->caller_ = std::move(caller);
                       body();
                       self->switches_.leaving(/*for_good=*/true);
                       return std::move(self->caller_);
                     });
  return fiber;
}

bool Fiber::resume() {
  core_.make_current();
  switches_.entering();
  block_ = std::move(block_).resume();
  switches_.left();
  return static_cast<bool>(block_);
}

void Fiber::yield() {
  switches_.leaving(/*for_good=*/false);
  caller_ = std::move(caller_).resume();
  switches_.entered();
}

}  // namespace ascjit::runtime
