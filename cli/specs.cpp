#include "cli/specs.h"

#include <fmt/format.h>
#include <charconv>
#include <cmath>
#include <utility>

namespace ascjit::cli {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string in_quotes(std::string_view text) { return "'" + std::string(text) + "'"; }

/// The whole of `text` as a T.
template <class T, class... Base>
std::optional<T> read(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> read_unsigned(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  return hex ? read<std::uint64_t>(text.substr(2), 16) : read<std::uint64_t>(text);
}

std::optional<Arg> read_number(std::string_view text, bool floating) {
  if (text == "true" || text == "false") return Arg(text == "true");
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto whole = read_unsigned(text)) return Arg(*whole);
  // A floating type keeps the sign of -0.
  if (const auto whole = read<std::int64_t>(text); whole && !floating) return Arg(*whole);
  if (const auto real = read<double>(text)) return Arg(*real);
  return std::nullopt;
}

/// Where FILE ends in FILE[:DTYPE[:SHAPE]].
std::size_t end_of_file(std::string_view text) {
  const std::size_t last = text.rfind(':');
  if (last == npos || text.find('/', last) != npos) return npos;
  const std::size_t before = last == 0 ? npos : text.rfind(':', last - 1);
  if (before != npos && parse_dtype(text.substr(before + 1, last - before - 1))) return before;
  if (parse_dtype(text.substr(last + 1))) return last;
  // After a data file's extension, what follows is a mistyped suffix and not part of the name.
  for (const std::size_t colon : {last, before}) {
    const std::string_view name = text.substr(0, colon);
    if (name.ends_with(".npy") || name.ends_with(".bin")) return name.size();
  }
  return npos;
}

}  // namespace

Assignment parse_assignment(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == npos || equals == 0) throw UsageError("the form is NAME=..., with a name first");
  if (equals + 1 == text.size()) throw UsageError("nothing follows the '='");
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

TypeSpec parse_type(std::string_view text) {
  const std::size_t colon = text.find(':');
  TypeSpec type{.dtype = parse_dtype(text.substr(0, colon))};
  if (!type.dtype) {
    std::vector<std::string> names;
    for (int i = 0; i <= static_cast<int>(DType::boolean); ++i) {
      names.emplace_back(name_of(static_cast<DType>(i)));
    }
    throw UsageError(in_quotes(text.substr(0, colon)) + " is not a type; the types are " +
                     join(names));
  }
  if (colon != npos) type.shape = parse_shape(text.substr(colon + 1));
  return type;
}

FileSpec parse_file(std::string_view text) {
  const std::size_t end = text.ends_with(':') ? text.size() - 1 : end_of_file(text);
  FileSpec spec{.file = text.substr(0, end)};
  if (spec.file.empty()) throw UsageError("the file has no name");
  if (end < text.size() - 1) spec.type = parse_type(text.substr(end + 1));
  return spec;
}

FileSpec parse_input(const std::string& text, const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::exists(folder / text, error) ? FileSpec{text} : parse_file(text);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto count = read_unsigned(text);
  if (count && *count >= least && *count <= most) return *count;
  throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

double parse_amount(std::string_view text) {
  const auto amount = read<double>(text);
  if (amount && std::isfinite(*amount) && *amount >= 0) return *amount;
  throw UsageError(in_quotes(text) + " is not a finite number of 0 or more");
}

Arg parse_number(std::string_view text, DType dtype) {
  const std::optional<Arg> number = read_number(text, is_floating(dtype));
  if (!number) throw UsageError(in_quotes(text) + " is not a number");
  // Beyond 2^53 a double may have rounded what was typed to some other integer.
  const auto* real = std::get_if<double>(&number->value());
  const bool rounded = real != nullptr && !is_floating(dtype) && std::fabs(*real) >= 0x1p53;
  std::uint64_t scratch = 0;
  if (rounded || !store_scalar(*number, dtype, &scratch)) {
    throw UsageError(std::string(text) + " does not fit " + std::string(name_of(dtype)));
  }
  return *number;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> items(1);
  for (const char c : text) {
    if (c == separator) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

void refuse_option(const std::string& option, const Error& error) {
  const std::string text = option + ": " + error.what();
  for (const auto& [wide, ascii] : {std::pair("：", ':'), {"，", ','}, {"＝", '='}, {"。", '.'}}) {
    if (text.find(wide) == npos) continue;
    throw UsageError(
        fmt::format("{}\n  '{}' is full-width; did you mean '{}'?", text, wide, ascii));
  }
  throw UsageError(text);
}

}  // namespace ascjit::cli
