#include "cli/bindings.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "cli/data_file.h"

namespace ascjit::cli {
namespace {

using Kind = Parameter::Kind;

/// FNV-1a, so that a buffer's values depend on its name but not on the other options.
std::uint64_t seed_for(const std::string& name, std::uint64_t seed) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash ^ seed;
}

/// Whether `array`, loaded from `spec`, is u8 only because no type was given.
bool is_raw(const Array& array, const FileSpec& spec) {
  return !spec.type.dtype && !is_npy_name(spec.file) && array.dtype() == DType::u8;
}

std::string how_to_bind(const Parameter& parameter) {
  const std::string& name = parameter.name;
  if (parameter.kind == Kind::scalar) return "--set " + name + "=VALUE";
  if (parameter.kind == Kind::structure && parameter.fields.empty()) {
    return fmt::format("--zeros {}=u8:{}", name, parameter.size);
  }
  if (!parameter.fields.empty()) return "--set " + name + ".FIELD=VALUE or --in " + name + "=FILE";
  // An operator's tensors are not pointers, and take no --set.
  const bool is_pointer = parameter.type.find('*') != std::string::npos;
  return fmt::format("--in {0}=FILE, --out {0}=FILE:DTYPE:SHAPE, --zeros, --random or --expect{1}",
                     name, is_pointer ? "; if it is unused, --set " + name + "=null" : "");
}

}  // namespace

Arg Bindings::Slot::arg() {
  if (value) return *value;
  const std::span<std::byte> bytes = array->bytes();
  if (parameter.kind == Kind::structure) return Arg::Bytes{bytes.data(), bytes.size()};
  const Arg buffer =
      Arg::Buffer{bytes.data(), bytes.size(), raw ? std::nullopt : std::optional(array->dtype())};
  return unwritten ? buffer.as_unwritten() : buffer;
}

void Bindings::Slot::make_output(DType dtype, const Shape& shape) {
  array = Array::zeros(dtype, shape);
  unwritten = true;
}

void Bindings::Slot::claim(const std::string& option) {
  if (!bound_by.empty()) {
    throw UsageError("'" + parameter.name + "' is bound twice: " + bound_by + " binds it too");
  }
  bound_by = option;
}

void Bindings::Slot::adopt(std::optional<DType> dtype) {
  if (!dtype) return;
  if (std::exchange(raw, false)) array->reinterpret(*dtype);
  if (array->dtype() != *dtype) {
    throw UsageError(fmt::format("'{}' holds {} (from {}), not {}", parameter.name,
                                 name_of(array->dtype()), bound_by, name_of(*dtype)));
  }
}

Bindings::Bindings(const Signature& signature, const BindingOptions& options, Report& report,
                   const std::function<void(Bindings&)>& complete)
    : binder_(signature), tolerance_(options.tolerance) {
  for (const Parameter& parameter : signature.parameters) slots_.push_back({parameter});

  const auto each = [](const char* flag, const std::vector<std::string>& texts, const auto& bind) {
    for (const std::string& text : texts) {
      const std::string option = flag + (' ' + text);
      in_option(option, [&] { bind(parse_assignment(text), option); });
    }
  };
  // Options that create a buffer come before those that change or describe one.
  each("--in", options.in, [&](auto&&... a) { bind_file(a...); });
  each("--zeros", options.zeros, [&](auto&&... a) { bind_generated(a..., std::nullopt); });
  each("--random", options.random, [&](auto&&... a) { bind_generated(a..., options.seed); });
  each("--out", options.out, [&](auto&&... a) { bind_output(a...); });
  each("--set", options.set, [&](auto&&... a) { bind_value(a...); });
  take_structs();
  if (complete) complete(*this);
  each("--expect", options.expect, [&](auto&&... a) { bind_expectation(a...); });
  for (const std::string& name : options.constants) {
    in_option("--const " + name, [&] { make_constant(find(name)); });
  }
  resolve_output_types();
  require_all_bound();

  for (const Slot& slot : slots_) {
    if (const auto unset = binder_.unset_fields(slot.parameter.name); !unset.empty()) {
      report.warn(fmt::format("fields of '{}' that no --set gives are 0: {}", slot.parameter.name,
                              join(unset)));
    }
  }
}

Bindings::Slot& Bindings::find(const std::string& name) { return slots_[binder_.index_of(name)]; }

Bindings::Slot& Bindings::find_array(const std::string& name) {
  Slot& slot = find(name);
  if (slot.parameter.kind == Kind::scalar) {
    throw UsageError("'" + name + "' is a scalar; use " + how_to_bind(slot.parameter));
  }
  return slot;
}

Array* Bindings::array(const std::string& name) {
  std::optional<Array>& array = find(name).array;
  return array ? &*array : nullptr;
}

void Bindings::infer(const std::string& name, DType dtype, const std::optional<Shape>& shape) {
  Slot& slot = find(name);
  slot.parameter.dtype = dtype;
  if (!shape) return;
  slot.claim("the operator's inference");
  slot.make_output(dtype, *shape);
}

void Bindings::fill_outputs() {
  for (Slot& slot : slots_) {
    if (slot.unwritten) fill_unwritten(slot.array->bytes());
  }
}

void Bindings::bind_file(const Assignment& spec, const std::string& option) {
  Slot& slot = find_array(spec.name);
  slot.claim(option);
  const FileSpec file = parse_input(spec.value);
  slot.array = load_data(file);
  slot.raw = is_raw(*slot.array, file);
  if (slot.raw) slot.adopt(slot.parameter.dtype);
}

void Bindings::bind_generated(const Assignment& spec, const std::string& option,
                              std::optional<std::uint64_t> seed) {
  Slot& slot = find_array(spec.name);
  slot.claim(option);
  const auto [dtype, shape] = parse_type(spec.value);
  if (!shape) throw UsageError("the form is NAME=DTYPE:SHAPE, such as x=f16:8x2048");
  slot.array = seed ? Array::random(*dtype, *shape, seed_for(spec.name, *seed))
                    : Array::zeros(*dtype, *shape);
}

void Bindings::bind_output(const Assignment& spec, const std::string& option) {
  Slot& slot = find_array(spec.name);
  const FileSpec file = parse_file(spec.value);
  if (file.type.shape) {
    if (!slot.bound_by.empty()) {
      throw UsageError("'" + spec.name + "' is bound twice: a shape makes a new buffer, and " +
                       slot.bound_by + " has made one; to save that, leave out :DTYPE:SHAPE");
    }
    slot.claim(option);
    slot.make_output(*file.type.dtype, *file.type.shape);
  }
  if (slot.array) slot.adopt(file.type.dtype);
  outputs_.push_back({&slot, file, option});
}

void Bindings::bind_value(const Assignment& spec, const std::string& option) {
  const std::size_t dot = spec.name.find('.');
  Slot& slot = find(spec.name.substr(0, dot));
  const Parameter& parameter = slot.parameter;
  if (dot != std::string::npos && !parameter.fields.empty()) {
    bind_field(slot, spec, option);
  } else if (dot == std::string::npos && parameter.kind == Kind::scalar) {
    slot.claim(option);
    slot.value = parse_number(spec.value, parameter.dtype.value());
  } else if (dot == std::string::npos && parameter.kind == Kind::buffer && spec.value == "null") {
    slot.claim(option);
    slot.value = Arg(nullptr);
  } else {
    throw UsageError("'" + parameter.name + "' (" + parameter.type + ") " +
                     (dot == std::string::npos ? "is no scalar" : "has no fields") + "; use " +
                     how_to_bind(parameter));
  }
}

void Bindings::bind_field(Slot& slot, const Assignment& spec, const std::string& option) {
  // Fields may also change a struct that came from a file.
  if (!std::exchange(slot.has_fields, true)) {
    slot.unwritten = false;
    if (slot.array) {
      binder_.set(slot.parameter.name, *slot.array);
    } else {
      slot.claim(option);
      slot.array = Array::zeros(DType::u8, {slot.parameter.size});
      slot.raw = true;
    }
  }
  const Field field = binder_.field(spec.name);
  std::vector<Arg> numbers;
  for (const std::string& text : split(spec.value, ',')) {
    const std::string element =
        field.count > 1 ? fmt::format("{}[{}]", spec.name, numbers.size()) : spec.name;
    if (numbers.size() < field.count && binder_.has_field_value(element)) {
      throw UsageError(fmt::format("'{}' is set twice", field.name));
    }
    numbers.push_back(parse_number(text, field.dtype));
  }
  binder_.set_elements(spec.name, numbers);
}

/// Copies the structs into the arrays, which a kernel may write and an option may save.
void Bindings::take_structs() {
  for (Slot& slot : slots_) {
    if (!slot.has_fields) continue;
    const auto packed = std::get<Arg::Bytes>(binder_.arg(slot.parameter.name).value());
    std::copy_n(static_cast<const std::byte*>(packed.data), packed.bytes,
                slot.array->bytes().begin());
  }
}

void Bindings::bind_expectation(const Assignment& spec, const std::string& option) {
  Slot& slot = find_array(spec.name);
  if (slot.value) throw UsageError("'" + spec.name + "' is null");
  if (std::ranges::count(expectations_, &slot, &Expectation::slot) != 0) {
    throw UsageError("'" + spec.name + "' is expected twice");
  }
  const FileSpec file = parse_input(spec.value);
  std::optional<DType> dtype = slot.array && !slot.raw ? slot.array->dtype() : slot.parameter.dtype;
  for (const Output& output : outputs_) {
    if (output.slot == &slot && !dtype) dtype = output.spec.type.dtype;
  }
  Array expected = load_data(file, dtype);
  const bool raw = !dtype && is_raw(expected, file);
  if (raw && (tolerance_.rtol.value_or(0) > 0 || tolerance_.atol.value_or(0) > 0)) {
    throw UsageError("a tolerance needs the file's type; add one, such as :f16");
  }
  if (!slot.array) {
    slot.claim(option);
    slot.make_output(expected.dtype(), expected.shape());
    slot.raw = raw;
  }
  if (!raw) slot.adopt(expected.dtype());
  if (slot.array->size() != expected.size()) {
    throw UsageError(
        fmt::format("the file has {} {} elements, but '{}' has {} (from {}){}", expected.size(),
                    name_of(expected.dtype()), spec.name, slot.array->size(), slot.bound_by,
                    expected.size() < slot.array->size() ? "; is the file truncated?" : ""));
  }
  expectations_.push_back({&slot, file.file, std::move(expected)});
}

void Bindings::make_constant(Slot& slot) {
  if (std::ranges::count(outputs_, &slot, &Output::slot) != 0 ||
      std::ranges::count(expectations_, &slot, &Expectation::slot) != 0) {
    throw UsageError("a constant is only read, so it cannot have --out or --expect");
  }
  slot.constant = true;
}

void Bindings::resolve_output_types() {
  for (Output& output : outputs_) {
    in_option(output.option, [&] {
      if (!output.slot->array) {
        throw UsageError("no buffer is bound to '" + output.slot->parameter.name +
                         "'; for a new one, write FILE:DTYPE:SHAPE");
      }
      output.slot->adopt(output.spec.type.dtype);
    });
  }
}

void Bindings::require_all_bound() const {
  std::vector<std::string> names;
  std::string advice;
  for (const Slot& slot : slots_) {
    if (!slot.bound_by.empty()) continue;
    const Parameter& parameter = slot.parameter;
    names.push_back("'" + parameter.name + "'");
    advice += fmt::format("\n  {}: use {}", parameter.to_string(), how_to_bind(parameter));
  }
  if (names.empty()) return;
  throw UsageError(fmt::format("kernel {} has unbound parameters: {}{}", binder_.signature().name,
                               join(names), advice));
}

std::vector<Arg> Bindings::args() {
  std::vector<Arg> args;
  args.reserve(slots_.size());
  for (Slot& slot : slots_) args.push_back(slot.arg());
  return args;
}

std::vector<Constant> Bindings::constants() {
  std::vector<Constant> constants;
  for (Slot& slot : slots_) {
    if (slot.constant) constants.push_back({slot.parameter.name, slot.arg()});
  }
  return constants;
}

std::vector<Array*> Bindings::buffers() {
  std::vector<Array*> buffers;
  for (Slot& slot : slots_) {
    if (slot.array && slot.parameter.kind == Kind::buffer) buffers.push_back(&*slot.array);
  }
  return buffers;
}

bool Bindings::check(Report& report, bool quietly) const {
  bool passed = true;
  for (const Expectation& expected : expectations_) {
    const Comparison result = compare(*expected.slot->array, expected.array, tolerance_);
    if (!quietly || !result.passed()) {
      report.comparison(expected.slot->parameter.name, expected.file, result);
    }
    if (!result.passed() && expected.slot->raw && !expected.slot->has_fields) {
      report.hint(fmt::format("'{}' was compared as bytes; give its type, as in {}:f16",
                              expected.slot->parameter.name, expected.file.string()));
    }
    passed = passed && result.passed();
  }
  if (!passed && !outputs_.empty()) {
    report.diagnose({.severity = Severity::note,
                     .message = "no --out file was written, because a result differs; to keep "
                                "that result, run without --expect"});
  }
  return passed;
}

void Bindings::save(Report& report, std::vector<ArrayFile> files) const {
  for (const Output& output : outputs_) files.push_back({output.spec.file, &*output.slot->array});
  save_arrays(files);
  for (const Output& output : outputs_) {
    report.output(output.slot->parameter.name, output.spec.file, *output.slot->array);
  }
}

}  // namespace ascjit::cli
