#include "frontend/parse/flags.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/DiagnosticOptions.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/Job.h>
#include <fmt/format.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "frontend/files.h"
#include "frontend/limits.h"
#include "frontend/target.h"

namespace ascjit::frontend {
namespace {

std::string builtin(std::string_view path) { return std::string(builtin_root).append(path); }

bool is_cxx_folder(llvm::StringRef path) { return path.contains("/c++/"); }

/// The flags that name the system's include folders, as Clang's driver finds them. An empty
/// `gcc_triple` leaves the choice of GCC to the driver.
std::vector<std::string> ask_driver(const std::string& gcc_triple) {
  clang::DiagnosticOptions options;
  clang::IgnoringDiagConsumer silent;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &silent, false);
  clang::driver::Driver driver("/usr/bin/clang++", host_triple(), diagnostics);
  driver.setCheckInputsExist(false);
  std::vector arguments = {"clang++",       "--driver-mode=g++", "--no-default-config",
                           "-nobuiltininc", "-fsyntax-only",     "source.cpp"};
  const std::string choice = "--gcc-triple=" + gcc_triple;
  if (!gcc_triple.empty()) arguments.push_back(choice.c_str());
  const std::unique_ptr<clang::driver::Compilation> compilation(driver.BuildCompilation(arguments));

  std::vector<std::string> flags;
  if (!compilation || compilation->getJobs().empty()) return flags;
  const auto& all = compilation->getJobs().begin()->getArguments();
  std::ptrdiff_t after_cxx = 0;
  for (std::size_t i = 0; i + 1 < all.size(); ++i) {
    if (!std::string_view(all[i]).starts_with("-internal-")) continue;
    flags.insert(flags.end(), {all[i], all[i + 1]});
    if (is_cxx_folder(all[i + 1])) after_cxx = std::ssize(flags);
  }
  // Debian's driver would name its package's copy, which the machine need not have.
  flags.insert(flags.begin() + after_cxx, {"-internal-isystem", builtin("clang/include")});
  return flags;
}

bool has_cxx_folder(const std::vector<std::string>& flags) {
  return std::ranges::any_of(flags, is_cxx_folder);
}

/// The driver knows GCC under a fixed list of triples, which lacks openEuler's and others.
std::vector<std::string> find_system_include_flags() {
  std::vector<std::string> known = ask_driver({});
  if (has_cxx_folder(known)) return known;
  const llvm::Triple host(host_triple());
  for (const char* folder : {"/usr/lib/gcc", "/usr/lib64/gcc"}) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      const std::string name = entry.path().filename();
      if (llvm::Triple(name).getArch() != host.getArch()) continue;
      if (auto flags = ask_driver(name); has_cxx_folder(flags)) return flags;
    }
  }
  return known;
}

const std::vector<std::string>& system_include_flags() {
  static const std::vector<std::string> flags = find_system_include_flags();
  return flags;
}

/// The line tables give each call its site, so they are always there.
const char* debug_info_flag(const Request& request) {
  if (!request.optimize) return "-debug-info-kind=standalone";
  return request.debug ? "-debug-info-kind=constructor" : "-debug-info-kind=line-tables-only";
}

}  // namespace

std::vector<std::string> system_include_dirs() {
  std::vector<std::string> dirs = system_include_flags();
  std::erase_if(dirs, [](const std::string& flag) { return flag.starts_with('-'); });
  return dirs;
}

bool has_system_cxx_headers() { return has_cxx_folder(system_include_flags()); }

std::vector<std::string> compiler_flags(const Request& request, Library library, abi::Side side) {
  std::vector<std::string> flags = {
      "-xc++", "-std=gnu++17", "-fgnuc-version=4.2.1", "-O2", "-pic-level", "2",
      "-disable-lifetime-markers", "-disable-pragma-debug-crash",
      // Each operation rounds once, to its own type.
      "-ffp-contract=off", "-ffloat16-excess-precision=none", "-fbfloat16-excess-precision=none",
      "-fnative-half-arguments-and-returns",
      // Real kernels pun types, poll in empty loops and forget to return.
      "-relaxed-aliasing", "-fno-finite-loops", "-fno-strict-return",
      "-fno-strict-float-cast-overflow", "-Wno-error=c++11-narrowing",
      "-Wno-missing-template-arg-list-after-template-kw", "-Wno-macro-redefined",
      // A large frame must not step over the stack's guard page.
      "-fstack-clash-protection", debug_info_flag(request), "-fdebug-compilation-dir=/"};
  const auto add = [&](std::initializer_list<std::string> more) {
    flags.insert(flags.end(), more);
  };
  add({"-triple", host_triple(), "-target-cpu", std::string(cpu_of(request.isa))});
  if (request.isa == Isa::neon) {
    // Clang takes no features from an Arm CPU's name, and <arm_neon.h> needs this one.
    add({"-target-feature", "+neon"});
    // Queues use a _BitInt wider than Arm's default limit of 128 bits. This is x86's limit.
    add({"-fexperimental-max-bitint-width=8388608"});
  }
  add({"-ferror-limit", fmt::to_string(max_errors),
       fmt::format("-ftemplate-depth={}", max_template_depth),
       fmt::format("-fconstexpr-depth={}", max_constexpr_depth),
       fmt::format("-fconstexpr-steps={}", max_constexpr_steps)});
  add({"-fno-spell-checking"});  // TypoSuggestions does that

  add({"-D", fmt::format("ASCJIT_TILING_KEY={}ULL", request.tiling_key)});
  const bool cube = side == abi::Side::cube;
  if (cube) add({"-D", "ASCJIT_CUBE_SIDE"});
  const abi::Architecture& architecture = request.chip().architecture();
  for (const char* macro :
       {architecture.macro, cube ? architecture.cube_macro : architecture.vector_macro}) {
    if (macro != nullptr) add({"-D", macro});
  }
  if (request.check) {
    const std::string checks =
        "signed-integer-overflow,integer-divide-by-zero,"
        "implicit-signed-integer-truncation,implicit-unsigned-integer-truncation";
    add({"-D", "ASCJIT_CHECKED", "-fsanitize=" + checks, "-fsanitize-recover=" + checks});
  }
  // Without it, gdb's `step` stops before a host function has stored its arguments.
  if (!request.optimize) add({"-mframe-pointer=all"});
  if (request.coverage) {
    add({"-fprofile-instrument=clang", "-fcoverage-mapping", "-fcoverage-compilation-dir=/"});
  }
  if (request.strictness == Strictness::as_device) add({"-D", "ASCJIT_AS_DEVICE"});
  if (request.role == Role::operator_kernel) add({"-D", "ASCJIT_OPERATOR_KERNEL"});
  if (request.system_workspace) add({"-D", "HAVE_WORKSPACE"});
  if (!request.tiling.type.empty()) add({"-D", "ASCJIT_TILING_TYPE=" + request.tiling.type});
  for (const std::string& define : request.defines) add({"-D", define});
  // After the user's, which cannot choose another chip.
  add({"-D", fmt::format("ASCJIT_CHIP={}", request.chip_index)});
  add({"-D", fmt::format("ASCJIT_THE_CHIP=\"the {}\"", request.chip().series.title)});
  add({"-D", fmt::format("__CCE_AICORE__={}", architecture.cce_aicore)});
  add({"-D", fmt::format("__NPU_ARCH__={}", architecture.npu_arch)});

  if (!request.headers.empty()) add({"-I", std::string(header_root)});
  for (const std::string& dir : request.include_dirs) add({"-I", dir});
  add({"-nostdsysteminc", "-nobuiltininc", "-isystem", builtin("api")});
  if (library == Library::ours) {
    add({"-ffreestanding", "-isystem", builtin("std"), "-isystem", builtin("clang/include")});
  } else {
    add({"-isystem", builtin("host")});
    const std::vector<std::string>& system = system_include_flags();
    flags.insert(flags.end(), system.begin(), system.end());
    add({"-fcxx-exceptions", "-fexceptions"});
    add({"-Wno-format"});  // device printf uses its arguments' real types
  }
  add({"-include", builtin("api/ascjit_device/dialect.h")});
  if (request.host) {
    add({"-funwind-tables=2", "-include", builtin("host/ascjit_host/stubs.h")});
  } else {
    add({"-fno-threadsafe-statics"});
  }
  return flags;
}

}  // namespace ascjit::frontend
