#include "engine/c/errors.h"

#include <iterator>
#include <new>
#include <optional>
#include <utility>

#include "intrinsics/per_thread.h"

namespace ascjit::c {
namespace {

struct Failure {
  std::string text;
  std::optional<Diagnostics> diagnostics;
  bool lost = false;  ///< There was no memory to store it.
};
Failure& last() { return per_thread<Failure>(); }

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

ascjit_status status_for(const std::exception& error) {
  if (is<UsageError>(error)) return ASCJIT_USAGE_ERROR;
  if (is<CompileError>(error)) return ASCJIT_COMPILE_ERROR;
  if (is<ArgumentError>(error)) return ASCJIT_ARGUMENT_ERROR;
  if (is<CheckError>(error)) return ASCJIT_CHECK_ERROR;
  if (is<KernelTimeout>(error)) return ASCJIT_KERNEL_TIMEOUT;
  if (is<KernelFault>(error)) return ASCJIT_KERNEL_FAULT;
  return is<std::bad_alloc>(error) ? ASCJIT_OUT_OF_MEMORY : ASCJIT_INTERNAL_ERROR;
}

void keep(const char* text, const Error* error) noexcept {
  last().diagnostics.reset();
  try {
    last().text = text;
    if (error != nullptr) last().diagnostics.emplace(error->diagnostics());
    last().lost = false;
  } catch (const std::bad_alloc&) {
    last().lost = true;
  }
}

}  // namespace

Diagnostics::Diagnostics(std::span<const Diagnostic> diagnostics) {
  static_assert(static_cast<int>(Severity::error) == ASCJIT_SEVERITY_ERROR);
  const auto own = [&](std::string text) { return strings_.emplace_back(std::move(text)).c_str(); };
  for (const Diagnostic& each : diagnostics) {
    views_.push_back({.text = own(each.to_string()),
                      .message = own(each.message),
                      .file = own(each.location.file),
                      .check = own(each.check),
                      .line = each.location.line,
                      .column = each.location.column,
                      .severity = static_cast<std::int32_t>(each.severity)});
  }
}

ascjit_status record_failure() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    keep(error.what(), dynamic_cast<const Error*>(&error));
    return status_for(error);
  } catch (...) {
    keep("a callback threw an exception", nullptr);
    return ASCJIT_INTERNAL_ERROR;
  }
}

}  // namespace ascjit::c

using ascjit::c::last;

const char* ascjit_status_name(ascjit_status status) {
  constexpr const char* names[] = {
      "ok",          "usage_error",    "compile_error", "argument_error", "kernel_fault",
      "check_error", "kernel_timeout", "out_of_memory", "internal_error"};
  return status >= 0 && status < std::ssize(names) ? names[status] : "unknown";
}

const char* ascjit_last_error() { return last().lost ? "out of memory" : last().text.c_str(); }

const ascjit_diagnostic* ascjit_last_diagnostic(size_t index) {
  return last().diagnostics ? last().diagnostics->at(index) : nullptr;
}
