#include <ascjit/binder.h>
#include <ascjit/memory.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <set>
#include <utility>

#include "engine/binding/arguments.h"
#include "engine/binding/messages.h"
#include "engine/data/elements.h"
#include "engine/support/names.h"

namespace ascjit {
namespace {

using engine::describe_argument;
using engine::refuse_argument;

[[noreturn]] void refuse_call(const Signature& kernel, std::string_view problem) {
  throw ArgumentError(
      fmt::format("kernel {} {}\n  it is {}", kernel.name, problem, kernel.to_string()));
}

Memory copy_of(const void* data, std::size_t bytes) {
  Memory copy(bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, copy.data());
  return copy;
}

/// Decimal, or hexadecimal after 0x.
std::optional<std::size_t> parse_index(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(hex ? 2 : 0);
  std::size_t index = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), index, hex ? 16 : 10);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(index)
                                                                             : std::nullopt;
}

/// Empty unless the buffer has a type.
std::optional<std::vector<Arg>> elements_of(const Arg& value) {
  const auto* buffer = std::get_if<Arg::Buffer>(&value.value());
  if (buffer == nullptr || !buffer->dtype || (buffer->data == nullptr && buffer->bytes != 0)) {
    return std::nullopt;
  }
  std::vector<Arg> numbers;
  data::with_element_type(*buffer->dtype, [&]<class T>(T element) {
    for (std::size_t at = 0; at + sizeof(T) <= buffer->bytes; at += sizeof(T)) {
      std::memcpy(&element, static_cast<const std::byte*>(buffer->data) + at, sizeof(T));
      numbers.emplace_back(element);
    }
  });
  return numbers;
}

void require_fields(const Signature& kernel, const Parameter& parameter) {
  if (!parameter.fields.empty() || parameter.kind == Parameter::Kind::structure) return;
  refuse_argument(kernel, parameter, "has no known fields");
}

}  // namespace

struct Binder::Slot {
  /// Makes `storage` the value, with no field set.
  void own(Memory bytes, bool are_zeros) {
    storage = std::move(bytes);
    value = Arg::Bytes{storage.data(), storage.size()};
    written.assign(storage.size(), false);
    given_empty.clear();
    from_zeros = are_zeros;
  }

  bool is_written(const Field& field) const {
    const std::size_t end = field.offset + field.count * size_of(field.dtype);
    if (end > written.size()) return false;
    return std::find(written.begin() + field.offset, written.begin() + end, true) !=
           written.begin() + end;
  }

  std::optional<Arg> value;
  Memory storage;
  std::vector<bool> written;          ///< The bytes of `storage` that were set by a field's path.
  std::set<std::string> given_empty;  ///< The arrays that were set to no elements.
  bool from_zeros = false;
};

Binder::Binder(Signature signature)
    : Binder(std::make_shared<Signature>(std::move(signature)), Shared()) {}
Binder::Binder(std::shared_ptr<const Signature> signature, Shared /*tag*/)
    : signature_(std::move(signature)), slots_(signature_->parameters.size()) {}
Binder::Binder(Binder&& other) noexcept = default;
Binder& Binder::operator=(Binder&& other) noexcept = default;
Binder::~Binder() = default;

std::optional<Arg::Buffer> engine::as_memory(const Arg& arg) {
  if (const auto* buffer = std::get_if<Arg::Buffer>(&arg.value())) return *buffer;
  if (const auto* bytes = std::get_if<Arg::Bytes>(&arg.value())) {
    return Arg::Buffer{const_cast<void*>(bytes->data), bytes->bytes, std::nullopt, false};
  }
  return std::nullopt;
}

std::size_t engine::find_parameter(const Signature& kernel, std::string_view name) {
  const std::vector<Parameter>& parameters = kernel.parameters;
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return found - parameters.begin();
  for (const Parameter& parameter : parameters) {
    if (std::ranges::count(parameter.fields, name, &Field::name) == 0) continue;
    throw ArgumentError(
        fmt::format("kernel {0} has no parameter '{1}', but it has a field '{2}.{1}'", kernel.name,
                    name, parameter.name));
  }
  throw ArgumentError(fmt::format("kernel {} has no parameter '{}'; {}{}", kernel.name, name,
                                  parameters.empty() ? "it has none" : "its parameters are ",
                                  list_names(parameters, &Parameter::name)));
}

std::size_t Binder::index_of(std::string_view parameter) const {
  return engine::find_parameter(*signature_, parameter);
}

std::size_t Binder::owner_of(std::string_view path) const {
  return index_of(path.substr(0, path.find('.')));
}

Field Binder::field(std::string_view path) const {
  const Parameter& parameter = signature_->parameters[owner_of(path)];
  require_fields(*signature_, parameter);
  path.remove_prefix(std::min(parameter.name.size() + 1, path.size()));
  const std::size_t bracket = path.ends_with(']') ? path.rfind('[') : std::string_view::npos;
  for (const Field& each : parameter.fields) {
    if (each.name == path) return each;
    if (each.name != path.substr(0, bracket)) continue;
    const auto index = parse_index(path.substr(bracket + 1, path.size() - bracket - 2));
    if (index && *index < each.count) {
      return {std::string(path), each.dtype, each.offset + *index * size_of(each.dtype), 1};
    }
    refuse_argument(
        *signature_, parameter,
        each.count == 0
            ? fmt::format("cannot take that: {} has no elements", each.to_string())
            : fmt::format("has no element {}; the index goes from 0 to {}", path, each.count - 1));
  }
  refuse_argument(*signature_, parameter,
                  fmt::format("has no field '{}'; {}{}", path,
                              parameter.fields.empty() ? "it has none" : "its fields are ",
                              engine::list_names(parameter.fields, &Field::to_string)));
}

void Binder::check_call(std::size_t positional, std::span<const std::string_view> named) const {
  if (positional > slots_.size()) {
    refuse_call(*signature_,
                fmt::format("takes {} arguments, but is given {}", slots_.size(), positional));
  }
  for (const std::string_view name : named) {
    if (index_of(name) < positional || std::ranges::count(named, name) > 1) {
      refuse_call(*signature_, fmt::format("is given argument '{}' twice", name));
    }
  }
}

Binder& Binder::set(std::string_view name, const Arg& value) {
  if (name.find('.') == std::string_view::npos) return set_at(index_of(name), value);
  const std::optional<std::vector<Arg>> elements = elements_of(value);
  return set_elements(name, elements ? std::span(*elements) : std::span(&value, 1));
}

Binder& Binder::set_at(std::size_t index, const Arg& value) {
  check_call(std::max(index, index + 1));  // the sum may wrap
  Slot slot;
  slot.value = value;
  const auto* bytes = std::get_if<Arg::Bytes>(&value.value());
  if (bytes != nullptr && bytes->data != nullptr) {
    slot.own(copy_of(bytes->data, bytes->bytes), /*are_zeros=*/false);
  }
  slots_[index] = std::move(slot);
  return *this;
}

Binder& Binder::set_elements(std::string_view path, std::span<const Arg> numbers) {
  const std::size_t index = owner_of(path);
  const Parameter& parameter = signature_->parameters[index];
  const Field target = field(path);
  if (numbers.size() > target.count) {
    refuse_argument(
        *signature_, parameter,
        fmt::format("is given too many: {} values in {}", numbers.size(), target.to_string()));
  }
  const std::size_t width = size_of(target.dtype);
  std::vector<std::byte> packed(numbers.size() * width);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (store_scalar(numbers[i], target.dtype, &packed[i * width])) continue;
    refuse_argument(*signature_, parameter,
                    fmt::format("cannot hold {} in field '{}' ({})", describe_argument(numbers[i]),
                                target.name, name_of(target.dtype)));
  }

  Slot& slot = slots_[index];
  if (!slot.value) zero(parameter.name);
  const std::optional<Arg::Buffer> given = engine::as_memory(*slot.value);
  if (!given || given->data == nullptr || given->bytes < parameter.size) {
    refuse_argument(*signature_, parameter,
                    fmt::format("takes {} bytes, but is given {}", parameter.size,
                                describe_argument(*slot.value)));
  }
  if (given->data != slot.storage.data()) {
    slot.own(copy_of(given->data, given->bytes), /*are_zeros=*/false);
  }
  std::ranges::copy(packed, slot.storage.data() + target.offset);
  std::fill_n(slot.written.begin() + target.offset, packed.size(), true);
  if (numbers.empty()) slot.given_empty.insert(target.name);
  return *this;
}

Binder& Binder::zero(std::string_view parameter) {
  const std::size_t index = index_of(parameter);
  require_fields(*signature_, signature_->parameters[index]);
  slots_[index].own(Memory(signature_->parameters[index].size), /*are_zeros=*/true);
  return *this;
}

bool Binder::has_value(std::size_t index) const {
  return index < slots_.size() && slots_[index].value;
}

bool Binder::has_field_value(std::string_view path) const {
  return slots_[owner_of(path)].is_written(field(path));
}

std::vector<std::string> Binder::unset_fields(std::string_view parameter) const {
  const std::size_t index = index_of(parameter);
  const Slot& slot = slots_[index];
  std::vector<std::string> names;
  if (!slot.from_zeros) return names;
  for (const Field& each : signature_->parameters[index].fields) {
    if (!slot.is_written(each) && !slot.given_empty.contains(each.name)) names.push_back(each.name);
  }
  return names;
}

Arg Binder::arg(std::string_view parameter) const {
  const std::optional<Arg>& value = slots_[index_of(parameter)].value;
  if (!value) refuse_call(*signature_, fmt::format("is missing argument '{}'", parameter));
  return *value;
}

std::vector<Arg> Binder::args() const {
  std::vector<Arg> values;
  values.reserve(slots_.size());
  std::vector<std::string_view> missing;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].value) {
      values.push_back(*slots_[i].value);
    } else {
      missing.push_back(signature_->parameters[i].name);
    }
  }
  if (missing.empty()) return values;
  refuse_call(*signature_, fmt::format("is missing argument{} '{}'", missing.size() > 1 ? "s" : "",
                                       fmt::join(missing, "', '")));
}

}  // namespace ascjit
