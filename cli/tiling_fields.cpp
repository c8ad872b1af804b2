#include "cli/tiling_fields.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <system_error>

#include "cli/specs.h"

namespace ascjit::cli {
namespace {

bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The second argument of GET_TILING_DATA; empty if there is none, or the source names its struct.
std::string tiling_parameter(const std::filesystem::path& source) {
  if (std::error_code ignored; !is_regular_file(source, ignored)) return {};
  std::ifstream stream(source);
  std::string text(std::istreambuf_iterator<char>(stream), {});
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  const std::size_t end = text.find(')', text.find("GET_TILING_DATA("));
  if (end == std::string::npos || text.find("REGISTER_TILING_DEFAULT(") != std::string::npos) {
    return {};
  }
  const std::size_t start = text.rfind(',', end) + 1;
  return text.substr(start, end - start);
}

bool fits(const std::string& values, DType dtype) {
  try {
    for (const std::string& value : split(values, ',')) parse_number(value, dtype);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

DType type_for(const std::string& values) {
  if (values == "true" || values == "false") return DType::boolean;
  if (values.find('.') != std::string::npos) return DType::f32;
  for (const DType dtype : {DType::u32, DType::i32, DType::i64, DType::u64}) {
    if (fits(values, dtype)) return dtype;
  }
  return DType::f32;
}

std::string spelling_of(DType dtype) {
  constexpr const char* floats[] = {"half", "bfloat16_t", "float", "double"};
  if (is_floating(dtype)) return floats[static_cast<int>(dtype)];
  if (dtype == DType::boolean) return "bool";
  return (name_of(dtype).starts_with('u') ? "uint" : "int") + std::to_string(8 * size_of(dtype)) +
         "_t";
}

/// Takes any :DTYPE off `value`.
std::string member_for(const std::string& field, std::string& value) {
  if (field.empty() || !std::ranges::all_of(field, is_word_part)) {
    throw UsageError(
        "with no tiling struct, a field is a plain name; write an array as NAME=1,2,3");
  }
  const std::size_t colon = value.find(':');
  const DType dtype =
      colon != std::string::npos ? *parse_type(value.substr(colon + 1)).dtype : type_for(value);
  value = value.substr(0, colon);
  const std::size_t count = split(value, ',').size();
  return spelling_of(dtype) + ' ' + field + (count > 1 ? '[' + std::to_string(count) + ']' : "");
}

}  // namespace

Options with_tiling_struct(Options options) {
  std::vector<std::string>& settings = options.bindings.set;
  const std::string prefix = (settings.empty() ? "" : tiling_parameter(options.source)) + '.';
  if (prefix == ".") return options;
  std::string members;
  for (std::string& text : settings) {
    if (!text.starts_with(prefix)) continue;
    in_option("--set " + text, [&] {
      Assignment spec = parse_assignment(text);
      members += "  " + member_for(spec.name.substr(prefix.size()), spec.value) + ";\n";
      text = spec.name + '=' + spec.value;
    });
  }
  if (members.empty()) return options;
  options.compile.defines.emplace_back("ASCJIT_TILING_HEADER=<ascjit_tiling_data.h>");
  options.compile.headers["ascjit_tiling_data.h"] =
      "struct TilingData {\n" + members + "};\nusing __ascjit_tiling = TilingData;\n";
  return options;
}

}  // namespace ascjit::cli
