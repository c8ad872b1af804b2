#pragma once

// Parsers for the values of options. All failures throw UsageError.
#include <ascjit/arg.h>
#include <ascjit/array.h>
#include <ascjit/error.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ascjit::cli {

/// NAME=VALUE, split at the first '='.
struct Assignment {
  std::string name, value;
};
Assignment parse_assignment(std::string_view text);

/// DTYPE[:SHAPE].
struct TypeSpec {
  std::optional<DType> dtype{};
  std::optional<Shape> shape{};
};
TypeSpec parse_type(std::string_view text);

/// FILE[:DTYPE[:SHAPE]], where FILE may contain colons too. A final ':' means that everything
/// before it is FILE.
struct FileSpec {
  std::filesystem::path file;
  TypeSpec type{};
};
FileSpec parse_file(std::string_view text);
/// The same, but if a file with the whole text as its name exists in `folder`, that file is used.
FileSpec parse_input(const std::string& text, const std::filesystem::path& folder = {});

/// A decimal or 0x number from `least` to `most`.
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
/// A finite number that is not negative.
double parse_amount(std::string_view text);
/// A number that fits `dtype`.
Arg parse_number(std::string_view text, DType dtype);

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");

/// Throws UsageError with `option`, then `error`, and a hint if either has a full-width separator.
[[noreturn]] void refuse_option(const std::string& option, const Error& error);

/// Runs `action`, and prefixes its UsageError or the binder's ArgumentError with `option`.
auto in_option(const std::string& option, const auto& action) {
  try {
    return action();
  } catch (const UsageError& error) {
    refuse_option(option, error);
  } catch (const ArgumentError& error) {
    refuse_option(option, error);
  }
}

}  // namespace ascjit::cli
