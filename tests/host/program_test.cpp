#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

std::string program_file(const std::string& name) {
  return ASCJIT_SOURCE_DIR "/tests/host/programs/" + name;
}

std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

testing::AssertionResult reported_in(const Error& error, const std::string& name,
                                     std::string_view marker, const std::string& words) {
  const std::string file = program_file(name);
  return reported_at(error, file, line_of(text_of(file), marker), {words});
}

/// Runs the cases in programs/, which check themselves with assert.
class Program : public testing::Test {
 protected:
  int run(const std::string& name) {
    // main.asc comes last, so that its exceptions pass an object whose inline functions were
    // merged.
    static const HostProgram program =
        Engine(isolated({.threads = 2,
                         .on_print = [](std::string_view text) { printed += text; },
                         .on_warning = [](const Diagnostic& w) { warned += w.message; }}))
            .compile_program({program_file("kernels.asc"), program_file("launches.asc"),
                              program_file("main.asc")});
    printed = warned = "";
    return program.run({.arguments = {name, folder_.path() / "log"},
                        .on_fault = [&](const LaunchError& error) { faults.push_back(error); }});
  }

  std::string log() const { return text_of(folder_.path() / "log"); }

  static inline std::string printed, warned;
  std::vector<LaunchError> faults;

 private:
  TempDir folder_;
};

class PassingCase : public Program, public testing::WithParamInterface<const char*> {};

TEST_P(PassingCase, ReturnsZero) {
  EXPECT_EQ(run(GetParam()), 0);
  EXPECT_THAT(warned, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    , PassingCase,
    testing::Values("chevrons_add", "launch_macro_adds", "twin_mode_adds",
                    "twin_mode_takes_a_tiling_key", "a_kernel_found_by_name_adds",
                    "every_kind_of_argument_arrives", "launches_instantiate_templates_and_nest",
                    "streams_overlap_and_events_order_them",
                    "a_pointer_into_an_allocation_has_all_of_it", "a_stored_pointer_is_checked",
                    "copies_keep_to_their_limits", "misuse_is_refused",
                    "a_context_owns_its_streams", "exceptions_are_caught",
                    "threads_have_their_own_variables", "files_have_a_status"),
    [](const auto& instance) { return std::string(instance.param); });

TEST_F(Program, KernelsPrintInBlockOrderAndTheHostToItsOwnOutput) {
  testing::internal::CaptureStdout();
  run("hello_world");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "host 1\n");
  std::string expected;
  for (int block = 0; block < 8; ++block) {
    expected += "Hello World from block " + std::to_string(block) + ", 1.5 !\n";
  }
  EXPECT_EQ(printed, expected);
}

TEST_F(Program, AFaultComesBackFromTheNextSynchronisation) {
  EXPECT_EQ(run("fault_is_told"), 0);
  ASSERT_EQ(faults.size(), 1);
  EXPECT_TRUE(reported_in(faults[0], "kernels.asc", "// store", "at offset 2048 of argument 'z'"));
}

TEST_F(Program, AFaultThatItIsNeverToldOfFailsTheRun) {
  for (const char* name : {"fault_is_never_told", "fault_in_twin_mode"}) {
    const auto error = error_from<KernelFault>([&] { run(name); });
    EXPECT_TRUE(reported_in(error, "launches.asc", "// insists", "number > 0"));
    EXPECT_EQ(printed, "block 0\n");
  }
}

TEST_F(Program, ALaunchThatIsRefusedFailsTheRun) {
  EXPECT_THAT(error_from<ArgumentError>([&] { run("no_blocks"); }).what(), HasSubstr("0 blocks"));
}

TEST_F(Program, AHostPointerInALaunchGetsAWarning) {
  run("host_pointer");
  EXPECT_THAT(warned, HasSubstr("argument 'out' of kernel put<int> is not in a live aclrtMalloc"));
}

TEST_F(Program, EachRunHasFreshGlobals) {
  EXPECT_EQ(run("globals_start_fresh"), 0);
  EXPECT_EQ(run("globals_start_fresh"), 0);
  EXPECT_EQ(log(), "destructordestructor");
}

TEST_F(Program, ExitEndsOnlyTheProgramAndCannotBeCaught) {
  EXPECT_EQ(run("exits"), 42);
  EXPECT_EQ(log(), "atexit destructor");
}

TEST_F(Program, ExitWorksOnAnotherThread) { EXPECT_EQ(run("exits_from_a_thread"), 43); }

TEST_F(Program, AnAbnormalEndIsNamedAndRunsNoDestructors) {
  const auto abort_of = [&](const char* name) {
    return error_from<ProgramAbort>([&] { run(name); });
  };
  EXPECT_THAT(abort_of("aborts").what(), HasSubstr("abort"));
  EXPECT_THAT(abort_of("throws").what(), HasSubstr("std::out_of_range: too far"));
  EXPECT_THAT(abort_of("kernel_api_on_the_host").what(), HasSubstr("only inside a kernel"));
  EXPECT_TRUE(reported_in(abort_of("fails_an_assert"), "main.asc", "// here", "log_file"));
  EXPECT_THAT(log(), IsEmpty());
}

int run_files(const std::vector<std::filesystem::path>& files) {
  return shared_engine().compile_program(files).run();
}

TEST(HostCode, AFailedReportMacroGivesItsTextAndLine) {
  const TempDir folder;
  for (const char* macro : {"ASCENDC_REPORT_NOT_SUPPORT(n == 9, \"width \" + std::to_string(n))",
                            "ascendc_assert(n == 9, \"width %d\", n)"}) {
    const auto file = folder.write("a.cpp", std::string("#include <string>\n"
                                                        "#include \"kernel_operator.h\"\n"
                                                        "int main(int n, char**) {\n") +
                                                macro + ";\n}");
    EXPECT_TRUE(reported_at(error_from<ProgramAbort>([&] { run_files({file}); }), file.string(), 4,
                            {"assertion failed: n == 9", "width 1"}));
  }
}

TEST(Linking, AnUndefinedKernelIsNamedAtItsLaunch) {
  const TempDir folder;
  const auto file = folder.write("a.cpp", "__global__ void k(int);\nint main() { k<<<1>>>(2); }");
  const auto error = error_from<CompileError>([&] { run_files({file}); });
  EXPECT_TRUE(reported_at(error, file.string(), 2, {"'k(int)' is used but never defined"}));
}

TEST(Linking, TheTwinModeTakesAKernelThatIsDeclaredPlainly) {
  const TempDir folder;
  const auto host = folder.write("a.cpp", R"(
    #include "tikicpulib.h"
    extern "C" void count(int* out);
    int main() { int n = 0; ICPU_RUN_KF(count, 5, &n); return n; })");
  const auto device = folder.write("b.cpp", R"(
    #include "kernel_operator.h"
    extern "C" __global__ __aicore__ void count(int* out) {
      if (AscendC::GetBlockIdx() == 0) *out = AscendC::GetBlockNum();
    })");
  EXPECT_EQ(run_files({host, device}), 5);
}

TEST(Linking, AKernelThatIsCalledThroughAPointerFailsTheRun) {
  const TempDir folder;
  const auto file =
      folder.write("a.cpp", "__global__ void k(int) {}\nint main() { auto* p = &k; p(1); }");
  EXPECT_THAT(error_from<ArgumentError>([&] { run_files({file}); }).what(),
              HasSubstr("kernel k was called, not launched"));
}

TEST(Linking, ADoubleDefinitionIsNamed) {
  const TempDir folder;
  const auto error = error_from<CompileError>([&] {
    run_files(
        {folder.write("a.cpp", "void f() {} int main() {}"), folder.write("b.cpp", "void f() {}")});
  });
  EXPECT_THAT(error.what(), HasSubstr("'f()' is defined in another file too"));
}

TEST(Linking, AProgramNeedsMain) {
  const TempDir folder;
  const auto error = error_from<CompileError>([&] { run_files({folder.write("a.cpp", "")}); });
  EXPECT_THAT(error.what(), HasSubstr("'main'"));
}

TEST(Linking, AnAclFunctionThatWeLackFailsByName) {
  const TempDir folder;
  const auto file = folder.write("a.cpp", "#include <acl/acl.h>\nint main() { aclrtMapMem(); }");
  const auto error = error_from<CompileError>([&] { shared_engine().compile_program({file}); });
  EXPECT_TRUE(reported_at(error, file.string(), 2, {"aclrtMapMem"}));
}

TEST(ProgramCache, OnlyFilesWhoseHeadersChangedAreCompiledAgain) {
  const TempDir folder;
  const std::vector files = {folder.write("a.cpp", "int f(); int main() { return f(); }"),
                             folder.write("b.cpp", "#include \"n.h\"\nint f() { return n; }")};
  const auto build = [&](const char* header) {
    folder.write("n.h", header);
    return Engine({.cache_dir = folder.path() / "cache"}).compile_program(files);
  };
  EXPECT_EQ(build("int n = 5;").run(), 5);
  const HostProgram again = build("int n = 6;");
  EXPECT_EQ(again.run(), 6);
  EXPECT_EQ(again.modules()[0].origin(), Origin::disk_cache);
  EXPECT_EQ(again.modules()[1].origin(), Origin::compiled);
}

}  // namespace
}  // namespace ascjit::test
