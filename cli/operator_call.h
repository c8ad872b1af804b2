#pragma once

// An operator's arguments, from the same options as a kernel's.

#include <ascjit/operator.h>

#include "cli/bindings.h"
#include "cli/options.h"
#include "cli/report.h"

namespace ascjit::cli {

struct OperatorCall {
  Bindings bindings;
  OperatorPlan plan;  ///< Borrows from the bindings.
};

/// The operator of the project `options.source`.
Operator load_operator(const Engine& engine, const Options& options, Report& report);

/// Every operator of `options.projects`.
std::vector<Operator> load_projects(const Engine& engine, const Options& options, Report& report);

/// Reads the inputs, has the project infer the outputs, and tiles.
OperatorCall plan_call(const Operator& op, const Options& options, Report& report);

}  // namespace ascjit::cli
