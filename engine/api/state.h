#pragma once

// What the public handles point to.

#include <ascjit/engine.h>

#include <memory>
#include <utility>

#include "engine/cache/operator_cache.h"
#include "engine/dispatch/dispatch.h"

namespace ascjit::engine {

struct EngineState {
  explicit EngineState(EngineOptions given);

  EngineOptions options;
  Isa isa;
  const Soc& soc;
  OperatorCache cache;
  Pool pool;
};

struct ModuleState {
  std::shared_ptr<EngineState> engine;
  frontend::Request request;
  OperatorCache::Loaded loaded;
  Origin origin;
};

/// Compiles the request, or finds it in the engine's cache.
std::shared_ptr<const ModuleState> make_module(std::shared_ptr<EngineState> engine,
                                               frontend::Request request);

struct KernelState {
  KernelState(std::shared_ptr<const ModuleState> owner, std::size_t position)
      : module(std::move(owner)), index(position) {}

  std::shared_ptr<const ModuleState> module;
  std::size_t index;
  mutable History history;
};

}  // namespace ascjit::engine
