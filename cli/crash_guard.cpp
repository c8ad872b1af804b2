#include "cli/crash_guard.h"

#include <unistd.h>

#include <atomic>
#include <string_view>
#include <utility>

namespace ascjit::cli {
namespace {

constexpr std::pair<int, const char*> causes[] = {
    {SIGSEGV, "a bad raw pointer or a stack overflow (SIGSEGV)"},
    {SIGBUS, "a bad raw pointer (SIGBUS)"},
    {SIGFPE, "an integer division by zero, or one that overflows (SIGFPE)"},
    {SIGILL, "a trap or undefined behaviour (SIGILL)"},
    {SIGTRAP, "a trap or undefined behaviour (SIGTRAP)"},
};

std::atomic<const CrashGuard*> active{nullptr};

void write_all(int fd, std::string_view text) {
  for (ssize_t count = 0; !text.empty() && (count = write(fd, text.data(), text.size())) > 0;) {
    text.remove_prefix(count);
  }
}

}  // namespace

CrashGuard::CrashGuard(const Kernel& kernel, const Report& report)
    : CrashGuard({.location = {kernel.signature().location.file, kernel.signature().location.line},
                  .message = "the kernel",
                  .kernel = kernel.name()},
                 report, STDOUT_FILENO) {}

CrashGuard::CrashGuard(const Diagnostic& subject, const Report& report, int output)
    : output_(output), stack_(1U << 16) {
  for (const auto& [signal, cause] : causes) {
    Diagnostic fault = subject;
    fault.message += " crashed: " + std::string(cause);
    verdicts_.push_back({signal, fault.to_string() + '\n', report.render_crash(fault)});
  }
  active = this;
  const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  sigaltstack(&stack, &previous_stack_);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (Verdict& verdict : verdicts_) sigaction(verdict.signal, &action, &verdict.previous);
}

CrashGuard::~CrashGuard() {
  for (const Verdict& verdict : verdicts_) sigaction(verdict.signal, &verdict.previous, nullptr);
  sigaltstack(&previous_stack_, nullptr);
  active = nullptr;
}

void CrashGuard::on_signal(int signal) {
  const CrashGuard* guard = active.exchange(nullptr);
  // Several blocks may crash at once; the first speaks, and ends the others.
  if (guard == nullptr) {
    for (;;) pause();
  }
  for (const Verdict& verdict : guard->verdicts_) {
    if (verdict.signal != signal) continue;
    write_all(STDERR_FILENO, verdict.message);
    write_all(guard->output_, verdict.document);
  }
  _exit(static_cast<int>(Status::kernel_fault));
}

}  // namespace ascjit::cli
