#pragma once

#include <ascjit/ascjit.h>

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/coverage_file.h"
#include "cli/file_guard.h"
#include "cli/page_file.h"

namespace ascjit::cli {

using Json = nlohmann::ordered_json;

/// The exit status.
enum class Status {
  ok = 0,
  mismatch = 1,
  usage_error = 2,
  compile_error = 3,
  kernel_fault = 4,
  internal_error = 70,
};

/// The version of the JSON documents. Members may be added without changing it.
inline constexpr int json_format = 1;

/// A text as an array, so that it can be saved like one.
Array bytes_of(std::string_view text);

/// All of the program's output. Results go to standard output, immediately as text or at the end as
/// one JSON document. Diagnostics go to standard error in both cases.
class Report {
 public:
  explicit Report(bool json);
  ~Report();

  /// Each distinct diagnostic is reported once.
  void diagnose(const Diagnostic& diagnostic);
  void warn(const std::string& message);
  /// What to try next. It is for a person, so --json drops it.
  void hint(const std::string& message);
  /// See EngineOptions::on_note. finish() sums the notes up.
  void note(const Diagnostic& note);
  /// What a kernel printed.
  void printed(std::string_view text);
  /// While an OutputCapture lives, that text goes through it, in order with the host code's.
  void set_captured(bool captured) { captured_ = captured; }
  /// Printed as it is, or stored under `key`.
  void text(const char* key, const std::string& text);

  void command(const std::string& name);
  void version();
  void module(const Module& module);
  /// `quietly` keeps it out of the text.
  void listing(const std::vector<Signature>& kernels, const std::vector<Signature>& templates,
               bool quietly);
  void fusion(const std::vector<Diagnostic>& notes);
  void launch(const Engine& engine, const Soc& soc, const Kernel& kernel, std::uint32_t blocks);
  void definition(const OperatorSignature& signature);
  void tiling(const OperatorPlan& plan);
  void comparison(const std::string& name, const std::filesystem::path& file,
                  const Comparison& result);
  void output(const std::string& name, const std::filesystem::path& file, const Array& array);
  /// Saves the first trace as `file`, and later ones as NAME.2.json and so on.
  void trace(const Trace& trace, std::filesystem::path file);
  /// Over several launches of a kernel, the text shows each line and kind of advice once.
  void advice(const Trace& trace);
  /// finish() saves what is added to it, unless the command has failed before any launch.
  CoverageFile& start_coverage(const std::filesystem::path& file);
  CoverageFile* coverage() { return coverage_.get(); }
  void cache(const CacheInfo& info);
  void cache_cleared(const CacheInfo& before);

  /// For a command with its own output: a line that --json drops, and the document.
  void say(const std::string& line) const;
  Json& document() { return *document_; }

  /// The files that the command reads and writes. Those of a reported module are among them.
  FileGuard& files() { return files_; }

  /// From now on, what is reported also goes on this page, which finish() writes.
  PageFile& start_page(const std::filesystem::path& file, const std::string& title);
  /// Null without --html.
  PageFile* page() { return page_.get(); }

  bool is_json() const { return json_; }
  /// Makes a host program's exit status ours, if all else goes well.
  void pass_on(int exit_status) { passed_on_ = exit_status & 0xFF; }

  /// Reports `error` and returns `status`.
  Status fail(Status status, const Error& error);
  /// The document as it would be if the program ended now.
  std::string render(Status status) const;
  /// What standard output should get if `fault` kills the program.
  std::string render_crash(const Diagnostic& fault) const;
  /// Prints the document, if one is wanted, and returns the exit status.
  int finish(Status status) const;

 private:
  void summarize_notes() const;
  /// Like say(), but it does not mix with a host program's output.
  void remark(const std::string& line) const;
  Status save_coverage(Status status) const;
  Status save_page(Status status) const;

  bool json_;
  bool captured_ = false;
  int passed_on_ = 0;
  std::unique_ptr<Json> document_;
  std::unique_ptr<CoverageFile> coverage_;
  std::set<std::string> diagnosed_;
  std::size_t waived_ = 0;
  std::map<std::string, std::vector<std::string>> unchecked_;  ///< Places, by the reason.
  FileGuard files_;
  std::unique_ptr<PageFile> page_;
};

}  // namespace ascjit::cli
