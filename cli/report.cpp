#include "cli/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <span>

namespace ascjit::cli {
namespace {

void write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  // Keeps the two streams in order when they share a file.
  std::fflush(stream);
}

const char* name_of(Status status) {
  constexpr const char* names[] = {"ok", "mismatch", "usage_error", "compile_error",
                                   "kernel_fault"};
  return status == Status::internal_error ? "internal_error" : names[static_cast<int>(status)];
}

/// JSON has no NaN or infinity.
Json number(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  return value;
}

Json number(const Mismatch::Number& value) {
  if (const auto* real = std::get_if<double>(&value)) return number(*real);
  return std::visit([](auto whole) { return Json(whole); }, value);
}

Json json_of(const SourceLocation& at) {
  if (at.file.empty()) return nullptr;
  return {{"file", at.file}, {"line", at.line}, {"column", at.column}};
}

Json json_of(const Diagnostic& diagnostic);
Json json_of(const Signature& signature);
Json json_of(const Parameter& parameter);

Json json_of(const Field& field) {
  return {{"name", field.name},
          {"dtype", name_of(field.dtype)},
          {"offset", field.offset},
          {"count", field.count}};
}

template <class T>
Json json_of(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(json_of(item));
  return list;
}

Json json_of(const Diagnostic& diagnostic) {
  constexpr const char* severities[] = {"note", "warning", "error"};
  return {{"severity", severities[static_cast<int>(diagnostic.severity)]},
          {"location", json_of(diagnostic.location)},
          {"message", diagnostic.message},
          {"source_line", diagnostic.source_line},
          {"kernel", diagnostic.kernel.empty() ? Json() : Json(diagnostic.kernel)},
          {"block", diagnostic.block ? Json(*diagnostic.block) : Json()},
          {"notes", json_of(diagnostic.notes)},
          {"check", diagnostic.check.empty() ? Json() : Json(diagnostic.check)},
          {"count", diagnostic.count}};
}

Json json_of(const Parameter& parameter) {
  constexpr const char* kinds[] = {"buffer", "scalar", "struct"};
  return {{"name", parameter.name},
          {"type", parameter.type},
          {"kind", kinds[static_cast<int>(parameter.kind)]},
          {"dtype", parameter.dtype ? Json(name_of(*parameter.dtype)) : Json()},
          {"size", parameter.size},
          {"fields", json_of(parameter.fields)},
          {"struct",
           parameter.fields.struct_name.empty() ? Json() : Json(parameter.fields.struct_name)}};
}

Json json_of(const Signature& signature) {
  return {{"name", signature.name},
          {"location", json_of(signature.location)},
          {"parameters", json_of(signature.parameters)}};
}

Json json_of(const std::optional<Mismatch>& mismatch) {
  if (!mismatch) return nullptr;
  return {{"index", mismatch->index},
          {"position", mismatch->position},
          {"actual", number(mismatch->actual)},
          {"expected", number(mismatch->expected)},
          {"error", number(mismatch->error)}};
}

std::string text_of(const char* kind, const Signature& signature) {
  std::string text = fmt::format("{}:{}: {} {}", signature.location.file, signature.location.line,
                                 kind, signature.to_string());
  for (const Parameter& parameter : signature.parameters) {
    for (const Field& field : parameter.fields) {
      text += fmt::format("\n  {}.{}: {}", parameter.name, field.to_string(), name_of(field.dtype));
    }
  }
  return text;
}

std::string size_text(std::uint64_t bytes) {
  const bool small = bytes < 1U << 20;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (small ? 0x1p10 : 0x1p20),
                     small ? "KiB" : "MiB");
}

std::string rendered(Json document, Status status, int passed_on = 0) {
  const bool programs = status == Status::ok && passed_on != 0;
  document["status"] = programs ? "program_failed" : name_of(status);
  document["exit_status"] = programs ? passed_on : static_cast<int>(status);
  // Source lines, paths and what kernels print may be in any encoding.
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Array bytes_of(std::string_view text) {
  Array bytes = Array::zeros(DType::u8, {text.size()});
  std::ranges::copy(text, bytes.as<char>().begin());
  return bytes;
}

Report::Report(bool json)
    : json_(json),
      document_(std::make_unique<Json>(Json{{"format", json_format},
                                            {"version", ascjit::version()},
                                            {"command", nullptr},
                                            {"status", nullptr},
                                            {"exit_status", nullptr},
                                            {"error", nullptr},
                                            {"diagnostics", Json::array()},
                                            {"printed", ""},
                                            {"comparisons", Json::array()},
                                            {"outputs", Json::array()}})) {}

Report::~Report() = default;

void Report::diagnose(const Diagnostic& diagnostic) {
  const std::string text = diagnostic.to_string();
  if (!diagnosed_.insert(text).second) return;
  write(stderr, (diagnostic.location.file.empty() ? "ascjit: " : "") + text + '\n');
  document()["diagnostics"].push_back(json_of(diagnostic));
  if (page_) page_->add(diagnostic);
}

void Report::warn(const std::string& message) {
  diagnose({.severity = Severity::warning, .message = message});
}

void Report::hint(const std::string& message) {
  if (!json_ && diagnosed_.insert(message).second) write(stderr, "ascjit: note: " + message + '\n');
}

void Report::note(const Diagnostic& note) {
  const std::string place = fmt::format("{}:{}", note.location.file, note.location.line);
  if (!diagnosed_.insert(place + note.check + (note.check.empty() ? note.message : "")).second) {
    return;
  }
  document()[note.check.empty() ? "unchecked" : "waived"].push_back(json_of(note));
  if (page_) page_->add_note(note);
  if (note.check.empty()) {
    unchecked_[note.message].push_back(place);
  } else {
    ++waived_;
  }
}

void Report::remark(const std::string& line) const {
  (*document_)["command"] == "exec" ? write(stderr, line + '\n') : say(line);
}

void Report::summarize_notes() const {
  constexpr std::size_t most_places = 3;
  if (waived_ != 0) {
    remark(fmt::format("check: {} finding{} waived", waived_, waived_ == 1 ? "" : "s"));
  }
  for (const auto& [reason, places] : unchecked_) {
    const std::span shown = std::span(places).first(std::min(places.size(), most_places));
    const std::size_t more = places.size() - shown.size();
    say(fmt::format("check: could not check {}: {}{}", reason, fmt::join(shown, ", "),
                    more != 0 ? fmt::format(", and {} more", more) : ""));
  }
}

void Report::printed(std::string_view text) {
  if (page_ && !captured_) page_->add_printed(text);
  if (json_ && !captured_) {
    document()["printed"].get_ref<std::string&>() += text;
  } else {
    write(stdout, text);
  }
}

void Report::text(const char* key, const std::string& text) {
  document()[key] = text;
  if (!json_) write(stdout, text);
}

void Report::say(const std::string& line) const {
  if (!json_) write(stdout, line + '\n');
}

void Report::command(const std::string& name) { document()["command"] = name; }

void Report::version() { say("ascjit " + std::string(ascjit::version())); }

void Report::module(const Module& module) {
  constexpr const char* origins[] = {"compiled", "memory_cache", "disk_cache", "saved"};
  document()["origin"] = origins[static_cast<int>(module.origin())];
  if (page_) page_->add(module);
  for (const Diagnostic& warning : module.warnings()) diagnose(warning);
  files_.reads_sources(module.files());
}

void Report::listing(const std::vector<Signature>& kernels, const std::vector<Signature>& templates,
                     bool quietly) {
  document()["kernels"] = json_of(kernels);
  document()["templates"] = json_of(templates);
  if (quietly) return;
  for (const Signature& kernel : kernels) say(text_of("kernel", kernel));
  for (const Signature& pattern : templates) say(text_of("template", pattern));
}

void Report::fusion(const std::vector<Diagnostic>& notes) {
  document()["fusion"] = json_of(notes);
  for (const Diagnostic& note : notes) write(stderr, note.to_string() + '\n');
  if (notes.empty()) write(stderr, "ascjit: note: nothing was fused\n");
}

void Report::launch(const Engine& engine, const Soc& soc, const Kernel& kernel,
                    std::uint32_t blocks) {
  document()["launch"] = {{"kernel", kernel.name()},
                          {"blocks", blocks},
                          {"threads", engine.threads()},
                          {"isa", name_of(engine.isa())},
                          {"soc", soc.name}};
}

void Report::definition(const OperatorSignature& signature) {
  document()["operator"] = {{"name", signature.name}, {"signature", signature.to_string()}};
}

void Report::tiling(const OperatorPlan& plan) {
  document()["tiling"] = {{"key", plan.tiling_key()},
                          {"bytes", plan.tiling_data().size()},
                          {"workspace_bytes", plan.workspace_bytes()}};
}

void Report::comparison(const std::string& name, const std::filesystem::path& file,
                        const Comparison& result) {
  document()["comparisons"].push_back({{"name", name},
                                       {"file", file.string()},
                                       {"passed", result.passed()},
                                       {"identical", result.identical},
                                       {"dtype", name_of(result.dtype)},
                                       {"elements", result.elements},
                                       {"mismatches", result.mismatches},
                                       {"rtol", result.rtol},
                                       {"atol", result.atol},
                                       {"max_error", number(result.max_error)},
                                       {"worst", json_of(result.worst)},
                                       {"first", json_of(result.first)},
                                       {"last", json_of(result.last)},
                                       {"tail_only", result.tail_only},
                                       {"only_zeros", result.only_zeros}});
  say(name + ": " + result.to_string());
  if (page_) page_->add(name, result);
}

void Report::output(const std::string& name, const std::filesystem::path& file,
                    const Array& array) {
  document()["outputs"].push_back({{"name", name},
                                   {"file", file.string()},
                                   {"dtype", name_of(array.dtype())},
                                   {"shape", array.shape()}});
}

void Report::trace(const Trace& trace, std::filesystem::path file) {
  Json& traces = document()["traces"];
  if (!traces.empty()) {
    file.replace_extension(fmt::format("{}{}", traces.size() + 1, file.extension().string()));
    files_.check({file, "--trace"});
  }
  save_array(file, bytes_of(trace.json));
  traces.push_back({{"kernel", trace.kernel},
                    {"file", file.string()},
                    {"model_cycles", trace.cycles},
                    {"bytes_in", trace.bytes_in},
                    {"bytes_out", trace.bytes_out},
                    {"lanes_used", trace.lanes_used},
                    {"lanes_offered", trace.lanes_offered},
                    {"calls", trace.calls},
                    {"busy_cycles", trace.busy_cycles},
                    {"limiting_pipe", trace.limiting_pipe},
                    {"peak_bytes", trace.peak_bytes}});
  say(trace.summary());
}

void Report::advice(const Trace& trace) {
  document()["advice"].push_back({{"kernel", trace.kernel},
                                  {"model_cycles", trace.cycles},
                                  {"limiting_pipe", trace.limiting_pipe},
                                  {"notes", json_of(trace.advice)}});
  for (const Diagnostic& note : trace.advice) {
    const std::string place = fmt::format("{}:{}", note.location.file, note.location.line);
    if (diagnosed_.insert(place + note.check).second) diagnose(note);
  }
  if (!diagnosed_.insert(trace.kernel + ' ' + trace.limiting_pipe).second) return;
  static const std::map<std::string, std::string> limits = {
      {"S", "S (scalar code)"},
      {"V", "V (vector ops)"},
      {"M", "M (matrix products)"},
      {"MTE1", "MTE1 (copies from L1)"},
      {"MTE2", "MTE2 (copies from global memory)"},
      {"MTE3", "MTE3 (copies from the unified buffer)"},
      {"FIX", "FIX (copies from L0C)"},
      {"", "none"}};
  const std::size_t notes = trace.advice.size();
  remark(fmt::format(
      "advice for {}: the limiting pipe is {}; {} note{}, by a cost model and not device timing",
      trace.kernel, limits.at(trace.limiting_pipe), notes, notes == 1 ? "" : "s"));
}

CoverageFile& Report::start_coverage(const std::filesystem::path& file) {
  coverage_ = std::make_unique<CoverageFile>(file, files_);
  return *coverage_;
}

Status Report::save_coverage(Status status) const try {
  if (status != Status::ok && coverage_->empty()) return status;
  coverage_->record(*document_);
  coverage_->save();
  remark(coverage_->summary());
  return status;
} catch (const UsageError& error) {
  write(stderr, fmt::format("ascjit: error: {}\n", error.what()));
  if (status != Status::ok || passed_on_ != 0) return status;
  (*document_)["error"] = error.what();
  return Status::usage_error;
}

void Report::cache(const CacheInfo& info) {
  document()["cache"] = {{"dir", info.dir.string()},
                         {"entries", info.entries},
                         {"bytes", info.bytes},
                         {"limit_bytes", info.limit_bytes}};
  say(fmt::format("folder:  {}\nentries: {}\nsize:    {} of at most {}", info.dir.string(),
                  info.entries, size_text(info.bytes), size_text(info.limit_bytes)));
}

void Report::cache_cleared(const CacheInfo& before) {
  document()["removed"] = {{"entries", before.entries}, {"bytes", before.bytes}};
  say(fmt::format("removed: {} ({})", before.entries, size_text(before.bytes)));
}

Status Report::fail(Status status, const Error& error) {
  document()["error"] = error.what();
  for (const Diagnostic& diagnostic : error.diagnostics()) diagnose(diagnostic);
  if (error.diagnostics().empty()) {
    const char* blame = status == Status::internal_error ? "a bug in ascjit: " : "";
    diagnose({.message = blame + std::string(error.what())});
  }
  return status;
}

std::string Report::render(Status status) const { return rendered(*document_, status, passed_on_); }

std::string Report::render_crash(const Diagnostic& fault) const {
  if (!json_) return {};
  Json document = *document_;
  document["error"] = fault.to_string();
  document["diagnostics"].push_back(json_of(fault));
  return rendered(std::move(document), Status::kernel_fault);
}

PageFile& Report::start_page(const std::filesystem::path& file, const std::string& title) {
  page_ = std::make_unique<PageFile>(file, title, files_, *document_);
  return *page_;
}

Status Report::save_page(Status status) const try {
  page_->finish(status == Status::ok && passed_on_ != 0 ? "program_failed" : name_of(status),
                passed_on_);
  return status;
} catch (const std::exception& error) {
  write(stderr, fmt::format("ascjit: error: the page was not written: {}\n", error.what()));
  return status == Status::ok && passed_on_ == 0 ? Status::usage_error : status;
}

int Report::finish(Status status) const {
  if (coverage_) status = save_coverage(status);
  summarize_notes();
  if (page_) status = save_page(status);
  if (json_) write(stdout, render(status));
  if (std::ferror(stdout) != 0 && status == Status::ok) {
    write(stderr, "ascjit: error: cannot write to standard output\n");
    status = Status::usage_error;
  }
  return status == Status::ok ? passed_on_ : static_cast<int>(status);
}

}  // namespace ascjit::cli
