#pragma once

#include "cli/options.h"

namespace ascjit::cli {

/// `options`, with a struct TilingData made from the --set options for the parameter that the
/// source gives to GET_TILING_DATA, if there is one. Throws UsageError.
Options with_tiling_struct(Options options);

}  // namespace ascjit::cli
