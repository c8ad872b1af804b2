// What release 0.2 added to the C++ interface. Runs in a copy of this folder.
#include <ascjit/ascjit.h>
#include <ascjit/editor.h>
#include <ascjit/in_process.h>
#include <ascjit/scaffold.h>

#include <array>
#include <climits>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace {

int failures = 0;

void check(bool passed, const char* text, int line) {
  if (passed) return;
  std::fprintf(stderr, "api.cpp:%d: failed: %s\n", line, text);
  ++failures;
}
#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)

template <class Error, class Work>
bool throws(Work work) {
  try {
    work();
  } catch (const Error&) {
    return true;
  }
  return false;
}

using Floats = std::vector<float>;
using Ints = std::vector<int>;

struct Line {
  unsigned count;
  float terms[2];
};

bool offsets(const ascjit::Kernel& kernel) {
  const Floats x(4, 2);
  const Floats steps{1, -1};
  Floats y(4);
  ascjit::Binder binder(kernel);
  binder.set("x", x).set("y", y).set("workspace", nullptr);
  binder.set("tiling.count", 4).set("tiling.steps", steps);
  kernel.launch(1, binder.args());
  return y == Floats{3, 1, 3, 1};
}

void binding(const ascjit::Engine& engine) {
  const ascjit::Module module = engine.compile_file("kernels/plain.cpp");
  CHECK(module.files().at(0).filename() == "plain.cpp" && module.sources().size() == 1);
  CHECK(engine.find_cached("kernels/plain.cpp").has_value());
  const ascjit::Kernel affine = module.kernel("affine");
  CHECK(affine.signature().parameters.at(2).fields.struct_name == "Line");

  const Floats x(8, 2);
  Floats y(8);
  ascjit::Binder binder(affine);
  binder.set("x", x).set_at(binder.index_of("y"), ascjit::Arg(y).as_unwritten());
  CHECK(!binder.has_value(2) && throws<ascjit::ArgumentError>([&] { binder.args(); }));
  binder.zero("line").set("line.count", 8);
  CHECK(binder.unset_fields("line").size() == 1 && binder.has_field_value("line.count"));
  const std::array<ascjit::Arg, 2> terms{3, 0};
  binder.set_elements("line.terms", terms).set("line.terms[1]", 1);
  CHECK(binder.field("line.terms[1]").offset == 8 && binder.arg("y").is_unwritten());
  CHECK(throws<ascjit::ArgumentError>([&] { binder.set("line.absent", 1); }));
  const ascjit::InProcess here;
  CHECK(affine.launch_with_warnings(1, binder.args()).empty() && y == Floats(8, 7));
}

void options() {
  const ascjit::Engine engine(
      {.auto_specialize = ascjit::parse_auto_specialize("never"), .padding_bytes = 0});
  const ascjit::Kernel affine = engine.compile_file("kernels/plain.cpp").kernel("affine");
  const Floats x(16);
  Floats y(8);
  CHECK(throws<ascjit::KernelFault>([&] { affine.launch(1, x, y, Line{16, {3, 1}}); }));
  CHECK(affine.auto_specializations() == 0 && ascjit::usable_cpus() > 0);
  CHECK(throws<ascjit::CompileError>([] {
    ascjit::Engine({.as_device = true})
        .compile("__global__ __aicore__ void k(__gm__ float* p, unsigned n) { *p = float(n); }");
  }));
  CHECK(ascjit::list_includes("#include \"a.h\"") == std::vector<std::string>{"a.h"});
}

void reports() {
  ascjit::Page page("a title");
  ascjit::Coverage coverage;
  std::string waived;
  const ascjit::Engine engine(
      {.check = ascjit::CheckOptions{.allow = {"overflow:plain.cpp"}},
       .on_trace = [&](const ascjit::Trace& trace) { page.add(trace); },
       .on_note = [&](const ascjit::Diagnostic& note) { waived += note.check; },
       .on_coverage = [&](const ascjit::Coverage& more) { coverage.merge(more); }});
  const ascjit::Module module = engine.compile_file("kernels/plain.cpp");
  Ints out(1);
  for (const int value : {1, INT_MAX, 0}) module.kernel("successor").launch(1, out, value);
  CHECK(waived == "overflow");
  const ascjit::Coverage::Line& condition = coverage.files.at("kernels/plain.cpp").at(37);
  CHECK(condition.count == 3 && condition.branches == std::vector<std::uint64_t>{2, 1});
  CHECK(coverage.lcov().find("DA:37,3\n") != std::string::npos);

  page.add(module);
  page.add(coverage);
  page.add(ascjit::Page::Case{.name = "a case", .verdict = ascjit::Page::Verdict::skipped});
  page.set_outcome(ascjit::Page::Verdict::passed, "fine");
  page.set_fact("a fact", "its value");
  page.add_printed("some text");
  page.save("page.html");
  CHECK(std::filesystem::file_size("page.html") == page.html().size());
  CHECK(page.fragment().find("its value") != std::string::npos);
}

void tilings(const ascjit::Engine& engine) {
  const char* source = "offset/op_kernel/offset.cpp";
  const auto role = ascjit::KernelRole::operator_kernel;
  const ascjit::TilingStruct tiling{{{"count"}, {"steps", ascjit::DType::f32, {2}}}, "Mine"};
  CHECK(offsets(engine.compile_file(source, {.tiling = tiling, .role = role}).kernel()));
  CHECK(throws<ascjit::MissingTilingError>([&] { engine.compile_file(source, {.role = role}); }));
  CHECK(offsets(engine.load_module("saved/tiling.ascjit").kernel()));
  // Saving again loses nothing.
  const std::string again = engine.load_module("saved/operator.ascjit").serialize();
  CHECK(offsets(engine.deserialize(again).kernel()));

  const ascjit::Operator offset = engine.load_operator("offset");
  CHECK(offset.soc().name == "Ascend910B1" && !offset.files().empty());
  const Floats x(4);
  Floats y(4);
  const ascjit::OperatorPlan plan = offset.plan(
      {.inputs = {{"x", x, {4}}}, .outputs = {{"y", y, {4}}}, .attributes = {{"step", 0.5}}});
  const ascjit::TilingValue steps = plan.tiling_fields().at(1);
  CHECK(steps.field.name == "steps" && std::get<double>(steps.elements.at(1)) == -0.5);

  const ascjit::MatmulTiling cube = ascjit::tile_matmul(
      {.m = 64, .n = 128, .k = 32, .bias = true, .base = {32, 64, ascjit::MatmulProblem::any}});
  CHECK(cube.at("N") == 128 && cube.at("baseM") == 32 && cube.at("isBias") == 1);
  CHECK(cube.fields.at(1).first == "M" && cube.data().at(1) == 64);
}

void projects() {
  CHECK(std::filesystem::exists(ascjit::write_project("project").at(0)));
  CHECK(!ascjit::editor_flags({}).empty() && std::filesystem::is_directory(ascjit::header_dir()));
}

}  // namespace

int main() try {
  const ascjit::Engine engine;
  binding(engine);
  options();
  reports();
  tilings(engine);
  projects();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
