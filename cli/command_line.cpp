// The only file that sees CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>
#include <map>

#include "cli/commands.h"
#include "cli/crash_guard.h"
#include "cli/output_capture.h"
#include "cli/specs.h"

namespace ascjit::cli {
namespace {

using Text = const std::string&;

/// Declares options under one heading of a command's help. Values are converted by specs.h, whose
/// rules are stricter than CLI11's (no octal, no wrapping of negatives).
class Section {
 public:
  Section(CLI::App& command, std::string heading)
      : command_(command), heading_(std::move(heading)) {}

  CLI::Option* value(Text name, Text form, Text help, std::function<void(Text)> take) const {
    CLI::callback_t take_all = [name, take = std::move(take)](const CLI::results_t& values) {
      for (Text value : values) in_option(name, [&] { take(value); });
      return true;
    };
    return command_.add_option(name, std::move(take_all), help)
        ->type_name("value")
        ->option_text(form)
        ->group(heading_);
  }

  /// An option that may be repeated, with one value each time.
  template <class T>
  void list(Text name, Text form, Text help, std::vector<T>& values) const {
    value(name, form, help, [&values](Text text) {
      values.emplace_back(text);
    })->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void flag(Text name, Text help, std::function<void()> take) const {
    command_.add_flag_callback(name, std::move(take), help)
        ->disable_flag_override()
        ->group(heading_);
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

Isa isa_from(Text name) {
  if (const std::optional<Isa> isa = parse_isa(name)) return *isa;
  std::vector<std::string> names{"baseline"};
  for (const Isa isa : supported_isas()) names.emplace_back(name_of(isa));
  throw UsageError("'" + name + "' is not a level; this CPU has " + join(names));
}

Emit emit_from(Text name) {
  if (name != "llvm" && name != "asm") throw UsageError("'" + name + "' is neither llvm nor asm");
  return name == "llvm" ? Emit::llvm : Emit::assembly;
}

/// For an option that is off while its path is empty.
std::filesystem::path file_from(Text name) {
  if (name.empty()) throw UsageError("the file's name is empty");
  return name;
}

/// The options that affect the meaning of a source.
void add_source_options(CLI::App& command, Options& o) {
  const Section add(command, "Compiling");
  add.list("-D", "NAME[=VALUE]", "Define a macro", o.compile.defines);
  add.list("-I", "FOLDER", "Look for headers here too", o.compile.include_dirs);
  add.value("--tiling-key", "N", "The key that TILING_KEY_IS tests (default 0)",
            [&](Text t) { o.compile.tiling_key = parse_count(t, 0, UINT64_MAX); });
  const std::string default_soc(known_socs().front().name);
  add.value("--soc", "NAME", "The chip to model (default " + default_soc + ")",
            [&](Text t) { o.engine.soc = t; });
  add.flag("--as-device", "Apply the device's rules and precision",
           [&] { o.engine.as_device = true; });
}

void add_compiler_options(CLI::App& command, Options& o) {
  add_source_options(command, o);
  const Section add(command, "Compiling");
  add.value("--isa", "LEVEL", "baseline, sse2, avx2, avx512 or neon (default: this CPU's best)",
            [&](Text t) { o.engine.isa = isa_from(t); });
  add.flag("-g,--debug", "Add debug information for gdb and perf; turns fusion off",
           [&] { o.compile.debug = true; });
  add.value("-O", "LEVEL", "0: as -g, and gdb can show every variable; 1 to 3: the default",
            [&](Text t) { o.compile.optimize = parse_count(t, 0, 3) != 0; });
  add.value("--timeout", "SECONDS", "End a compile, launch or host program that takes longer",
            [&](Text t) { o.timeout = std::chrono::duration<double>(parse_amount(t)); });
  add.flag("--no-fuse", "Run each op and copy separately", [&] { o.compile.fuse = false; });
  add.value("--auto-specialize", "WHEN",
            "Compile again for a launch's sizes: hot (default), never or always",
            [&](Text t) { o.engine.auto_specialize = parse_auto_specialize(t); });
  add.flag("--fusion-report", "Say what was fused, and why not", [&] { o.fusion_report = true; });
  add.flag("--no-cache", "Neither read nor write the cache folder",
           [&] { o.engine.disk_cache_bytes = 0; });
}

void add_compile_options(CLI::App& command, Options& o) {
  const Section add(command, "Compiling");
  add.value("FILE", " ", "The kernel's source, or a saved module", [&](Text t) { o.source = t; })
      ->required();
  add.value("--kernel", "NAME", "Needed when the file has several; may be 'add<half>'",
            [&](Text t) { o.kernel = t; });
  add_compiler_options(command, o);
}

/// For each command that launches kernels.
void add_engine_options(CLI::App& command, Options& o) {
  const Section add(command, "Launching");
  add.value("--threads", "N", "CPU threads (default 0: one for each CPU)",
            [&](Text t) { o.engine.threads = parse_count(t, 0, max_threads); });
  add.value("--padding", "BYTES", "Bytes allowed past a global buffer's end (default 64)",
            [&](Text t) { o.engine.padding_bytes = parse_count(t, 0, UINT64_MAX); });
}

constexpr const char* waiver_form = "CHECK[:FILE[:LINE]]";

void add_html_option(const Section& add, Options& o) {
  add.value("--html", "FILE", "Write a page about the run, whatever its outcome",
            [&](Text t) { o.html = file_from(t); });
}

/// Each of the checker's switches implies --check.
void add_check_options(CLI::App& command, Options& o, bool with_trace) {
  const Section add(command, "Checking");
  const auto check = [&o]() -> CheckOptions& {
    return o.engine.check ? *o.engine.check : o.engine.check.emplace();
  };
  add.flag("--check", "Report what would go wrong on the device", [=] { check(); });
  add.flag("--no-auto-sync", "Check as if the vendor's compiler ordered no pipes",
           [=] { check().auto_sync = false; });
  add.flag("--non-finite", "Also report the first op that makes a NaN or an infinity",
           [=] { check().non_finite = true; });
  add.value("--allow", waiver_form, "Waive these findings",
            [=](Text t) { check().allow.push_back(t); })
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!with_trace) return;
  add_html_option(add, o);
  add.value("--trace", "FILE", "Write a model of the pipes' work as Chrome trace JSON",
            [&](Text t) { o.trace = t; });
  add.flag("--advise", "Say what is likely to be slow on the device", [&] { o.advise = true; });
  add.value("--coverage", "FILE", "Write the kernels' line and branch counts, in lcov's format",
            [&](Text t) { o.coverage = file_from(t); });
}

void add_exec_options(CLI::App& command, Options& o) {
  command.add_option("FILES", o.files, "Host and device sources")->option_text("...")->required();
  add_compiler_options(command, o);
  add_engine_options(command, o);
  add_check_options(command, o, /*with_trace=*/true);
  Section(command, "Compiling")
      .list("--op", "DIR", "An operator project, to call through aclnn", o.projects);
  command.footer("What follows -- goes to the program, whose exit status is passed on.");
}

void add_launch_options(CLI::App& command, Options& o) {
  const Section add(command, "Launching");
  add.value("--blocks", "N", "Instances of the kernel (default 1)",
            [&](Text t) { o.blocks = parse_count(t, 1, max_blocks); });
  add_engine_options(command, o);
}

void add_binding_options(CLI::App& command, BindingOptions& o) {
  const Section add(command, "Arguments (every parameter must be bound)");
  const std::string file = "NAME=FILE[:DTYPE[:SHAPE]]";
  add.list("--in", file, "A .npy file, or any other file as raw bytes", o.in);
  add.list("--zeros", "NAME=DTYPE:SHAPE", "A zeroed buffer, such as z=f16:8x2048", o.zeros);
  add.list("--random", "NAME=DTYPE:SHAPE", "A buffer of random values", o.random);
  add.value("--seed", "N", "For --random (default 0)",
            [&](Text t) { o.seed = parse_count(t, 0, UINT64_MAX); });
  add.list("--set", "NAME[.FIELD]=VALUE", "A scalar, a struct's field, or null for a pointer",
           o.set);
  add.list("--const", "NAME", "Compile this argument in as a constant", o.constants);
  add.list("--out", file, "Saved if all goes well; with a shape, a new buffer", o.out);
  add.list("--expect", file, "Compared after the launch; sizes an unbound buffer", o.expect);
  add.value("--rtol", "X", "Relative tolerance (default: by type)",
            [&](Text t) { o.tolerance.rtol = parse_amount(t); });
  add.value("--atol", "X", "Absolute tolerance (default: by type)",
            [&](Text t) { o.tolerance.atol = parse_amount(t); });
}

void add_bench_options(CLI::App& command, BenchOptions& o) {
  const Section add(command, "Timing");
  add.list("--sweep", "WHAT=A,B,...", "Time each value of blocks, threads, define:NAME or set:NAME",
           o.sweeps);
  add.flag("--model", "Time nothing; rank the cases by a cost model of the device",
           [&] { o.model = true; });
  add.value("--seconds", "X", "Time spent on each case (default 0.5)",
            [&](Text t) { o.seconds = parse_amount(t); });
  add.value("--bytes", "N", "Bytes that a launch moves (default: the buffers' sizes)",
            [&](Text t) { o.bytes = parse_count(t, 0, UINT64_MAX); });
  add.flag("--quick", "Measure neither compile times nor memory bandwidth",
           [&] { o.quick = true; });
  add.value("--save", "FILE", "Keep this run as JSON", [&](Text t) { o.save = t; });
  add.value("--compare", "FILE", "Show times over a saved run's", [&](Text t) { o.compare = t; });
}

void add_test_options(CLI::App& command, Options& options) {
  TestOptions& o = options.test;
  const Section add(command, "Testing");
  add.value("DIR", " ", "A folder of cases, or one manifest", [&](Text t) { options.source = t; })
      ->required();
  add.list("--filter", "PATTERN", "Only the cases whose names match, such as 'add/*'", o.filters);
  add.value("-j,--jobs", "N", "Cases at a time (default 0: one for each CPU)",
            [&](Text t) { o.jobs = parse_count(t, 0, max_threads); });
  add.value("--threads", "N", "CPU threads for each (default 0: the CPUs are shared out)",
            [&](Text t) { o.threads = parse_count(t, 0, max_threads); });
  add.value("--timeout", "SECONDS", "For a case that sets none (default 60; 0 for no limit)",
            [&](Text t) { o.timeout = parse_amount(t); });
  add.flag("--check", "Run every case under the checker", [&] { o.check = true; });
  add.flag("--as-device", "Run every case with the device's rules and precision",
           [&] { o.as_device = true; });
  add.list("--allow", waiver_form, "Waive these findings in every checked case", o.waivers);
  add.flag("--list", "Name the cases and check their manifests; run none", [&] { o.list = true; });
  add.value("--junit", "FILE", "Write a JUnit report", [&](Text t) { o.junit = t; });
  add_html_option(add, options);
  add.value("--report", "FILE", "Write the JSON document", [&](Text t) { o.report = t; });
  add.value("--coverage", "FILE", "Write the line and branch counts of all cases, in lcov's format",
            [&](Text t) { options.coverage = file_from(t); });
  add.list("--merge", "FILE", "Run nothing; take the outcomes from JSON reports, or - for input",
           o.merged);
  command.footer(
      "Exit status: 0 no case failed, 1 some case failed, 2 wrong usage, or some case could not "
      "run.");
}

void add_new_options(CLI::App& command, Options& o) {
  const Section add(command, "The project (default: one kernel)");
  add.value("DIR", " ", "Its folder; no file there is replaced", [&](Text t) { o.source = t; })
      ->required();
  add.value("--from", "OP.json", "An operator, from its description for msopgen",
            [&](Text t) { o.description = file_from(t); });
  add.value("--operator", "NAME", "An operator of this name", [&](Text t) {
    if (t.empty()) throw UsageError("the operator needs a name");
    o.operator_name = t;
  });
}

void add_flags_options(CLI::App& command, Options& o) {
  const Section add(command, "Compiling");
  add.value("DIR", " ", "The folder of the sources (default: this one)",
            [&](Text t) { o.source = t; });
  add.value("--operator", "NAME", "Needed when the folder has several",
            [&](Text t) { o.operator_name = t; });
  add_source_options(command, o);
  command.footer("For clangd: ascjit flags > compile_flags.txt");
}

/// Options that an operator's host side decides. `compile` has no call to tile, so it accepts the
/// last.
const std::vector<std::string> kernel_only = {"--kernel", "--blocks", "--set", "--const",
                                              "--tiling-key"};
const std::vector<std::string> project_only = {"--operator", "--attr"};

void add_operator_options(CLI::App& command, Options& o, bool with_attributes) {
  const Section add(command, "For an operator project, given as a folder in place of FILE");
  add.value("--operator", "NAME", "Needed when the project has several",
            [&](Text t) { o.operator_name = t; });
  if (!with_attributes) return;
  add.list("--attr", "NAME=VALUE", "An attribute; a list is 1,2,3", o.attributes);
}

/// Decides whether the source is a project, and rejects the options of the other kind.
void classify_source(const CLI::App& command, Options& o) {
  if (command.get_option_no_throw("--operator") == nullptr) return;
  if (command.get_option_no_throw("FILE") == nullptr) return;
  std::error_code ignored;
  o.project = command.get_name() == "op" || is_directory(o.source, ignored);
  std::vector<std::string> unusable = o.project ? kernel_only : project_only;
  if (o.project && command.get_name() == "compile") unusable.pop_back();
  for (Text name : unusable) {
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr || option->empty()) continue;
    throw UsageError(name + (o.project ? " is not for operator projects, whose host side decides; "
                                         "see --operator and --attr"
                                       : " is for operator projects, and FILE is no folder"));
  }
}

/// Suggests the option that starts most like the first of the `unknown` words. May be empty.
std::string suggest_option(const CLI::App& command, const std::vector<std::string>& unknown) {
  if (unknown.empty() || !unknown.front().starts_with("--")) return {};
  const std::string typed = unknown.front().substr(2);
  std::string best;
  std::size_t longest = 0;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;  // hidden
    for (Text name : option->get_lnames()) {
      const std::size_t shared = std::ranges::mismatch(name, typed).in1 - name.begin();
      if (shared <= longest || shared < std::min<std::size_t>(name.size(), 4)) continue;
      longest = shared;
      best = name;
    }
  }
  return best.empty() ? "" : "; did you mean --" + best + "?";
}

/// CLI11's own message for a repeated option is hard to understand.
std::string explain(const CLI::ParseError& error, const CLI::App& command) {
  if (dynamic_cast<const CLI::ArgumentMismatch*>(&error) == nullptr) return error.what();
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional() && option->count() > 1 &&
        option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw) {
      return option->get_name() + " is given more than once";
    }
  }
  return error.what();
}

class CommandLine {
 public:
  CommandLine() {
    app_.get_formatter()->column_width(34);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit status: 0 success, 1 result differs, 2 wrong usage or data file,\n"
        "3 does not compile, 4 kernel fault or checker error.");
    add_json_flag(app_);
    app_.add_flag_callback("--version", [] { throw CLI::CallForVersion(); }, "Print the version");

    add_kernel_options(add(app_, "run", "Compile a kernel and launch it", run));
    add_kernel_options(
        add(app_, "check", "As run, and report what would go wrong on the device", check));
    CLI::App& timed = add(app_, "bench", "As run, timed on this CPU", benchmark);
    add_kernel_options(timed);
    add_bench_options(timed, options_.bench);
    CLI::App& project = add(app_, "op", "Run the operator of a project's folder", run);
    add_kernel_options(project);
    project.get_option("FILE")->description("The folder that has op_host/ and op_kernel/");
    for (Text name : kernel_only) project.get_option(name)->group("");

    CLI::App& build = add(app_, "compile", "Compile only; list kernels and parameters", compile);
    add_compile_options(build, options_);
    add_operator_options(build, options_, /*with_attributes=*/false);
    Section(build, "Compiling")
        .value("--emit", "llvm|asm", "Print the optimised code instead",
               [&](Text t) { options_.emit = emit_from(t); });
    Section(build, "Compiling")
        .value("-o,--output", "FILE", "Save the module, which the other commands take as FILE",
               [&](Text t) { options_.output = t; });

    add_exec_options(add(app_, "exec", "Compile a host program and run it", exec), options_);

    add_test_options(add(app_, "test", "Run a folder of test cases", test), options_);

    add_new_options(add(app_, "new", "Write a small project with test cases", new_project),
                    options_);
    add_flags_options(add(app_, "flags", "Print the compiler flags for an editor", flags),
                      options_);

    add(app_, "toolkit", "Write a folder against which a project's own build runs", toolkit)
        .footer("Then: source DIR/set_env.sh")
        ->add_option("DIR", options_.source,
                     "A new or empty folder, or one that this command wrote")
        ->required();

    add(app_, "gdb-script", "Print the path of the script that shows tensors in gdb", gdb_script)
        .footer("Then: gdb -x \"$(ascjit gdb-script)\" --args ascjit run FILE -O0 ...");

    CLI::App& cache = add(app_, "cache", "Show or empty the cache of compiled kernels", nullptr);
    add(cache, "info", "Show its folder and size", cache_info);
    add(cache, "clear", "Empty it", cache_clear);
  }

  Status execute(std::span<char*> argv, Report& report) {
    std::string help = "--help";
    if (argv.size() > 1 && argv[1] == std::string_view("help")) argv[1] = help.data();
    argv = take_program_arguments(argv);
    try {
      app_.parse(static_cast<int>(argv.size()), argv.data());
    } catch (const CLI::CallForVersion&) {
      report.version();
      return Status::ok;
    } catch (const CLI::CallForHelp&) {
      report.text("help", chosen().help(title(chosen().get_parent())));
      return Status::ok;
    } catch (const CLI::ExtrasError&) {
      // CLI11's own message has them backwards.
      const std::vector<std::string> words = app_.remaining(true);
      const std::string unknown =
          "unknown arguments: " + join(words, " ") + suggest_option(chosen(), words);
      refuse(commands_[&chosen()] == nullptr ? no_command() : unknown, report);
    } catch (const CLI::ParseError& error) {
      refuse(explain(error, chosen()), report);
    } catch (const UsageError& error) {
      refuse(error.what(), report);
    }
    Command* command = commands_[&chosen()];
    if (command == nullptr) refuse(no_command(), report);
    name_command(report);
    classify_source(chosen(), options_);
    report.files().reads_sources({&options_.source, 1});
    const CrashGuard guard(options_.timeout, report);
    std::optional<OutputCapture> capture;
    if (report.is_json() && (options_.project || command == exec)) capture.emplace(report);
    return command(options_, report);
  }

  Options parse(std::span<char*> argv) {
    argv = take_program_arguments(argv);
    for (CLI::App* command : app_.get_subcommands({})) {
      command->set_help_flag();
      command->remove_option(command->get_option("--json"));
    }
    // A manifest's `run` is never of a project: that has become `op`.
    CLI::App& launched = *app_.get_subcommand("run");
    for (Text name : project_only) launched.remove_option(launched.get_option(name));
    try {
      app_.parse(static_cast<int>(argv.size()), argv.data());
    } catch (const CLI::ExtrasError&) {
      throw UsageError(title(&chosen()) + " has no option " + join(app_.remaining(true), " "));
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    return options_;
  }

 private:
  /// Returns what is left for the parser.
  std::span<char*> take_program_arguments(std::span<char*> argv) {
    const auto command =
        std::find_if(argv.begin() + 1, argv.end(), [](const char* word) { return *word != '-'; });
    const auto divider = std::find(command, argv.end(), std::string_view("--"));
    if (divider == argv.end()) return argv;
    if (const std::string_view name = *command; name != "exec" && name != "toolkit") return argv;
    options_.arguments.assign(divider + 1, argv.end());
    return {argv.begin(), divider};
  }

  /// main() has read it already.
  static void add_json_flag(CLI::App& command) {
    Section(command, "Options").flag("--json", "Print one JSON document, whatever the outcome", [] {
    });
  }

  /// "ascjit cache info".
  static std::string title(const CLI::App* command) {
    if (command == nullptr) return {};
    const std::string outer = title(command->get_parent());
    return outer + (outer.empty() ? "" : " ") + command->get_name();
  }

  /// With no `action`, a group of further commands.
  CLI::App& add(CLI::App& parent, Text name, Text help, Command* action) {
    CLI::App& command = *parent.add_subcommand(name, help);
    add_json_flag(command);
    commands_[&command] = action;
    return command;
  }

  void add_kernel_options(CLI::App& command) {
    add_compile_options(command, options_);
    add_launch_options(command, options_);
    add_binding_options(command, options_.bindings);
    add_check_options(command, options_, /*with_trace=*/command.get_name() != "bench");
    add_operator_options(command, options_, /*with_attributes=*/true);
  }

  /// The innermost command that was named.
  const CLI::App& chosen() const {
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    return *command;
  }

  std::string no_command() const {
    std::vector<std::string> names;
    for (const CLI::App* command : chosen().get_subcommands({}))
      names.push_back(command->get_name());
    const std::vector<std::string> extra = app_.remaining(true);
    return (extra.empty() ? "no command was given" : "'" + extra.front() + "' is not a command") +
           "; the commands are " + join(names);
  }

  void name_command(Report& report) const {
    if (&chosen() != &app_) report.command(title(&chosen()).substr(app_.get_name().size() + 1));
  }

  [[noreturn]] void refuse(Text why, Report& report) const {
    name_command(report);
    throw UsageError(why + "\n  see '" + title(&chosen()) + " --help'");
  }

  CLI::App app_{"Compiles Ascend C kernels and runs them on this CPU.", "ascjit"};
  Options options_;
  std::map<const CLI::App*, Command*> commands_;
};

}  // namespace

Status dispatch(std::span<char*> argv, Report& report) {
  return CommandLine().execute(argv, report);
}

Options parse_command(std::vector<std::string> words) {
  words.insert(words.begin(), "ascjit");
  std::vector<char*> argv(words.size());
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  return CommandLine().parse(argv);
}

}  // namespace ascjit::cli
