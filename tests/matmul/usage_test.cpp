// Matmul in whole kernels: the examples, the cores that it runs on, its tilings and its errors.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using std::size_t;
using testing::Each;
using testing::HasSubstr;

const std::filesystem::path root = ASCJIT_SOURCE_DIR;

std::vector<Half> halves(size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<Half> values(count);
  for (Half& value : values) value = Half(static_cast<float>(random.between(0, 2000)) / 1000 - 1);
  return values;
}

double dot(const Half* a, const Half* b, size_t count, size_t b_stride) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += double{float(a[i])} * float(b[i * b_stride]);
  return sum;
}

TEST(MatmulExample, ReluMatchesAndDoesNotDependOnThreadsOrFusion) {
  constexpr size_t m = 530, n = 141, k = 37;
  const std::vector<Half> a = halves(m * k, 1), b = halves(k * n, 2);
  std::vector<float> bias(n), c(m * n, -1), other(m * n, -1);
  for (size_t j = 0; j < n; ++j) bias[j] = static_cast<float>(j % 5) - 2;
  const auto path = root / "examples/matmul_relu.cpp";
  shared_engine().compile_file(path).kernel().launch(1, a, b, bias, c, m, n, k);
  for (size_t i = 0; i < m * n; ++i) {
    ASSERT_NEAR(c[i], std::max(0.0, dot(&a[i / n * k], &b[i % n], k, n) + bias[i % n]), 1e-4) << i;
  }
  const Engine alone(isolated({.threads = 1}));
  alone.compile_file(path, {.fuse = false}).kernel().launch(3, a, b, bias, other, m, n, k);
  EXPECT_TRUE(c == other);
}

TEST(MatmulExample, FlashAttentionMatchesPlainSoftmax) {
  constexpr size_t heads = 2, length = 192, width = 64, size = heads * length * width;
  const std::vector<Half> q = halves(size, 1), k = halves(size, 2), v = halves(size, 3);
  std::vector<float> out(size);
  shared_engine()
      .compile_file(root / "examples/flash_attention.cpp")
      .kernel()
      .launch(2, q, k, v, out, heads, length, 0.75);
  for (size_t row = 0; row < heads * length; ++row) {
    const size_t first = row / length * length;
    std::vector<double> sums(width);
    double total = 0;
    for (size_t key = first; key < first + length; ++key) {
      const double weight = std::exp(0.75 * dot(&q[row * width], &k[key * width], width, 1));
      total += weight;
      for (size_t j = 0; j < width; ++j) sums[j] += weight * float(v[key * width + j]);
    }
    // The weights pass through half, whose rounding is 2^-11 at most, and no value is above 1.
    for (size_t j = 0; j < width; ++j) ASSERT_NEAR(out[row * width + j], sums[j] / total, 5e-4);
  }
}

/// A kernel that multiplies 16 by 16 floats, with $BODY after the set-up.
std::string small_kernel(const std::string& body, const std::string& object = "Matmul<M, M, M>") {
  return substitute(R"(#include "lib/matmul_intf.h"
    using M = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    template <class T> using Of = MatmulType<TPosition::GM, CubeFormat::ND, T>;
    KERNEL k(__gm__ float* in, __gm__ float* out) {
      TCubeTiling t;
      t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = 16;
      t.baseM = t.baseN = 16;
      GlobalTensor<float> a, c;
      a.SetGlobalBuffer(in);
      c.SetGlobalBuffer(out);
      TPipe pipe;
      $OBJECT mm;
      $BODY  // here
    })",
                    {{"OBJECT", object}, {"BODY", body}});
}

const std::string ready = "REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &t); ";
const std::string operands = "mm.SetTensorA(a); mm.SetTensorB(a); ";

std::vector<float> run(const std::string& text, std::uint32_t blocks,
                       const CompileOptions& options = {}) {
  std::vector<float> out(256);
  shared_engine()
      .compile(kernel_source(text), options)
      .kernel()
      .launch(blocks, std::vector<float>(256, 1), out);
  return out;
}

TEST(MatmulCores, ARegisteredObjectServesBothVectorCoresOfEachBlock) {
  EXPECT_THAT(run(small_kernel(ready + operands + "mm.IterateAll(c, 1);"), 3), Each(6 * 16));
}

// The loop is long, so that both threads are in it. ThreadSanitizer sees the writes of tiles.
TEST(MatmulCores, BothVectorCoresMayWriteOneProduct) {
  const std::string body = ready + operands + R"(for (int i = 0; i < 2000; ++i) {
    mm.IterateAll(c);
    while (mm.Iterate()) mm.GetTensorC(c);
  })";
  std::vector<float> out(256);
  const Engine engine(isolated({.threads = 2}));
  const Kernel kernel = engine.compile(kernel_source(small_kernel(body))).kernel();
  for (int launch = 0; launch < 3; ++launch) kernel.launch(1, std::vector<float>(256, 1), out);
  EXPECT_THAT(out, Each(16));
}

TEST(MatmulCores, CubeOnlyRunsOnceForEachBlock) {
  EXPECT_THAT(run(small_kernel(ready + operands + "mm.IterateAll(c, 1);"), 3,
                  {.defines = {"ASCENDC_CUBE_ONLY"}}),
              Each(3 * 16));
}

TEST(MatmulCores, AnEmptyShareIsOneTile) {
  const std::string body = "mm.Init(&t, &pipe); mm.SetSingleShape(0, 0, 16); " + operands +
                           "mm.Iterate(); mm.GetTensorC(c);";
  EXPECT_THAT(run(small_kernel(body, "MatmulImpl<M, M, M>"), 1), Each(16));
  EXPECT_THAT(run(small_kernel(ready + body), 1), Each(16));
}

TEST(MatmulCores, MatmulImplRunsOnTheCubeCoreOfAMixedKernel) {
  const std::string body =
      "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); mm.Init(&t, &pipe);" + operands +
      "while (mm.Iterate()) mm.GetTensorC(c, 1);";
  EXPECT_THAT(run(small_kernel(body, "MatmulImpl<M, M, M>"), 2), Each(2 * 16));
}

TEST(MatmulCores, AStaticTilingNeedsNoOther) {
  const std::string object =
      "static constexpr auto fixed = GetMatmulApiTiling<M, M, M, M>("
      "GetMMConfig<MatmulConfigMode::CONFIG_NORM>({16, 16, 8, 16, 16, 8}));"
      "Matmul<M, M, M, M, fixed>";
  const std::string body =
      "REGIST_MATMUL_OBJ(&pipe, nullptr, mm);" + operands + "mm.IterateAll(c);";
  EXPECT_THAT(run(small_kernel(body, object), 1), Each(8));
}

TEST(MatmulPlaces, AnAsynchronousTileCanStayInTheWorkspace) {
  const std::string body = "t.N = t.singleCoreN = 32; t.singleCoreM = 1; t.singleCoreK = 4;" +
                           ready + operands +
                           "mm.SetWorkspace(in + 128, 0); mm.Iterate<false>();"
                           "c.SetValue(0, mm.GetTensorC<false>().GetValue(15));"
                           "c.SetValue(1, mm.GetTensorC<false>().GetValue(31));";
  const std::vector<float> out = run(small_kernel(body), 1, {.defines = {"ASCENDC_CUBE_ONLY"}});
  EXPECT_THAT(std::span(out).first(3), testing::ElementsAre(4, 4, 0));
}

TEST(MatmulPlaces, AVectorTimesFractalsInL1) {
  const std::string object =
      "MatmulImpl<MatmulType<TPosition::GM, CubeFormat::VECTOR, float>,"
      "MatmulType<TPosition::TSCM, CubeFormat::NZ, float>, M>";
  // B's elements count up as they lie: two strips of 16 rows by 8 columns.
  const std::string body =
      "t.Kb = 999; t.singleCoreM = 1; for (int i = 0; i < 256; ++i) out[i] = i;"
      "LocalTensor<float> b(TPosition::TSCM, 0, 256); DataCopy(b, c, 256);"
      "mm.Init(&t); mm.SetTensorA(a); mm.SetTensorB(b); mm.IterateAll(c);";
  const std::vector<float> out = run(small_kernel(body, object), 1);
  for (int j = 0; j < 16; ++j) EXPECT_EQ(out[j], 16 * (j / 8 * 128 + j % 8) + 8 * 120) << j;
}

TEST(MatmulPlaces, AVectorCoreFillsAQueueInL1) {
  const std::string object = "Matmul<MatmulType<TPosition::TSCM, CubeFormat::NZ, float>, M, M>";
  const std::string body = ready +
                           "TSCM<TPosition::GM> queue; pipe.InitBuffer(queue, 1, 1024);"
                           "auto l1 = queue.AllocTensor<float>();"
                           "DataCopy(l1, a, Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});"
                           "queue.EnQue(l1); mm.SetTensorA(queue.DeQue<float>());"
                           "mm.SetTensorB(a); mm.IterateAll(c);";
  EXPECT_EQ(run(small_kernel(body, object), 1),
            run(small_kernel(ready + operands + "mm.IterateAll(c);"), 1));
}

TEST(MatmulPlaces, ATailDoesNotShortenTheRowsOfALocalResult) {
  const std::string object = "Matmul<M, M, MatmulType<TPosition::VECIN, CubeFormat::ND, float>>";
  const std::pair<std::string, size_t> cases[] = {
      {"mm.IterateAll(local);", 16},
      {"while (mm.Iterate()) mm.GetTensorC(local);", 16},
      {"mm.Iterate(); mm.GetTensorC(local, 0, true);", 8},
      {"mm.SetOrgShape(16, 8, 16); mm.IterateAll(local);", 8},
  };
  for (const auto& [product, row_length] : cases) {
    const std::string body = ready + operands +
                             "LocalTensor<float> local(TPosition::VECIN, 0, 256);"
                             "Duplicate(local, -1.0f, 256); mm.SetTail(3, 8);" +
                             product + "DataCopy(c, local, 256);";
    std::vector<float> expected(256, -1);
    for (size_t row = 0; row < 3; ++row) std::fill_n(&expected[row * row_length], 8, 16.0f);
    EXPECT_EQ(run(small_kernel(body, object), 1), expected) << product;
  }
}

std::string other_objects(int count, const std::string& after_each) {
  return "for (int i = 0; i < " + std::to_string(count) +
         "; ++i) { Matmul<M, M, M> other; other.Init(&t); other.SetTensorA(a);"
         "other.SetTensorB(a); other.Iterate();" +
         after_each + "}";
}

TEST(MatmulObjects, OneInUseKeepsItsTileWhileOthersComeAndGo) {
  const std::string body =
      ready + operands + "mm.Iterate();" + other_objects(40, "mm.GetTensorC(c, 1);");
  EXPECT_THAT(run(small_kernel(body), 1), Each(2 * 40 * 16));
}

TEST(MatmulErrors, NothingLeavesItsMemory) {
  const std::string local = "LocalTensor<float>(TPosition::VECIN, 196608 - 512, 128)";
  const std::pair<std::string, std::string> cases[] = {
      {operands + "mm.IterateAll(c[32]);", "writes 1024 bytes at offset 128"},
      {operands + "mm.Iterate(); mm.GetTensorC(" + local + ");", "1024 bytes"},
      {operands + "mm.SetTail(2e9, 2e9, 2e9); mm.IterateAll(c);", "check the tiling"},
      {operands + "mm.SetOrgShape(16, 16, 2e9); mm.IterateAll(c);", "from a buffer of 1024"},
      {operands + "mm.SetOrgShape(16, -16, 16); mm.IterateAll(c);", "a side of -16"},
      {operands + "mm.SetTail(16, 16, 0); mm.IterateAll(c);", "16 by 16 by 0"},
      {operands + "mm.GetTensorC(c);", "must follow an Iterate"},
      {operands + "mm.Iterate(true);", "enPartialSum"},
      {operands + "mm.Iterate();" + other_objects(16, "") + "mm.GetTensorC(c);", "last 16 objects"},
      {"mm.IterateAll(c);", "needs SetTensorA"},
  };
  for (const auto& [body, words] : cases) {
    const std::string text = small_kernel(ready + body);
    const auto error = error_from<KernelFault>([&] { run(text, 1); });
    EXPECT_THAT(error.what(), HasSubstr(words));
    EXPECT_EQ(error.diagnostics().at(0).location.line, line_of(text));
  }
}

TEST(MatmulBatches, FollowEachOtherThroughTheLayout) {
  // Two B of two heads. A and B are BSNGD, and the products are dense.
  const Kernel kernel = shared_engine()
                            .compile(kernel_source(R"(#include "lib/matmul_intf.h"
    template <LayoutMode layout> using M = MatmulType<TPosition::GM, CubeFormat::ND, float, false, layout>;
    KERNEL k(__gm__ float* in, __gm__ float* all, __gm__ float* last, __gm__ float* first) {
      TCubeTiling t;
      t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = t.baseM = t.baseN = 16;
      t.ALayoutInfoB = t.BLayoutInfoB = t.ALayoutInfoN = t.BLayoutInfoN = 2;
      t.ALayoutInfoG = t.BLayoutInfoG = 1;
      t.ALayoutInfoD = t.BLayoutInfoD = 16;
      GlobalTensor<float> a, c;
      a.SetGlobalBuffer(in);
      TPipe pipe;
      Matmul<M<LayoutMode::BSNGD>, M<LayoutMode::BSNGD>, M<LayoutMode::NORMAL>> mm;
      REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &t);
      if (GetBlockIdx() != 0) return;
      mm.SetTensorA(a), mm.SetTensorB(a), mm.SetWorkspace(all, 4096);
      mm.IterateNBatch<false>(2, 2, 2, false);
      mm.GetBatchC(2, 2);
      LocalTensor<float> local(TPosition::VECIN, 0, 512);
      mm.GetBatchTensorC<false>(local, 2, 2);
      c.SetGlobalBuffer(last);
      DataCopy(c, local, 512);
      c.SetGlobalBuffer(first);
      mm.SetBatchNum(2, 2);
      mm.IterateBatch(c, false, 0, false);
    })"))
                            .kernel();
  std::vector<float> in(1024), all(1024), last(512), first(512), expected(1024);
  for (size_t i = 0; i < in.size(); ++i) in[i] = static_cast<float>(i * 7 % 13);
  for (size_t i = 0; i < expected.size(); ++i) {
    const float* matrix = &in[i / 512 * 512 + i / 256 % 2 * 16];
    for (size_t k = 0; k < 16; ++k)
      expected[i] += matrix[i / 16 % 16 * 32 + k] * matrix[k * 32 + i % 16];
  }
  kernel.launch(1, in, all, last, first);
  EXPECT_EQ(all, expected);
  EXPECT_EQ(first, std::vector(expected.begin(), expected.begin() + 512));
  EXPECT_EQ(last, std::vector(expected.begin() + 512, expected.end()));
}

TEST(MatmulErrors, WhatIsUnsupportedFailsToCompileByName) {
  const std::pair<std::string, std::string> cases[] = {
      {small_kernel("", "Matmul<Of<int16_t>, Of<int16_t>, M>"), "these types on the Atlas A2"},
      {small_kernel("", "Matmul<Of<half>, Of<half>, Of<int32_t>>"), "these types on the Atlas A2"},
      {small_kernel("mm.IterateNBatch(1, 1, 1, false);"), "needs a LayoutMode"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(error_from<CompileError>([&] { run(entry.first, 1); }).what(),
                HasSubstr(entry.second));
  }
}

TEST(MatmulTiling, IsValidAndHonoursItsSettings) {
  const HostProgram program = shared_engine().compile_program({root / "tests/matmul/tilings.asc"});
  EXPECT_EQ(program.run(), 0);
}

}  // namespace
}  // namespace ascjit::test
