// When a kernel is compiled again for a launch, and that such code serves no other launch.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "engine/support/caches.h"
#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

/// z = x * alpha, for tiling[0] elements in each block.
constexpr const char* scale_source = R"(
KERNEL scale(GM_ADDR x, GM_ADDR z, GM_ADDR tiling, float alpha) {
  const uint32_t length = ((__gm__ uint32_t*)tiling)[0];
  GlobalTensor<float> gx, gz;
  gx.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * length);
  gz.SetGlobalBuffer((__gm__ float*)z + GetBlockIdx() * length);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 256);
  LocalTensor<float> tile = buffer.Get<float>();
  for (uint32_t at = 0; at < length; at += 64) {
    DataCopy(tile, gx[at], 64);
    Muls(tile, tile, alpha, 64);
    DataCopy(gz[at], tile, 64);  // here
  }
})";

Kernel compile(const char* source, AutoSpecialize mode, unsigned threads = 2,
               Isa isa = supported_isas().back()) {
  const Engine engine(isolated({.threads = threads, .isa = isa, .auto_specialize = mode}));
  return engine.compile(kernel_source(source), {.name = "k.cpp"}).kernel();
}

std::vector<float> ramp(std::size_t count, float step = 1) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = step * static_cast<float>(i);
  return values;
}

/// The buffers have room for `capacity` elements.
void expect_scales(const Kernel& kernel, std::uint32_t blocks, std::uint32_t length, float alpha,
                   std::size_t capacity = 4096) {
  const std::vector<float> x = ramp(capacity);
  const std::vector<std::uint32_t> tiling{length};
  std::vector<float> z(capacity, -1);
  kernel.launch(blocks, x, z, tiling, alpha);
  std::vector<float> expected = ramp(std::size_t{blocks} * length, alpha);
  expected.resize(capacity, -1);
  EXPECT_EQ(z, expected);
}

TEST(HotKernel, HasAVersionForEachShapeButNotForEachValue) {
  const Kernel kernel = compile(scale_source, AutoSpecialize::always);
  expect_scales(kernel, 4, 128, 2);
  expect_scales(kernel, 4, 128, 3);
  EXPECT_EQ(kernel.auto_specializations(), 1);
  expect_scales(kernel, 4, 64, 2);
  expect_scales(kernel, 37, 64, 2);
  expect_scales(kernel, 4, 128, 5);
  EXPECT_EQ(kernel.auto_specializations(), 3);
}

TEST(HotKernel, HasABoundedNumberOfVersions) {
  const Kernel kernel = compile(scale_source, AutoSpecialize::always);
  for (std::uint32_t blocks = 1; blocks <= 18; ++blocks) expect_scales(kernel, blocks, 64, 2);
  EXPECT_EQ(kernel.auto_specializations(), 16);
}

TEST(HotKernel, IsLeftAloneAtFirstAndWhenSwitchedOff) {
  const Kernel cold = compile(scale_source, AutoSpecialize::hot);
  expect_scales(cold, 4, 128, 2);
  EXPECT_EQ(cold.auto_specializations(), 0);
  const Kernel off = compile(scale_source, AutoSpecialize::never);
  for (int i = 0; i < 20; ++i) expect_scales(off, 4, 1 << 18, 2, 1 << 20);
  EXPECT_EQ(off.auto_specializations(), 0);
}

TEST(HotKernel, GetsItsVersionWhileSeveralThreadsLaunchIt) {
  const Kernel kernel = compile(scale_source, AutoSpecialize::hot);
  std::atomic<bool> is_done = false;
  const auto launch = [&] {
    while (!is_done) {
      expect_scales(kernel, 4, 1024, 2);
      if (kernel.auto_specializations() != 0) is_done = true;
    }
  };
  const std::jthread other(launch);
  launch();
  expect_scales(kernel, 4, 1024, 3);
}

TEST(HotKernel, StillReportsAnOverrunOfASmallerBuffer) {
  const Kernel kernel = compile(scale_source, AutoSpecialize::always, 1);
  expect_scales(kernel, 4, 128, 2);
  const std::vector<float> x = ramp(4096);
  const std::vector<std::uint32_t> tiling{128};
  std::vector<float> z(256);
  const auto fault = error_from<KernelFault>([&] { kernel.launch(4, x, z, tiling, 2.0F); });
  EXPECT_TRUE(reported_at(fault, "k.cpp", line_of(scale_source), {"DataCopy", "offset 1024"}));
  EXPECT_EQ(fault.diagnostics().front().block, 2);
}

TEST(HotKernel, TellsOverlappingBuffersFromSeparateOnes) {
  const Kernel kernel = compile(scale_source, AutoSpecialize::always, 1);
  expect_scales(kernel, 1, 128, 2, 128);
  std::vector<float> both = ramp(192);
  const std::vector<std::uint32_t> tiling{128};
  kernel.launch(1, std::span(both).first(128), std::span(both).last(128), tiling, 2.0F);
  for (std::size_t i = 0; i < both.size(); ++i) EXPECT_EQ(both[i], (i % 64) << (i / 64)) << i;
}

TEST(HotKernel, FollowsALengthThatTheKernelChanges) {
  const Kernel kernel = compile(R"(
KERNEL grow(GM_ADDR z, GM_ADDR count) {
  GlobalTensor<int32_t> gz, gcount;
  gz.SetGlobalBuffer((__gm__ int32_t*)z);
  gcount.SetGlobalBuffer((__gm__ int32_t*)count);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 256);
  LocalTensor<int32_t> tile = buffer.Get<int32_t>();
  Duplicate(tile, 16, 64);
  DataCopy(gcount, tile, 8);
  DataCopy(gz, tile, gcount.GetValue(0));
})",
                                AutoSpecialize::always);
  std::vector<std::int32_t> z(64);
  std::vector<std::int32_t> count(8, 8);
  kernel.launch(1, z, count);
  EXPECT_EQ(std::reduce(z.begin(), z.end()), 16 * 16);
}

/// `body` has x and z, `word`, two tiles a and b, and a number n.
Kernel compile_body(const std::string& body, Isa isa = supported_isas().back()) {
  const std::string source = R"(
KERNEL k(GM_ADDR x_bytes, GM_ADDR z_bytes, __gm__ uint32_t* word, uint64_t n) {
  GlobalTensor<float> x, z;
  x.SetGlobalBuffer((__gm__ float*)x_bytes);
  z.SetGlobalBuffer((__gm__ float*)z_bytes);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 512);
  LocalTensor<float> a = buffer.Get<float>(), b = a[64];
)" + body + "}";
  return compile(source.c_str(), AutoSpecialize::always, 1, isa);
}

TEST(HotKernel, FollowsALengthThatChangesThroughAStoredPointer) {
  const Kernel kernel = compile_body(R"(
  *(__gm__ uint32_t*)n = 64;
  DataCopy(a, x, 64);
  Muls(b, a, 2.0f, 64);
  DataCopy(z, b, *word);)");
  std::vector<float> z(64);
  std::vector<std::uint32_t> word{8};
  kernel.launch(1, ramp(64), z, word, reinterpret_cast<std::uint64_t>(word.data()));
  EXPECT_EQ(z, ramp(64, 2));
}

TEST(HotKernel, SeesALocalPointerThatAFunctionReturns) {
  const Kernel kernel = compile_body(R"(
  struct Tree {
    static __aicore__ float* find(__ubuf__ float* p, int depth) {
      if (depth == 0) return (float*)p;
      float* next = find(p + 1, depth - 1);
      return depth % 2 != 0 ? find(p, depth - 1) : next - 1;
    }
  };
  float* first = Tree::find((__ubuf__ float*)a.GetPhyAddr(), n);
  DataCopy(a, x, 64);
  Muls(b, a, 2.0f, 64);
  DataCopy(z, b, 64);
  *word = first[37];)");
  std::vector<float> z(64);
  std::vector<std::uint32_t> word{0};
  kernel.launch(1, ramp(64), z, word, 4);
  EXPECT_EQ(word[0], 37);
}

TEST(HotKernel, HasReadItsInputWhenAnAtomicSaysSo) {
  const Kernel kernel = compile_body(R"(
  DataCopy(a, x, 64);
  __atomic_store_n(word, 1, __ATOMIC_RELEASE);
  float delay = b.GetValue(0);
  for (uint64_t i = 0; i < n; ++i) delay = __builtin_sqrtf(delay * delay + 1);
  z.SetValue(64, delay);
  Muls(b, a, 2.0f, 64);
  DataCopy(z, b, 64);)");
  std::vector<float> x = ramp(64);
  std::vector<float> z(65);
  std::vector<std::uint32_t> word{0};
  const std::jthread reuser([&](const std::stop_token& stop) {
    while (std::atomic_ref(word[0]).load() == 0 && !stop.stop_requested())
      std::this_thread::yield();
    std::ranges::fill(x, -1.0F);
  });
  kernel.launch(1, x, z, word, 3'000'000);
  z.pop_back();
  EXPECT_EQ(z, ramp(64, 2));
}

// A stored result keeps any NaN if only arithmetic reads it. These readers can tell NaNs apart.
TEST(HotKernel, StoresTheCanonicalNanForAReaderOfBits) {
  for (const char* reader : {
           "*word = b.ReinterpretCast<uint32_t>().GetValue(3);",
           "Duplicate(a, 0.0f, 8); Copy(a, b, 8, 1, {}); DataCopy(z, a, 8); *word = bits[3];",
           "if (x.GetValue(9) > 0) Adds(b, b, 1.0f, 8); DataCopy(z, b[8], 8); *word = bits[3];",
           "for (int i = 0; i < x.GetValue(9); ++i) b.SetValue(i, 0); DataCopy(z, b, 8);"
           "*word = bits[3];",
       }) {
    const Kernel kernel = compile_body(std::string(R"(
  const auto bits = (__gm__ uint32_t*)z_bytes;
  DataCopy(a, x, 64);
  Muls(b, a, 2.0f, 64);)") + reader);
    const std::vector<std::uint32_t> x(64, 0xFFC01234);
    std::vector<float> z(64);
    std::vector<std::uint32_t> word{0};
    kernel.launch(1, x, z, word, 0);
    EXPECT_EQ(word[0], 0x7FFFFFFF) << reader;
  }
}

TEST(HotKernel, StoresTheCanonicalNanIfHalfOfItIsOverwritten) {
  const Kernel kernel = compile_body(R"(
  DataCopy(a, x, 64);
  Muls(b, a, 2.0f, 64);
  b.ReinterpretCast<uint16_t>().SetValue(1, 0x3F80);
  Muls(a, b, 1.0f, 64);
  DataCopy(z, a, 64);)");
  const std::vector<std::uint32_t> x(64, 0xFFC01234);
  std::vector<std::uint32_t> z(64);
  std::vector<std::uint32_t> word{0};
  kernel.launch(1, x, z, word, 0);
  EXPECT_EQ(z[0], 0x3F80FFFF);
}

TEST(HotKernel, FindsTheLargestMagnitude) {
  const Kernel kernel = compile_body(R"(
  DataCopy(a, x, 64);
  Abs(b, a, n);
  ReduceMax(a, b, b, n);
  *word = a.ReinterpretCast<uint32_t>().GetValue(0);)");
  for (const auto [given, largest] : {std::pair(0xC2C80000U, 0x42C80000U),  // -100
                                      {0xFF800000U, 0x7F800000U},           // an infinity
                                      {0xFF800001U, 0x7FFFFFFFU}}) {        // a NaN
    std::vector<float> x = ramp(64, -1);
    x[17] = std::bit_cast<float>(given);
    x[50] = 1e9;  // past the count
    std::vector<float> z(64);
    std::vector<std::uint32_t> word{0};
    kernel.launch(1, x, z, word, 50);
    EXPECT_EQ(word[0], largest);
  }
}

TEST(HotKernel, SelectsAndStretchesElementsOfGlobalMemory) {
  const Kernel kernel = compile_body(R"(
  DataCopy(a, x, 64);
  uint64_t kept = 0;
  GatherMask(b, a, 2, true, 64, {1, 1, 8, 0}, kept);
  const uint32_t to[] = {8, 4}, from[] = {8, 1};
  Broadcast<float, 2, 1>(b[32], a, to, from);
  Add(b, b, b[32], kept);
  DataCopy(z, b, kept);)");
  std::vector<float> z(32);
  std::vector<std::uint32_t> word{0};
  kernel.launch(1, ramp(64), z, word, 0);
  for (int i = 0; i < 32; ++i) EXPECT_EQ(z[i], 2 * i + 1 + i / 4) << i;
}

TEST(HotKernel, GathersAndScattersRowsThatDataChooses) {
  const Kernel kernel = compile_body(R"(
  const auto rows = (__gm__ uint8_t*)word;
  for (uint64_t tile = 0; tile < n; ++tile) {
    for (int i = 0; i < 4; ++i) DataCopy(a[16 * i], x[16 * rows[(tile + i) % 4]], 16);
    DataCopy(z[64 * tile + 64], a, 64);
  }
  DataCopy(b, x, 64);
  SetAtomicAdd<float>();
  for (int i = 0; i < 4; ++i) DataCopy(z[16 * (rows[i] / 2)], b[16 * i], 16);
  SetAtomicNone();)");
  const std::vector<std::uint8_t> rows{2, 0, 3, 1};
  const std::vector<float> x = ramp(64);
  // An output that is larger than the caches bypasses them, if it is aligned.
  for (const std::size_t tiles : {std::uint64_t{3}, last_level_cache_bytes() / 256}) {
    std::vector<float> expected(64 * tiles + 64);
    Memory z(expected.size() * sizeof(float));
    for (std::size_t i = 0; i < 64; ++i) expected[16 * (rows[i / 16] / 2) + i % 16] += x[i];
    for (std::size_t i = 0; i < 64 * tiles; ++i)
      expected[64 + i] = x[16 * rows[(i / 64 + i / 16) % 4] + i % 16];
    std::ranges::fill(z.as<float>(), 0.0F);
    kernel.launch(1, x, z.as<float>(), rows, tiles);
    EXPECT_TRUE(std::ranges::equal(z.as<float>(), expected));
  }
}

TEST(HotKernel, CopiesThroughWithoutReadingPastItsInput) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
  for (const Isa isa : supported_isas()) {
    const Kernel kernel = compile_body(R"(
  const DataCopyExtParams burst(1, n * sizeof(float), 0, 0, 0);
  DataCopyPad(a, x, burst, DataCopyPadExtParams<float>());
  DataCopyPad(z, a, burst);
  SetAtomicAdd<float>();
  DataCopyPad(z, a, burst);
  SetAtomicNone();)",
                                       isa);
    for (const std::size_t count : {3, 8, 40, 45}) {
      const std::span x = std::span(static_cast<float*>(pages), page / sizeof(float)).last(count);
      std::ranges::copy(ramp(count), x.begin());
      std::vector<float> z(count);
      std::vector<std::uint32_t> word{0};
      kernel.launch(1, x, z, word, count);
      EXPECT_EQ(z, ramp(count, 2)) << name_of(isa);
    }
  }
  munmap(pages, 2 * page);
}

TEST(HotKernel, PadsABurstThatEndsInsideAnElementWithoutOldContents) {
  const Kernel kernel = compile_body(R"(
  Duplicate(a, -1.5f, 8);
  DataCopy(z[8], a, 8);
  a.SetValue(0, -2.5f);
  DataCopyPad(a, x, DataCopyExtParams(1, 2, 0, 0, 0), DataCopyPadExtParams<float>());
  DataCopy(z, a, 8);)");
  const std::vector<std::uint32_t> x(8, 0x12345678);
  std::vector<std::uint32_t> z(16);
  std::vector<std::uint32_t> word{0};
  kernel.launch(1, x, z, word, 0);
  // The padding starts right after the burst.
  for (int i = 0; i < 8; ++i) EXPECT_EQ(z[i], i == 0 ? 0x56785678 : 0x56780000) << i;
}

TEST(HotKernel, CopiesThroughPastTheEndOfEitherBuffer) {
  const Kernel kernel = compile_body(R"(
  const auto rows = (__gm__ uint8_t*)word;
  for (int i = 0; i < 4; ++i) DataCopy(a[16 * i], x[8 * rows[i]], 16);
  DataCopy(z, a, 64);
  DataCopy(b, x, 16);
  DataCopy(z[8 * rows[4]], b, 16);)");
  const std::vector<std::uint8_t> rows{0, 2, 7, 4, 8};
  std::vector<float> expected;
  for (const int first : {0, 16, 56, 32}) {
    for (int i = first; i < first + 16; ++i) expected.push_back(i < 64 ? static_cast<float>(i) : 0);
  }
  for (const float value : ramp(8)) expected.push_back(value);
  std::vector<float> z(72, -1);
  kernel.launch(1, ramp(64), z, rows, 0);
  EXPECT_EQ(z, expected);
}

// With no bound on the analysis, this takes minutes.
TEST(HotKernel, GivesUpOnALargeArrayThatDataIndexes) {
  const Kernel kernel = compile_body(R"(
  DataCopy(a, x, 64);
  Muls(b, a, 2.0f, 64);
  DataCopy(z, b, 64);
  uint32_t counts[4000] = {};
  for (uint64_t i = 0; i < n; ++i) ++counts[uint32_t(a.GetValue(i % 64))];
  *word = counts[uint32_t(a.GetValue(5))];)");
  std::vector<float> z(64);
  std::vector<std::uint32_t> word{0};
  kernel.launch(1, ramp(64), z, word, 64 * 100'000);
  EXPECT_EQ(z, ramp(64, 2));
  EXPECT_EQ(word[0], 100'000);
}

TEST(HotKernel, NamesAWrongSetting) {
  EXPECT_THAT(error_from<UsageError>([] { parse_auto_specialize("on"); }).what(),
              testing::HasSubstr("'on' is not hot, never or always"));
}

}  // namespace
}  // namespace ascjit::test
