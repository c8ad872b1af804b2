// The ways in which real kernels are written: each must fuse, and give the right numbers.
#include <gmock/gmock.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using testing::HasSubstr;

/// A kernel around `body`, which has queues, two TBufs and the loop's variables to work with.
std::string kernel_around(std::string_view body) {
  return kernel_source(substitute(R"(
KERNEL k(GM_ADDR x, GM_ADDR z, uint32_t total, uint32_t tile) {
  GlobalTensor<float> gx, gz;
  gx.SetGlobalBuffer((__gm__ float*)x);
  gz.SetGlobalBuffer((__gm__ float*)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> in;
  TQue<TPosition::VECOUT, 2> out;
  TQue<TPosition::VECIN, 1> single;
  TBuf<> first, second;
  pipe.InitBuffer(in, 2, tile * 4);
  pipe.InitBuffer(out, 2, tile * 4);
  pipe.InitBuffer(first, tile * 4);
  pipe.InitBuffer(second, tile * 4);
  pipe.InitBuffer(single, 1, tile * 4);
  LocalTensor<float> t0 = first.Get<float>(), t1 = second.Get<float>();
  const auto exactly = [](uint32_t n) { return DataCopyExtParams(1, n * 4, 0, 0, 0); };
  const auto fetch = [&](uint32_t at, uint32_t n) {
    LocalTensor<float> a = in.AllocTensor<float>();
    DataCopyPad(a, gx[at], exactly(n), {});
    in.EnQue(a);
  };
  const auto twice_plus_one = [&](uint32_t n) {
    LocalTensor<float> a = in.DeQue<float>(), c = out.AllocTensor<float>();
    Muls(t0, a, 2.0f, n);
    Adds(c, t0, 1.0f, n);
    out.EnQue(c);
    in.FreeTensor(a);
  };
  const auto deliver = [&](uint32_t at, uint32_t n) {
    LocalTensor<float> c = out.DeQue<float>();
    DataCopyPad(gz[at], c, exactly(n));
    out.FreeTensor(c);
  };
  for (uint32_t at = 0; at < total; at += tile) {
    const bool tail = total - at < tile;
    const uint32_t n = tail ? total - at : tile;
    $BODY
  }
})",
                                  {{"BODY", body}}));
}

std::string report_of(const Module& module) {
  std::string text;
  for (const Diagnostic& note : module.fusion_report()) text += note.to_string() + '\n';
  return text;
}

/// Checks that z = 2 x + 1 and that nothing follows it, and returns the fusion report.
std::string run(std::string_view body, std::uint32_t total = 1003, std::uint32_t tile = 256) {
  std::string report;
  for (const Isa isa : supported_isas()) {
    const Module module = shared_engine(isa).compile(kernel_around(body));
    std::vector<float> x(total);
    std::iota(x.begin(), x.end(), 0.0F);
    std::vector<float> z(total + 8, -1);
    std::vector<float> expected = z;
    for (std::uint32_t i = 0; i < total; ++i) expected[i] = 2 * x[i] + 1;
    module.kernel().launch(1, x, z, total, tile);
    EXPECT_EQ(z, expected) << name_of(isa);
    report = report_of(module);
  }
  return report;
}

auto is_one_loop_of(int calls) {
  return testing::AllOf(HasSubstr("fused loop of " + std::to_string(calls) + " calls"),
                        testing::Not(HasSubstr("not fused")), testing::Not(HasSubstr("it stores")));
}

TEST(Fusion, TakesAPipelineWithAShorterLastTile) {
  EXPECT_THAT(run("fetch(at, n); twice_plus_one(n); deliver(at, n);"), is_one_loop_of(4));
}

TEST(Fusion, TakesAPipelineInEachArmOfATailBranch) {
  EXPECT_THAT(run(R"(
    if (tail) { fetch(at, total - at); twice_plus_one(total - at); deliver(at, total - at); }
    else { fetch(at, tile); twice_plus_one(tile); deliver(at, tile); })"),
              is_one_loop_of(4));
}

TEST(Fusion, JoinsCopiesThatOnlyTheTailPads) {
  EXPECT_THAT(run(R"(
    LocalTensor<float> a = in.AllocTensor<float>();
    if (tail) DataCopyPad(a, gx[at], exactly(n), {true, 0, uint8_t(-n & 7), 0.0f});
    else DataCopy(a, gx[at], tile);
    in.EnQue(a);
    twice_plus_one(n);
    LocalTensor<float> c = out.DeQue<float>();
    if (tail) DataCopyPad(gz[at], c, exactly(n)); else DataCopy(gz[at], c, tile);
    out.FreeTensor(c);)"),
              is_one_loop_of(4));
}

TEST(Fusion, TakesOpsThatRunOnTheWholeTileWhenTheCopiesDoNot) {
  EXPECT_THAT(run("fetch(at, n); twice_plus_one(tile); deliver(at, n);"), is_one_loop_of(4));
}

TEST(Fusion, TakesBuffersWithNoQueues) {
  EXPECT_THAT(run(R"(
    DataCopyPad(t0, gx[at], exactly(n), {});
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Add(t1, t0, t0, n);
    PipeBarrier<PIPE_V>();
    Adds(t1, t1, 1.0f, n);
    DataCopyPad(gz[at], t1, exactly(n));)"),
              is_one_loop_of(4));
}

TEST(Fusion, TakesContiguousRepeats) {
  EXPECT_THAT(run(R"(
    fetch(at, n);
    LocalTensor<float> a = in.DeQue<float>(), c = out.AllocTensor<float>();
    Add(c, a, a, 64, (n + 63) / 64, {1, 1, 1, 8, 8, 8});
    Adds(c, c, 1.0f, 64, (n + 63) / 64, {1, 1, 8, 8});
    out.EnQue(c);
    in.FreeTensor(a);
    deliver(at, n);)"),
              is_one_loop_of(4));
}

TEST(Fusion, PassesAScalarReadOfGlobalMemory) {
  EXPECT_THAT(run(R"(
    fetch(at, n);
    LocalTensor<float> a = in.DeQue<float>(), c = out.AllocTensor<float>();
    Muls(c, a, gx.GetValue(2), n);
    Adds(c, c, gx.GetValue(1), n);
    out.EnQue(c);
    in.FreeTensor(a);
    deliver(at, n);)"),
              is_one_loop_of(4));
}

TEST(Fusion, KeepsATileThatIsFetchedEarly) {
  EXPECT_THAT(run(R"(
    if (at == 0) fetch(0, n);
    if (at + tile < total) fetch(at + tile, total - at - tile < tile ? total - at - tile : tile);
    twice_plus_one(n);
    deliver(at, n);)"),
              HasSubstr("Muls starts a fused loop of 3 calls"));
}

TEST(Fusion, KeepsAResultThatAReadRunsIntoFromTheTensorBefore) {
  run(R"(
    DataCopyPad(t0, gx[at], exactly(n), {});
    Add(t1, t0, t0, n);
    PipeBarrier<PIPE_V>();
    t0.SetValue(0, 0.0f);
    LocalTensor<float> c = out.AllocTensor<float>();
    Adds(c, t0[tile], 1.0f, n);
    out.EnQue(c);
    deliver(at, n);)");
}

TEST(Fusion, KeepsATensorThatIsUsedAfterItIsFreed) {
  run(R"(
    fetch(at, n);
    LocalTensor<float> a = in.DeQue<float>(), c = out.AllocTensor<float>();
    Muls(c, a, 2.0f, n);
    out.FreeTensor(c);
    in.FreeTensor(a);
    for (uint32_t i = 0; i < n; ++i) gz.SetValue(at + i, c.GetValue(i) + 1);)");
}

TEST(Fusion, KeepsPaddingThatWasFilledBeforeTheBufferWasFreed) {
  const std::string body = R"(
    for (int i = 0; at == 0 && i < $BUFFERS; ++i) {
      LocalTensor<float> padded = $QUEUE.AllocTensor<float>();
      Duplicate(padded, 0.5f, tile);
      Muls(padded, padded, 2.0f, tile);
      $QUEUE.FreeTensor(padded);
    }
    LocalTensor<float> front = $QUEUE.AllocTensor<float>(), c = out.AllocTensor<float>();
    DataCopyPad(t0, gx[at], exactly(n), {});
    Add(t0, t0, t0, n);
    Add(c, t0, front, n);
    $QUEUE.FreeTensor(front);
    out.EnQue(c);
    deliver(at, n);)";
  run(substitute(body, {{"QUEUE", "single"}, {"BUFFERS", "1"}}));
  run(substitute(body, {{"QUEUE", "in"}, {"BUFFERS", "2"}}));
}

TEST(Fusion, KeepsWhatALaterAndShorterCopyLeavesInPlace) {
  const Module module = shared_engine().compile(kernel_around(R"(
    fetch(at, n);
    twice_plus_one(tile);
    deliver(at, tile);)"));
  std::vector<float> x(256 + 128);
  std::iota(x.begin(), x.end(), 0.0F);
  std::vector<float> z(512);
  module.kernel().launch(1, x, z, 256 + 128, 256);
  // The second tile's upper half is still the first one's.
  for (std::size_t i = 0; i < z.size(); ++i) ASSERT_EQ(z[i], 2 * x[i < 384 ? i : i - 256] + 1) << i;
}

TEST(Fusion, StoresNothingIfLengthsThatAreRoundedDownTurnOutWhole) {
  constexpr std::string_view body = R"(
    LocalTensor<float> a = in.AllocTensor<float>();
    DataCopy(a, gx[at], n);
    in.EnQue(a);
    twice_plus_one(n);
    deliver(at, n);)";
  EXPECT_THAT(run(body, /*total=*/1000), is_one_loop_of(4));
}

TEST(Fusion, KeepsAResultThatIsReadThroughAPointerParameter) {
  std::vector<float> out(1);
  shared_engine()
      .compile(kernel_source(R"(
__attribute__((noinline)) float peek(const LocalTensor<float>& t, const float* first) {
  Duplicate(t, 1.0f, 256);
  Adds(t, t, 2.0f, 256);
  const float seen = *first;
  Duplicate(t, 0.0f, 256);
  return seen;
}
KERNEL k(__gm__ float* out) {
  LocalTensor<float> t(TPosition::VECCALC, 0, 256);
  *out = peek(t, (const float*)(__ubuf__ float*)t.GetPhyAddr());
})"))
      .kernel()
      .launch(1, out);
  EXPECT_EQ(out[0], 3);
}

TEST(Fusion, SaysWhyACallIsLeftOut) {
  const Module module = shared_engine().compile(kernel_around(R"(
    Add(t0, t1, t1, 64, 2, {2, 1, 1, 16, 8, 8});
    Abs(t1, t0, n);
    t0.SetValue(0, 1.0f);)"));
  EXPECT_THAT(report_of(module), HasSubstr("Add is not fused: its strides are not contiguous"));
  EXPECT_THAT(report_of(module), HasSubstr("Abs is not fused: it stands alone, as scalar code"));
}

// A spill that crosses a page makes its loop several times slower.
TEST(Fusion, AlignsTheStackForSpillsOfWideRegisters) {
  if (std::ranges::count(supported_isas(), Isa::avx2) == 0) GTEST_SKIP() << "needs AVX2";
  const std::string source = kernel_source(R"(
KERNEL k(__gm__ float* x, uint32_t n) {
  LocalTensor<float> a(TPosition::VECCALC, 0, 1024), b(TPosition::VECCALC, 4096, 1024);
  GlobalTensor<float> gx;
  gx.SetGlobalBuffer(x);
  DataCopy(a, gx, n);
  Sin(b, a, n);
  Mul(a, a, b, n);
  DataCopy(gx, a, n);
})");
  const Engine engine(isolated({.isa = Isa::avx2}));
  const std::string code = engine.compile(source).emit(Emit::assembly);
  ASSERT_THAT(code, testing::ContainsRegex("%ymm[0-9]+, [0-9]*\\(%rsp\\)")) << "it has no spill";
  EXPECT_THAT(code, testing::ContainsRegex("andq\t\\$-(32|64), %rsp"));
}

TEST(Fusion, StreamsALargeOutputAtAnyAlignment) {
  constexpr std::uint32_t total = (40U << 20) + 5;  // past any cache's size
  const Kernel kernel =
      shared_engine()
          .compile(kernel_around("fetch(at, n); twice_plus_one(n); deliver(at, n);"))
          .kernel();
  Memory x(total * sizeof(float));
  for (std::uint32_t i = 0; i < total; ++i) x.as<float>()[i] = static_cast<float>(i % 1021);
  for (const std::uint32_t shift : {0, 3}) {
    Memory memory((total + shift) * sizeof(float));
    const std::span<float> z = memory.as<float>().subspan(shift);
    kernel.launch(1, x, z, total, 4096);
    std::uint32_t wrong = 0;
    for (std::uint32_t i = 0; i < total; ++i)
      wrong += z[i] == static_cast<float>(i % 1021 * 2 + 1) ? 0 : 1;
    EXPECT_EQ(wrong, 0) << "shifted by " << shift;
  }
}

}  // namespace
}  // namespace ascjit::test
