#pragma once

#include <ascjit/signature.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ascjit::cli {

/// Writes `values` ("7", or "1,2,3" for an array) to `path` ("rows", "shape[2]") of the struct in
/// `bytes`, and marks those bytes in `assigned`. Throws UsageError, also if they were marked
/// before.
void set_field(const Parameter& parameter, std::string_view path, std::string_view values,
               std::span<std::byte> bytes, std::vector<bool>& assigned);

/// The names of the fields that have no byte marked.
std::vector<std::string> unset_fields(const Parameter& parameter,
                                      const std::vector<bool>& assigned);

/// "float *x", or "int n".
std::string declaration(const Parameter& parameter);

/// "rows", or "shape[4]" for an array.
std::string declarator(const Field& field);

}  // namespace ascjit::cli
