// Each rule of docs/reference/device.md at the three levels: a plain run, the checker, and
// as_device.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>

#include "tests/check/twins.h"
#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Engine checker() { return Engine(isolated({.check = CheckOptions{}})); }
Engine device() { return Engine(isolated({.as_device = true})); }

// ---- The compiler's rules

struct Refusal {
  const char* name;
  const char* words;
  const char* faulty;
  const char* twin;

  friend std::ostream& operator<<(std::ostream& out, const Refusal& refusal) {
    return out << refusal.name;
  }
};

std::string scalar_kernel(const char* statement) {
  return kernel_source(substitute(R"(
#include <algorithm>
#include <cmath>
#include <new>
float plain(float x) { return x; }
__aicore__ inline float marked(float x) { return x; }
struct Box { float plain() { return 1; } __aicore__ float marked(); };
float Box::marked() { return 1; }
template <class T> struct Work {
  __aicore__ void Run(__gm__ float* f, __gm__ T* u, __gm__ half* h, __gm__ bfloat16_t* b) {
    $STATEMENT;  // here
  }
};
KERNEL k(__gm__ float* f, __gm__ uint32_t* u, __gm__ half* h, __gm__ bfloat16_t* b) {
  Work<uint32_t>().Run(f, u, h, b);
})",
                                  {{"STATEMENT", statement}}));
}

class CompilerRule : public testing::TestWithParam<Refusal> {};

TEST_P(CompilerRule, IsIgnoredThenAWarningThenAnError) {
  const std::string source = scalar_kernel(GetParam().faulty);
  const std::uint32_t line = line_of(source) - line_of(source, "#line 1");
  EXPECT_THAT(shared_engine().compile(source).warnings(), IsEmpty());
  const std::vector<Diagnostic> warnings = checker().compile(source).warnings();
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_EQ(warnings[0].location.line, line);
  EXPECT_THAT(warnings[0].message, HasSubstr(GetParam().words));
  EXPECT_TRUE(reported_at(error_from<CompileError>([&] { device().compile(source); }), "kernel.cpp",
                          line, {GetParam().words}));
}

TEST_P(CompilerRule, HasASilentTwin) {
  EXPECT_THAT(device().compile(scalar_kernel(GetParam().twin)).warnings(), IsEmpty());
}

// clang-format off
const Refusal refusals[] = {
{"UnsignedToFloat", "from unsigned int to float", "*f = static_cast<float>(*u)", "*f = static_cast<int32_t>(*u)"},
{"OnlyWhenExplicit", "from unsigned int to float", "*f = *f / (float)*u", "*f = *f / *u / (float)sizeof(T)"},
{"FloatToUnsigned", "from float to unsigned int", "*u = T(*f)", "*u = T(int64_t(*f))"},
{"HalfSum", "half scalar", "h[0] = h[1] + h[2]", "h[0] = float(h[1]) + float(h[2])"},
{"HalfBesideFloat", "half scalar", "*f = 1.0f / *h", "*f = 1.0f / float(*h)"},
{"HalfInPlace", "half scalar", "h[0] *= h[1]", "h[0] = half(2) * half(3)"},
{"FromBfloat16", "ToFloat", "*f = static_cast<float>(*b)", "*f = ToFloat(*b)"},
{"ToBfloat16", "from float to bfloat16_t", "*b = *f", "b[0] = ToBfloat16(*f), b[1] = 1.0f"},
{"HostFunction", "'plain', which has no __aicore__", "*f = plain(*f)", "*f = marked(*f)"},
{"HostMethod", "'plain', which has no __aicore__", "*f = Box().plain()", "*f = Box().marked()"},
{"InALambda", "to float", "[&](auto v) { *f = float(v); }(*u)", "[&](auto v) { *f = float(v); }(*h)"},
{"DoubleComparison", "double", "if (*(__gm__ double*)f > 0) *f = 1", "if (*f > 0.5) *f = 1"},
{"GmElement", "drops __gm__", "float* p = &f[1]; *p = 1", "__gm__ float* p = &f[1]; *p = 1"},
{"GmIntoAConstructor", "drops __gm__", "struct S { S(float*) {} } s(f)", "struct S { S(__gm__ float*) {} } s(f)"},
{"DoubleVariable", "double", "double d = *f; (void)d", "auto d = *f * 0.5; *f = d / 2.0"},
{"CastToDouble", "from float to double", "*f = double(*f) / 3", "constexpr double k = 3; *f = *f / float(k)"},
{"Libm", "'expf', which is in the host's library", "*f = expf(*f)", "*f = sqrt(*f) + std::max(*f, 1.0f)"},
{"Heap", "refuses new", "f[0] = *new float(f[1])", "f[0] = *new (f) float(f[1])"},
{"DroppedGm", "drops __gm__", "float* p = f + 1; *p = 1", "auto p = f; __gm__ const float* q = p; *p = q[1]"},
{"GmCastAway", "drops __gm__", "*f = *reinterpret_cast<int*>(u)", "*f = *reinterpret_cast<__gm__ int*>(u)"},
{"GmCastAwayForATensor", "drops __gm__", "GlobalTensor<int>().SetGlobalBuffer((int*)u)", "GlobalTensor<int>().SetGlobalBuffer((__gm__ int*)u)"},
{"GmCastAwayFromHalf", "drops __gm__", "GlobalTensor<half>().SetGlobalBuffer((half*)u)", "using G = __gm__ half; GlobalTensor<half>().SetGlobalBuffer((G*)u)"},
{"GmCastAwayBeforeAnOffset", "drops __gm__", "GlobalTensor<float>().SetGlobalBuffer(8 + (float*)u - 1, 8)", "GlobalTensor<half>().SetGlobalBuffer(8 + (__gm__ half*)u - 1, 8)"},
{"ScalarOfAnotherType", "Muls with a scalar of type float for tensors of half", "LocalTensor<half> t; Muls(t, t, 0.5f, 16)", "LocalTensor<half> t; Muls<half>(t, t, 0.5f, 16), Adds(t, t, *h, 16)"},
{"Waived", "to float", "*f = float(*u)", "*f = float(*u); // ascjit: allow compiler"},
{"TakenBranch", "to float", "if constexpr (sizeof(T) == 4) *f = float(*u)", "if (sizeof(int) == 2) *f = plain(1)"},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(, CompilerRule, testing::ValuesIn(refusals),
                         testing::PrintToStringParamName());

TEST(DeviceCompiler, JudgesOnlyCodeThatAKernelReaches) {
  EXPECT_NO_THROW(device().compile(kernel_source(R"(
float on_the_host(uint32_t n) { return float(n); }
constexpr int twice(int n) { return 2 * n; }
KERNEL k(__gm__ int* out, uint32_t n) {
  decltype(on_the_host(n) + float(n)) zero = 0;
  *out = twice(*out) + sizeof(float(n)) + zero;
})")));
}

TEST(DeviceCompiler, JudgesResultsAndTheSystemsLibrary) {
  const auto refusal = [](const std::string& text) -> std::string {
    return error_from<CompileError>([&] { device().compile(kernel_source(text)); }).what();
  };
  const std::string kernel =
      " next(__gm__ float* p) { return p + 1; } KERNEL k(__gm__ float* f) { *next(f) = 1; }";
  EXPECT_THAT(refusal("__aicore__ float*" + kernel), HasSubstr("drops __gm__"));
  EXPECT_NO_THROW(device().compile(kernel_source("__gm__ __aicore__ inline float*" + kernel)));
  EXPECT_THAT(
      refusal(
          "#include <vector>\n#include <cmath>\nKERNEL k(__gm__ float* f) { *f = std::exp(*f); }"),
      HasSubstr("'exp', which is in the host's library"));
  EXPECT_THAT(refusal("#include <cstdlib>\nKERNEL k(__gm__ float* f) { *f = *(float*)malloc(4); }"),
              HasSubstr("'malloc', which is in the host's library"));
}

TEST(DeviceCompiler, CannotJudgeCallsWhenTheQualifierIsDefinedAway) {
  EXPECT_NO_THROW(device().compile(kernel_source(R"(
#define __aicore__
__aicore__ inline int one() { return 1; }
KERNEL k(__gm__ int* out) { *out += one(); })")));
}

TEST(DeviceCompiler, DropsAssertionsUnread) {
  const std::string source = kernel_source(R"(
KERNEL k(__gm__ int* out) {
  ASCENDC_ASSERT(old_name > 0, { KERNEL_LOG(KERNEL_ERROR, "%d", old_name); });
  ASSERT(*out == 1);
  *out = 3;
})");
  EXPECT_THROW(shared_engine().compile(source), CompileError);
  std::vector<int> out(1);
  device().compile(source).kernel().launch(1, out);
  EXPECT_EQ(out[0], 3);
}

TEST(DeviceCompiler, SharesNoCodeWithThePlainLevel) {
  const TempDir cache;
  const std::string source = scalar_kernel("*f = float(*u)");
  const Module module = Engine({.cache_dir = cache.path()}).compile(source);
  const Engine strict({.cache_dir = cache.path(), .as_device = true});
  EXPECT_THROW(strict.compile(source), CompileError);
  EXPECT_THROW(strict.deserialize(module.serialize()), CompileError);
}

// ---- Coarse numbers

constexpr std::size_t length = 2048;

/// Runs `call` on tensors a and z of type T, as the device, and demands that all tiers agree.
template <class T>
std::vector<T> on_every_tier(const char* type, const char* call, const std::vector<T>& x) {
  const std::string source = kernel_source(substitute(R"(
KERNEL k(__gm__ $T* px, __gm__ $T* pz) {
  GlobalTensor<$T> gx, gz;
  gx.SetGlobalBuffer(px), gz.SetGlobalBuffer(pz);
  TPipe pipe;
  TBuf<> in, out;
  pipe.InitBuffer(in, 8192), pipe.InitBuffer(out, 8192);
  auto a = in.Get<$T>(), z = out.Get<$T>();
  DataCopy(a, gx, 2048);
  $CALL;
  DataCopy(gz, z, 2048);
})",
                                                      {{"T", type}, {"CALL", call}}));
  std::vector<T> first;
  for (const auto& [isa, fuse] : every_setting()) {
    for (const AutoSpecialize when : {AutoSpecialize::never, AutoSpecialize::always}) {
      if (!fuse && when == AutoSpecialize::always) continue;
      const Engine engine(isolated({.isa = isa, .auto_specialize = when, .as_device = true}));
      std::vector<T> z(length);
      engine.compile(source, {.fuse = fuse}).kernel().launch(1, x, z);
      if (first.empty()) first = z;
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(z)), std::as_bytes(std::span(first))))
          << name_of(isa) << (fuse ? " fused" : " literal");
    }
  }
  return first;
}

/// Zero, infinity, NaN and a negative number, then numbers from 1 to 4.
std::vector<float> estimate_inputs() {
  std::vector<float> x = {0, std::numeric_limits<float>::infinity(), std::nanf(""), -2, 1.2017815F};
  while (x.size() < length) x.push_back(1 + 3 * static_cast<float>(x.size() - 5) / length);
  return x;
}

template <class Exact>
void expect_estimates(const std::vector<float>& x, const std::vector<float>& z, Exact exact) {
  EXPECT_EQ(z[0], std::numeric_limits<float>::infinity());
  EXPECT_EQ(z[1], 0);
  EXPECT_TRUE(std::isnan(z[2]));
  double worst = 0;
  for (std::size_t i = 4; i < length; ++i) {
    worst = std::max(worst, std::abs(z[i] / exact(x[i]) - 1));
    ASSERT_EQ(std::bit_cast<std::uint32_t>(z[i]) & 0x7FFF, 0) << "more than 9 bits, for " << x[i];
  }
  EXPECT_NEAR(worst, 3e-3, 5e-4);
}

TEST(DeviceNumbers, ReciprocalIsAnEstimate) {
  const std::vector<float> x = estimate_inputs();
  const std::vector<float> z = on_every_tier("float", "Reciprocal(z, a, 2048)", x);
  expect_estimates(x, z, [](double v) { return 1 / v; });
  EXPECT_NEAR(z[3], -0.5, 1.5e-3);
  EXPECT_EQ(z[4], 0.83203125F);  // the manual's example
}

TEST(DeviceNumbers, RsqrtIsAnEstimate) {
  const std::vector<float> x = estimate_inputs();
  const std::vector<float> z = on_every_tier("float", "Rsqrt(z, a, 2048)", x);
  expect_estimates(x, z, [](double v) { return 1 / std::sqrt(v); });
  EXPECT_TRUE(std::isnan(z[3]));
}

TEST(DeviceNumbers, HalvesAndRawInstructionsGetEstimatesToo) {
  const std::vector<Half> z = on_every_tier(
      "half",
      "vrec((__ubuf__ half*)z.GetPhyAddr(), (__ubuf__ half*)a.GetPhyAddr(), 16, 1, 1, 8, 8)",
      std::vector<Half>(length, Half(3.0F)));
  EXPECT_EQ(float(z.back()), 341.0F / 1024);  // a third, to 9 bits
}

TEST(DeviceNumbers, BitwiseOpsCoverHalfOfACountOfWords) {
  const std::vector<std::int32_t> z =
      on_every_tier("int32_t", "Duplicate(z, 0x10001, 2048), Or(z, z, a, 2048)",
                    std::vector<std::int32_t>(length, 0x20002));
  EXPECT_THAT(std::span(z).first(length / 2), Each(0x30003));
  EXPECT_THAT(std::span(z).last(length / 2), Each(0x10001));
}

constexpr const char* hf32_mmad = R"(
KERNEL k(__gm__ float* pa, __gm__ float* pb, __gm__ float* pc, bool on) {
  TPipe pipe;
  TBuf<TPosition::A2> left;
  TBuf<TPosition::B2> right;
  TBuf<TPosition::CO1> sums;
  pipe.InitBuffer(left, 512), pipe.InitBuffer(right, 512), pipe.InitBuffer(sums, 1024);
  InitConstValue(left.Get<float>(), InitConstValueParams<float>{1, 1, 0, *pa});
  InitConstValue(right.Get<float>(), InitConstValueParams<float>{1, 1, 0, *pb});
  PipeBarrier<PIPE_ALL>();
  MmadParams shape;
  shape.m = shape.n = 16, shape.k = 8;
  SetHF32Mode(on);
  Mmad(sums.Get<float>(), left.Get<float>(), right.Get<float>(), shape);  // here
  PipeBarrier<PIPE_ALL>();
  GlobalTensor<float> c;
  c.SetGlobalBuffer(pc);
  Fixpipe(c, sums.Get<float>(), FixpipeParamsV220(16, 16, 16, 16, false));
})";

constexpr const char* hf32_matmul = R"(#include "lib/matmul_intf.h"
KERNEL k(__gm__ float* pa, __gm__ float* pb, __gm__ float* pc, bool on) {
  TCubeTiling t;
  t.M = t.singleCoreM = t.baseM = t.N = t.singleCoreN = t.baseN = 16;
  t.Ka = t.Kb = t.singleCoreK = t.baseK = 8;
  using M = MatmulType<TPosition::GM, CubeFormat::ND, float>;
  Matmul<M, M, M> mm;
  TPipe pipe;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  if (GetBlockIdx() != 0) return;
  GlobalTensor<float> a, b, c;
  a.SetGlobalBuffer(pa), b.SetGlobalBuffer(pb), c.SetGlobalBuffer(pc);
  mm.SetTensorA(a), mm.SetTensorB(b), mm.SetHF32(on);
  mm.IterateAll(c);  // here
})";

TEST(DeviceNumbers, Hf32RoundsBothOperandsOnlyAsTheDevice) {
  for (const char* text : {hf32_mmad, hf32_matmul}) {
    std::vector<Diagnostic> warnings;
    const Engine checked(
        isolated({.on_warning = [&](const Diagnostic& d) { warnings.push_back(d); },
                  .check = CheckOptions{}}));
    const auto product = [&](const Engine& engine, float a, float b, bool on) {
      const std::vector<float> left(128, a), right(128, b);
      std::vector<float> c(256);
      engine.compile(kernel_source(text)).kernel().launch(1, left, right, c, on);
      return c.back() / 8;
    };
    const Engine strict = device();
    EXPECT_EQ(product(strict, 1 + 0x1p-13F, 1, true), 1);
    EXPECT_EQ(product(strict, 1, 1 + 0x3p-13F, true), 1 + 0x1p-11F);
    EXPECT_EQ(product(strict, 1 + 0x1p-13F, 1, false), 1 + 0x1p-13F);
    EXPECT_EQ(product(shared_engine(), 1 + 0x1p-13F, 1, true), 1 + 0x1p-13F);
    product(checked, 1, 1, false);
    EXPECT_THAT(warnings, IsEmpty());
    EXPECT_EQ(product(checked, 1 + 0x1p-13F, 1, true), 1 + 0x1p-13F);
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_EQ(warnings[0].check, "precision");
    EXPECT_EQ(warnings[0].location.line, line_of(text));
  }
}

TEST(DeviceNumbers, AnUnsignedWordConvertsAsASignedOne) {
  const char* body = "const uint32_t two = n + 1; py[0] = n - two + 0.0f;";
  EXPECT_EQ(check_body(body).y[0], 4294967295.0F);
  EXPECT_EQ(check_body(body, 1, {.as_device = true}).y[0], -1.0F);
}

// ---- The checker's rules

// clang-format off
const Twins kinds[] = {
{"CoarseEstimate", "precision", Severity::warning, {"3e-3", "Sqrt and Div"}, R"(
  Load(a, 64);
  $[Rsqrt$|Sqrt$](b, a, 64);  // here)"},
{"UnsignedWordToFloat", "precision", Severity::warning, {"4294967295", "as -1"}, R"(
  const uint32_t word = n - $[2$|1$];
  py[0] = word + 0.0f;  // here)"},
{"BitwiseOnWords", "parameter", Severity::warning, {"64 elements", "only half"}, R"(
  Load(a, 64);
  auto bits = a.ReinterpretCast<$[int32_t$|uint16_t$]>();
  And(bits, bits, bits, $[64$|128$]);  // here)"},
{"BitwiseOperatorOnWords", "parameter", Severity::warning, {"64 elements", "only half"}, R"(
  Load(a, 64);
  auto bits = a.ReinterpretCast<$[int32_t$|uint16_t$]>();
  bits = bits | bits;  // here)"},
{"MaskAfterGatherMask", "mode", Severity::warning, {"an earlier call changes"}, R"(
  Load(a, 64);
  uint64_t kept = 0;
  SetVectorMask<float>(32);
  GatherMask(b, a, uint8_t(1), false, 0, GatherMaskParams{1, 1, 8, 8}, kept);  // there
  $[$|SetVectorMask<float>(32);$]
  Abs<float, false>(c, b, MASK_PLACEHOLDER, 1, {});  // here)"},
{"MaskAfterGather", "mode", Severity::warning, {"an earlier call changes"}, R"(
  Load(a, 64);
  Duplicate(c.ReinterpretCast<uint32_t>(), 0U, 64);
  Gather(b, a, c.ReinterpretCast<uint32_t>(), 0, 64);  // there
  $[$|ResetMask();$]
  Abs<float, false>(c, b, MASK_PLACEHOLDER, 1, {});  // here)"},
{"WorkTensorTooSmall", "local-bounds", Severity::error, {"8 elements for 9 repeats"}, R"(
  Load(a, 64);
  ReduceSum(b, a, buf.Get<float>($[8$|16$]), 64, 9, 0);  // here)"},
{"CubeCoreRunsAhead", "flag", Severity::error, {"flag 0 after 16 sets"}, R"(
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  for (int i = 0; i < $[17$|16$]; ++i) {
    if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(0);  // here
    else CrossCoreWaitFlag(0);
  })"},
{"VectorCoresRunAhead", "flag", Severity::error, {"flag 3 after 16 sets"}, R"(
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  for (int i = 0; i < 40; ++i) {
    if ASCEND_IS_AIC {
      CrossCoreWaitFlag(3);
      $[$|if (i < 24) CrossCoreSetFlag<2, PIPE_FIX>(1);$]
    } else {
      $[$|if (i >= 16) CrossCoreWaitFlag(1);$]
      CrossCoreSetFlag<2, PIPE_MTE3>(3);  // here
    }
  })", 2},
{"AnAnswerOrdersOnlyThePipeThatAsked", "pipe-order", Severity::error, {"MTE3"}, R"(
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
  if ASCEND_IS_AIC {
    CrossCoreWaitFlag(0), CrossCoreSetFlag<2, PIPE_FIX>(1);
  } else {
    Load(a, 64);
    DataCopy(y, a, 64);  // there
    CrossCoreSetFlag<2, $[PIPE_V$|PIPE_MTE3$]>(0), CrossCoreWaitFlag(1);
    Duplicate(a, 0.0f, 64);  // here
  })"},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(Device, Fault, testing::ValuesIn(kinds),
                         testing::PrintToStringParamName());

TEST(DeviceChecker, MakesErrorsOfTheWarningsThatDependOnTheToolchain) {
  for (const char* body :
       {"CrossCoreSetFlag<0, PIPE_MTE3>(11);",
        "Load(a, 64); auto v = a.ReinterpretCast<int32_t>(); Or(v, v, v, 64);",
        "Load(a, 64); uint64_t kept; GatherMask(b, a, uint8_t(7), false, 0, {1, 1, 8, 8}, kept);"
        "Abs<float, false>(c, b, 0, 1, {});"}) {
    const Checked lenient = check_body(body, 1, {.check = CheckOptions{}});
    const Checked strict = check_body(body, 1, {.check = CheckOptions{}, .as_device = true});
    ASSERT_EQ(lenient.found.size(), 1) << body;
    ASSERT_EQ(strict.found.size(), 1) << body;
    EXPECT_FALSE(lenient.threw);
    EXPECT_TRUE(strict.threw);
    EXPECT_EQ(strict.found[0].message, lenient.found[0].message);
  }
}

TEST(DeviceChecker, AFlagOverTenIsAFaultWithoutTheChecker) {
  const char* body = "CrossCoreSetFlag<0, PIPE_MTE3>(11);";
  EXPECT_FALSE(check_body(body).threw);
  EXPECT_TRUE(check_body(body, 1, {.as_device = true}).threw);
}

TEST(DeviceChecker, FindsAMaskThatTheLastKernelLeft) {
  const auto findings = [](const char* first) {
    const std::string text = substitute(R"(
KERNEL k() {
  $FIRST;
  vector_dup((__ubuf__ float*)get_imm(0), 1.0f, 1, 1, 1, 8, 8);
})",
                                        {{"FIRST", first}});
    std::vector<std::string> found;
    const Engine engine(isolated({.on_warning = [&](const auto& d) { found.push_back(d.message); },
                                  .check = CheckOptions{}}));
    engine.compile(kernel_source(text)).kernel().launch(2);
    return found;
  };
  EXPECT_THAT(findings(""), ElementsAre(HasSubstr("the core's last kernel")));
  for (const char* twin : {"set_vector_mask(-1, -1)", "InitSocState()", "TPipe pipe"}) {
    EXPECT_THAT(findings(twin), IsEmpty()) << twin;
  }
}

}  // namespace
}  // namespace ascjit::test
