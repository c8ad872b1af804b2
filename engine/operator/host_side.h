#pragma once

#include <ascjit/operator.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/host/library.h"
#include "engine/operator/definition.h"
#include "engine/operator/project.h"

namespace ascjit::op {

/// An operator's host code, loaded, and what it has registered for the operator. Thread safe.
class HostSide {
 public:
  /// Throws CompileError, UsageError for an unknown name, and what host::guarded throws.
  HostSide(const std::shared_ptr<engine::EngineState>& engine, const Project::Part& part,
           CompileOptions options);

  const OperatorRules& rules() const { return rules_; }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  /// The tiling classes: by key, and with no key the one for all others.
  const std::map<std::optional<std::uint64_t>, const TilingLayout*>& layouts() const {
    return layouts_;
  }
  void* compile_info() const { return compile_info_; }

  /// Calls one of the project's functions. They take turns, as many keep state in globals.
  template <class Context>
  ge::graphStatus call(ge::graphStatus (*function)(Context*), Call& call) const {
    Context context(call);
    ge::graphStatus status = ge::GRAPH_FAILED;
    const std::scoped_lock lock(mutex_);
    try {
      host::guarded([&] { status = function(&context); });
    } catch (const host::Exited& exit) {
      throw ProgramAbort(exit.what());
    }
    return status;
  }

  bool has_template_keys() const { return decode_ != nullptr; }
  /// Empty if the key stands for no instance.
  std::vector<TemplateArgument> decode(std::uint64_t key) const;

 private:
  void adopt(const Registration& entry);
  void parse_platform();

  std::vector<host::Object> objects_;
  host::Library library_;
  OperatorRules rules_;
  std::vector<Diagnostic> warnings_;
  std::map<std::optional<std::uint64_t>, const TilingLayout*> layouts_;
  decltype(Registration::decode) decode_ = nullptr;
  void* compile_info_ = nullptr;
  mutable std::mutex mutex_;
};

}  // namespace ascjit::op
