#pragma once

#include <ascjit/kernel.h>

#include <csignal>
#include <string>
#include <vector>

#include "cli/report.h"

namespace ascjit::cli {

/// A kernel's raw pointers are native code, which the engine cannot check. While this lives, a
/// crash ends the program as a kernel fault, with a message and the JSON document. One at a time.
class CrashGuard {
 public:
  CrashGuard(const Kernel& kernel, const Report& report);
  /// The subject's message names what crashed. The document goes to the descriptor `output`.
  CrashGuard(const Diagnostic& subject, const Report& report, int output);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

 private:
  struct Verdict {
    int signal;
    std::string message, document;  // made in advance: a handler cannot allocate
    struct sigaction previous{};
  };

  static void on_signal(int signal);

  std::vector<Verdict> verdicts_;
  int output_;
  std::vector<char> stack_;
  stack_t previous_stack_{};
};

}  // namespace ascjit::cli
