// acl for a process that is linked against a toolkit. Here ascjit replaces the vendor's runtime,
// and has no caller to throw errors to, so this file prints and may end the process.

#include <ascjit/ascjit_c.h>
#include <ascjit_host/image.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <set>

#include "engine/compat/acl/api.h"
#include "engine/compat/host/guard.h"
#include "engine/compat/linked/images.h"
#include "engine/compat/linked/packages.h"
#include "engine/compat/linked/settings.h"
#include "engine/loader/symbols.h"
#include "intrinsics/per_thread.h"

namespace ascjit::linked {
namespace {

// The same statuses as the command line's.
constexpr int usage_status = 2;
constexpr int compile_status = 3;
constexpr int fault_status = 4;

/// Never destroyed, as a program's destructors call acl.
struct Process {
  Images images;
  engine::Mutex mutex;
  std::set<std::string> said;
  std::string failed_check;  ///< The checker's first error.
  pid_t owner = 0;           ///< A child of fork() has none of the streams' threads.
};

Process& process() {
  static auto* const only = new Process;
  return *only;
}

/// Each distinct diagnostic is printed once.
void say(const Diagnostic& diagnostic) {
  const std::string text =
      (diagnostic.location.file.empty() ? "ascjit: " : "") + diagnostic.to_string();
  const std::scoped_lock lock(process().mutex);
  if (process().said.insert(text).second) std::fprintf(stderr, "%s\n", text.c_str());
}

void say_error(const Error& error) {
  for (const Diagnostic& diagnostic : error.diagnostics()) say(diagnostic);
  if (error.diagnostics().empty()) say({.message = error.what()});
}

void flush_output() {
  std::cout.flush();
  std::fflush(nullptr);
}

[[noreturn]] void end_process(const std::exception_ptr& reason) {
  flush_output();
  try {
    std::rethrow_exception(reason);
  } catch (const ProgramAbort& error) {
    say_error(error);
  } catch (const Error& error) {
    say_error(error);
    if (dynamic_cast<const CompileError*>(&error) != nullptr) _exit(compile_status);
    _exit(dynamic_cast<const LaunchError*>(&error) != nullptr ? fault_status : usage_status);
  } catch (const std::exception& error) {
    say({.message = error.what()});
  }
  std::abort();
}

/// Many programs only print acl's codes, and their own result checks cannot see a checker error.
void judge_exit(int status, void* /*argument*/) {
  if (getpid() != process().owner) return;
  const std::exception_ptr untold = acl::Device::current()->wait_until_idle();
  const std::scoped_lock lock(process().mutex);
  std::string reason = process().failed_check;
  try {
    if (untold) std::rethrow_exception(untold);
    acl::Device::current()->refuse_after_findings();
  } catch (const acl::Refusal& refusal) {
    reason = refusal.message.substr(refusal.message.find('\n') + 1);
  } catch (const std::exception& error) {
    reason = error.what();
  }
  if (status != 0 || reason.empty()) return;
  flush_output();
  // Again, as a test runner may have swallowed the message.
  std::fprintf(stderr, "ascjit: the exit status is %d because of %s\n", fault_status,
               reason.substr(0, reason.find('\n')).c_str());
  _exit(fault_status);
}

void on_fault(const LaunchError& error) {
  say_error(error);
  const std::scoped_lock lock(process().mutex);
  if (dynamic_cast<const CheckError*>(&error) != nullptr && process().failed_check.empty()) {
    process().failed_check = error.what();
  }
}

void start_device() {
  EngineOptions options = options_from_environment();
  if (options.soc.empty()) options.soc = process().images.chip();
  options.on_warning = say;
  acl::Device::make_resident([&] {
    return std::make_shared<acl::Device>(std::make_shared<engine::EngineState>(options), on_fault);
  });
  acl::Device& device = *acl::Device::current();
  device.find_linked_kernel = [engine = device.engine](const void* stub) {
    try {
      return process().images.find(engine, stub);
    } catch (const Error& error) {
      if (!acl::Device::serves_framework) end_process(std::current_exception());
      say_error(error);
      throw;
    }
  };
  device.aclnn.find_linked = [packages = std::make_shared<Packages>(options)](const char* name) {
    return packages->find(name);
  };
  host::on_unguarded_leave(end_process);
  process().owner = getpid();
  on_exit(judge_exit, nullptr);
}

void add_image(const void* const* stubs, const char* names, const char* module, std::uint64_t bytes,
               const char* chip) {
  process().images.add(stubs, names, {module, bytes}, chip);
}

void remove_image(const void* const* stubs) { process().images.remove(stubs); }

const char* serve_framework() {
  auto& message = per_thread<std::string, struct ForFramework>();
  acl::Device::serves_framework = true;
  try {
    const engine::EngineState trial(options_from_environment());
    return nullptr;
  } catch (const Error& error) {
    return (message = error.what()).c_str();
  }
}

void* find_function(std::string_view name) {
  // These run as libraries load, before the program can have set its environment.
  decltype(__ascjit_host_add_image)* const add = add_image;
  decltype(__ascjit_host_remove_image)* const remove = remove_image;
  if (name == "__ascjit_host_add_image") return reinterpret_cast<void*>(add);
  if (name == "__ascjit_host_remove_image") return reinterpret_cast<void*>(remove);
  decltype(__ascjit_host_serve_framework)* const serve = serve_framework;
  if (name == "__ascjit_host_serve_framework") return reinterpret_cast<void*>(serve);
  if (name.starts_with("__trunc")) return engine::find_symbol(name);

  using Table = std::map<std::string_view, void*>;
  static const Table* const functions = [] {
    start_device();
    auto* table = new Table;
    for (const auto& [each, address] : acl::imports()) table->emplace(each, address);
    for (const auto& [each, address] : host::exit_imports()) table->emplace(each, address);
    return table;
  }();
  const auto found = functions->find(name);
  return found != functions->end() ? found->second : nullptr;
}

}  // namespace
}  // namespace ascjit::linked

ascjit_function ascjit_linked_function(const char* name) {
  try {
    return reinterpret_cast<ascjit_function>(ascjit::linked::find_function(name));
  } catch (...) {
    ascjit::linked::end_process(std::current_exception());
  }
}
