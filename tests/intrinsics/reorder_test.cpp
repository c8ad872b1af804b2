// The ops that move and sort elements, against scalar models on an image of local memory.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <list>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using enum DType;
using std::size_t;
using std::uint32_t;

// Each kernel loads the image, makes one call with the numbers `p`, and stores the image back.
constexpr const char* source = R"(
template <class T, class Body>
__aicore__ void on_image(GM_ADDR image, GM_ADDR numbers, Body body) {
  GlobalTensor<uint8_t> global;
  global.SetGlobalBuffer(image);
  LocalTensor<uint8_t> local(TPosition::VECCALC, 0, 0x18000);
  DataCopy(local, global, 0x18000);
  uint32_t* p = (uint32_t*)numbers;
  auto at = [](uint32_t address) { return LocalTensor<T>(TPosition::VECCALC, address, 0); };
  body(T{}, at(p[0]), at(p[1]), at(p[2]).template ReinterpretCast<uint32_t>(), p + 3);
  DataCopy(global, local, 0x18000);
}
#define TYPED(name, Type, ...)                                                              \
  KERNEL name(GM_ADDR image, GM_ADDR numbers) {                                             \
    on_image<Type>(image, numbers, [](auto zero, auto dst, auto src, auto aux, uint32_t* p) { \
      using T = decltype(zero);                                                             \
      __VA_ARGS__;                                                                          \
    });                                                                                     \
  }
#define WIDE(name, ...) TYPED(name##2, half, __VA_ARGS__) TYPED(name##4, float, __VA_ARGS__)
#define ANY(name, ...) TYPED(name##1, int8_t, __VA_ARGS__) WIDE(name, __VA_ARGS__)

WIDE(compact,
  using Word = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
  GatherMaskParams params(p[3], p[4], p[5], p[6]);
  uint64_t kept = 99;
  if (p[0] == 256) GatherMask(dst, src, aux.template ReinterpretCast<Word>(), p[1], p[2], params, kept);
  else GatherMask(dst, src, p[0], p[1], p[2], params, kept);
  p[0] = kept)
WIDE(gather,
  uint64_t bits[] = {p[4] | (uint64_t)p[5] << 32, p[6] | (uint64_t)p[7] << 32};
  if (p[0] == 0) Gather(dst, src, aux, p[1], p[4]);
  else if (p[0] == 1) Gather(dst, src, aux, p[1], p[4], p[2], p[3]);
  else Gather(dst, src, aux, p[1], bits, p[2], p[3]))
TYPED(blocks, uint16_t, Gatherb(dst, src, aux, p[0], GatherRepeatParams(p[1], p[2])))
WIDE(brcb, Brcb(dst, src, p[0], BrcbRepeatParams(p[1], p[2])))
TYPED(tile, half, Transpose(dst, src))
ANY(layout,
  const TransposeType types[] = {TransposeType::TRANSPOSE_NCHW2NHWC, TransposeType::TRANSPOSE_NHWC2NCHW,
                                 TransposeType::TRANSPOSE_ND2ND_B16, TransposeType::TRANSPOSE_TYPE_NONE};
  Transpose(dst, src, aux.template ReinterpretCast<uint8_t>(),
            TransposeParamsExt(p[1], p[2], p[3], p[4], types[p[0]])))
ANY(rows,
  LocalTensor<T> to[16], from[16];
  uint64_t to_at[16], from_at[16];
  LocalTensor<uint64_t> lists(TPosition::VECCALC, 0x18000, 32);
  for (int i = 0; i < 16; ++i) {
    to[i] = dst[i * p[6] * 32 / sizeof(T)];
    from[i] = src[i * p[7] * 32 / sizeof(T)];
    lists.SetValue(i, to_at[i] = to[i].GetPhyAddr());
    lists.SetValue(16 + i, from_at[i] = from[i].GetPhyAddr());
  }
  TransDataTo5HDParams params(p[1], p[2], p[3], p[4], p[5]);
  if (p[0] == 0) TransDataTo5HD<T>(to, from, params);
  else if (p[0] == 1) TransDataTo5HD<T>(to_at, from_at, params);
  else TransDataTo5HD<T>(lists, lists[16], params))
WIDE(sort,
  LocalTensor<T> scores, work(TPosition::VECCALC, 0x18000, 0);
  Concat(scores, src, work, 2 * p[1]);
  if (p[0] == 0) Sort32(dst, src, aux, p[1]);
  else if (p[0] == 1) Sort<T, false>(dst, scores, aux, work, p[1]);
  else Sort<T, true>(dst, scores, aux, work, p[1]))
WIDE(extract, Extract(dst, aux, src, p[0]))
WIDE(merge,
  uint16_t n[4] = {(uint16_t)p[4], (uint16_t)p[5], (uint16_t)p[6], (uint16_t)p[7]};
  MrgSortSrcList<T> lists;
  lists.src1 = src;
  lists.src2 = src[GetSortOffset<T>(n[0])];
  if (p[2] > 3) lists.src3 = lists.src2[GetSortLen<T>(n[1])];
  if (p[2] > 7) lists.src4 = lists.src3[GetSortLen<T>(n[2])];
  if (p[0] == 0) {
    MrgSort(dst, lists, MrgSort4Info(n, p[1], p[2], p[3]));
    GetMrgSortResult(n[0], n[1], n[2], n[3]);
    for (int i = 0; i < 4; ++i) p[4 + i] = n[i];
  } else if (p[1]) {
    MrgSort<T, true>(dst, lists, n, p + 4, p[2], p[3]);
  } else {
    MrgSort(dst, lists, n, p + 4, p[2], p[3]);
  })
)";

constexpr uint32_t image_bytes = 0x18000;
constexpr uint32_t src = 0;
constexpr uint32_t dst = 0x8000;
constexpr uint32_t aux = 0x14000;
constexpr uint32_t ub_end = 192 * 1024;
constexpr int trials = 60;

using Numbers = std::vector<uint32_t>;

std::string sized(const char* name, DType dtype) { return name + std::to_string(size_of(dtype)); }

/// Runs a kernel on `image` with three addresses and more numbers. Returns the latter as it left
/// them.
Numbers run(const std::string& kernel, Image& image, Numbers numbers) {
  numbers.resize(16);
  EveryIsa::compile(source).kernel(kernel).launch(1, std::span(image), std::span(numbers));
  return {numbers.begin() + 3, numbers.end()};
}

/// Runs a kernel, and expects `image` to become `expected` in every byte.
Numbers expect_result(const std::string& kernel, Image image, const Image& expected,
                      const Numbers& numbers) {
  const Numbers left = run(kernel, image, numbers);
  EXPECT_TRUE(same_elements(u16, image, expected)) << kernel << testing::PrintToString(numbers);
  return left;
}

Image noise(Random& random) {
  Image image(image_bytes);
  for (size_t at = 0; at < image_bytes; at += 8) image.store(u64, at, random.bits());
  return image;
}

void move(Image& to, size_t to_at, const Image& from, size_t from_at, size_t bytes) {
  std::copy_n(&from.at(from_at), bytes, &to.at(to_at));
}

ASCJIT_EVERY_ISA(Reorder);

TEST_P(Reorder, GatherMaskPacksTheChosenElements) {
  for (int trial = 0; trial < 4 * trials; ++trial) {
    const DType dtype = random().pick({f16, f32});
    const uint32_t size = size_of(dtype);
    const uint32_t pattern = random().one_in(2) ? 256 : random().between(1, 7);
    const bool counted = random().one_in(2);
    const uint32_t count = random().between(0, random().pick({20, 700}));
    const bool in_place = random().one_in(4);
    const uint32_t block = in_place ? 1 : random().between(0, 3);
    const uint32_t repeats = in_place && counted ? 1 : random().between(0, 5);
    const uint32_t stride = in_place ? 8 : random().between(0, 20);
    const uint32_t bits_stride = random().between(0, 3);
    const uint32_t to = in_place ? src : dst;

    const Image image = noise(random());
    Image expected = image;
    uint32_t kept = 0;
    for (uint32_t r = 0; r < repeats; ++r) {
      for (uint32_t i = 0; i < (counted ? count : 256 / size); ++i) {
        const bool given = (image[aux + 32 * r * bits_stride + i / 8] >> i % 8 & 1) != 0;
        const bool built_in = pattern <= 2 ? i % 2 == pattern - 1 : i % 4 == pattern - 3;
        if (pattern != 7 && !(pattern == 256 ? given : built_in)) continue;
        const uint32_t from = src + 32 * (r * stride + i * size / 32 * block) + i * size % 32;
        move(expected, to + kept++ * size, image, from, size);
      }
    }
    const Numbers left =
        expect_result(sized("compact", dtype), image, expected,
                      {to, src, aux, pattern, counted, count, block, repeats, stride, bits_stride});
    EXPECT_EQ(left[0], kept);
  }
}

TEST_P(Reorder, GatherReadsAtByteOffsetsAndIgnoresMaskedOnes) {
  for (int trial = 0; trial < 2 * trials; ++trial) {
    const DType dtype = random().pick({f16, f32});
    const uint32_t size = size_of(dtype);
    const uint32_t lanes = 256 / size;
    const uint32_t form = random().between(0, 2);
    const uint32_t base = size * random().between(0, 100);
    const uint32_t count = form == 0 ? random().between(0, 1000) : random().between(1, lanes);
    const uint32_t repeats = form == 0 ? (count + lanes - 1) / lanes : random().between(0, 6);
    const uint32_t stride = form == 0 ? 8 : random().between(0, 12);
    std::array<uint32_t, 4> words{count};
    if (form == 2) std::ranges::generate(words, [&] { return random().bits() | 1; });

    Image image = noise(random());
    Image expected = image;
    for (uint32_t i = 0; i < repeats * lanes; ++i) {
      const uint32_t lane = i % lanes;
      const bool by_bit = (words[lane / 32] >> lane % 32 & 1) != 0;
      if (!(form == 2 ? by_bit : (form == 0 ? i : lane) < count)) continue;
      const uint32_t offset = size * random().between(0, 4000);
      image.store(u32, aux + 4 * i, offset);
      expected.store(u32, aux + 4 * i, offset);
      move(expected, dst + i / lanes * 32 * stride + lane * size, image, 64 + base + offset, size);
    }
    expect_result(
        sized("gather", dtype), image, expected,
        {dst, 64, aux, form, base, repeats, stride, words[0], words[1], words[2], words[3]});
  }
}

TEST_P(Reorder, GatherbMovesWholeBlocks) {
  for (int trial = 0; trial < trials; ++trial) {
    const uint32_t repeats = random().between(0, 20);
    const uint32_t block = random().between(1, 3);
    const uint32_t stride = random().between(0, 30);
    Image image = noise(random());
    for (uint32_t i = 0; i < 8 * repeats; ++i) {
      image.store(u32, aux + 4 * i, Bits{32} * random().between(0, 900));
    }
    Image expected = image;
    for (uint32_t i = 0; i < 8 * repeats; ++i) {
      move(expected, dst + 32 * (i / 8 * stride + i % 8 * block), image,
           96 + image.load(u32, aux + 4 * i), 32);
    }
    expect_result("blocks", image, expected, {dst, 96, aux, repeats, block, stride});
  }
}

TEST_P(Reorder, BrcbFillsABlockWithEachElement) {
  for (int trial = 0; trial < trials; ++trial) {
    const DType dtype = random().pick({f16, f32});
    const uint32_t size = size_of(dtype);
    const uint32_t repeats = random().between(0, 20);
    const uint32_t block = random().between(0, 3);
    const uint32_t stride = random().between(0, 30);
    const Image image = noise(random());
    Image expected = image;
    for (uint32_t i = 0; i < 8 * repeats; ++i) {
      const uint32_t to = dst + 32 * (i / 8 * stride + i % 8 * std::max(block, 1U));
      for (uint32_t at = 0; at < 32; at += size) move(expected, to + at, image, i * size, size);
    }
    expect_result(sized("brcb", dtype), image, expected, {dst, src, aux, repeats, block, stride});
  }
}

TEST_P(Reorder, TransposeTurnsATileInPlaceToo) {
  for (const uint32_t to : {src, dst}) {
    const Image image = noise(random());
    Image expected = image;
    for (uint32_t i = 0; i < 256; ++i)
      move(expected, to + i % 16 * 32 + i / 16 * 2, image, 2 * i, 2);
    expect_result("tile", image, expected, {to, src});
    expect_result("layout2", image, expected, {to, src, aux, 2, 1, 1, 16, 16});
  }
}

TEST_P(Reorder, TransposeConvertsBetweenNchwAndNhwc) {
  for (int trial = 0; trial < 2 * trials; ++trial) {
    const DType dtype = random().pick({i8, f16, f32});
    const uint32_t size = size_of(dtype);
    const uint32_t n = random().between(1, 3);
    const uint32_t c = random().between(1, 40);
    const uint32_t h = random().between(1, 4);
    const uint32_t w = random().between(1, 16);
    const uint32_t back = random().between(0, 1);
    const Image image = noise(random());
    Image expected = image;
    for (uint32_t nchw = 0; nchw < n * c * h * w; ++nchw) {
      const uint32_t pixel = nchw % (h * w);
      const uint32_t plane = nchw / (h * w);
      const uint32_t nhwc = (plane / c * h * w + pixel) * c + plane % c;
      move(expected, dst + size * (back ? nchw : nhwc), image, size * (back ? nhwc : nchw), size);
    }
    expect_result(sized("layout", dtype), image, expected, {dst, src, aux, back, n, c, h, w});
  }
}

TEST_P(Reorder, TransDataTo5HdTransposesSixteenBlocks) {
  for (int trial = 0; trial < 2 * trials; ++trial) {
    const DType dtype = random().pick({i8, f16, f32});
    const uint32_t size = size_of(dtype);
    const auto draw = [&](uint32_t low, uint32_t high) { return random().between(low, high); };
    const auto [dst_high, src_high, repeats] = std::array{draw(0, 1), draw(0, 1), draw(0, 4)};
    const auto [dst_stride, src_stride] = std::array{draw(0, 20), draw(0, 20)};
    const auto [dst_pitch, src_pitch] = std::array{draw(1, 5), draw(0, 5)};
    const Image image = noise(random());
    Image expected = image;
    for (uint32_t r = 0; r < repeats; ++r) {
      const uint32_t steps = repeats == 1 ? 1 : r;
      for (uint32_t column = 0; column < (size == 4 ? 8 : 16); ++column) {
        for (uint32_t row = 0; row < 16; ++row) {
          const uint32_t block = size == 4 ? 2 * column + row / 8 : column;
          const uint32_t to = 32 * (block * dst_pitch + steps * dst_stride) + row * size % 32;
          const uint32_t from = 32 * (row * src_pitch + steps * src_stride) + column * size;
          const uint32_t half = size == 1 ? 16 : 0;
          move(expected, dst + to + half * dst_high, image, from + half * src_high, size);
        }
      }
    }
    expect_result(sized("rows", dtype), image, expected,
                  {dst, src, aux, draw(0, 2), dst_high, src_high, repeats, dst_stride, src_stride,
                   dst_pitch, src_pitch});
  }
}

struct Record {
  Bits score;
  Bits index;
  uint32_t list = 0;
};

/// Awkward scores, many of them equal.
std::vector<Record> random_records(Random& random, DType dtype, size_t count) {
  std::vector<Record> records;
  while (records.size() < count) {
    const bool tie = !records.empty() && random.one_in(4);
    records.push_back(
        {tie ? random.pick(records).score : random.awkward(dtype), random.bits() >> 32});
  }
  return records;
}

/// By descending score with NaN first, and stably.
void sort(DType dtype, std::span<Record> records) {
  std::list<Record> sorted(records.begin(), records.end());
  sorted.sort([dtype](const Record& first, const Record& second) {
    const Real a = decode(dtype, first.score);
    const Real b = decode(dtype, second.score);
    return std::isnan(a) ? !std::isnan(b) : a > b;
  });
  std::ranges::copy(sorted, records.begin());
}

void store(Image& image, size_t at, const Record& record) {
  image.store(u64, at, record.index << 32 | record.score);
}

TEST_P(Reorder, SortsAreDescendingAndStable) {
  for (int trial = 0; trial < trials; ++trial) {
    const DType dtype = random().pick({f16, f32});
    const uint32_t form = random().between(0, 2);
    const uint32_t repeats = random().between(0, random().pick({5, 70}));
    std::vector<Record> records = random_records(random(), dtype, 32 * repeats);
    Image image = noise(random());
    for (size_t i = 0; i < records.size(); ++i) {
      image.store(dtype, i * size_of(dtype), records[i].score);
      image.store(u32, aux + 4 * i, records[i].index);
    }
    const uint32_t group = form == 2 ? records.size() : 32;
    for (auto first = records.begin(); first != records.end(); first += group) {
      sort(dtype, {first, group});
    }
    Image expected = image;
    for (size_t i = 0; i < records.size(); ++i) store(expected, dst + 8 * i, records[i]);
    expect_result(sized("sort", dtype), image, expected, {dst, src, aux, form, repeats});
  }
}

TEST_P(Reorder, ExtractSplitsRecords) {
  for (const DType dtype : {f16, f32}) {
    const uint32_t size = size_of(dtype);
    const uint32_t repeats = random().between(1, 50);
    const Image image = noise(random());
    Image expected = image;
    for (uint32_t i = 0; i < 32 * repeats; ++i) {
      move(expected, dst + size * i, image, 8 * i, size);
      move(expected, aux + 4 * i, image, 8 * i + 4, 4);
    }
    expect_result(sized("extract", dtype), image, expected, {dst, src, aux, repeats});
  }
}

TEST_P(Reorder, MrgSortMergesAndMayStopWhenAListEnds) {
  for (int trial = 0; trial < 2 * trials; ++trial) {
    const DType dtype = random().pick({f16, f32});
    const uint32_t form = random().between(0, 1);
    const uint32_t repeats = random().one_in(4) ? 3 : 1;
    const bool stop = repeats == 1 && random().one_in(2);
    const uint32_t lists = repeats == 1 ? random().between(2, 4) : 4;
    Numbers lengths(4, random().between(1, 60));
    if (repeats == 1) std::ranges::generate(lengths, [&] { return random().between(stop, 60); });

    Image image = noise(random());
    Image expected = image;
    Numbers taken;
    for (size_t repeat = 0, in = src, out = dst; repeat < repeats; ++repeat) {
      std::vector<Record> all;
      for (uint32_t list = 0; list < lists; ++list) {
        std::vector<Record> records = random_records(random(), dtype, lengths[list]);
        sort(dtype, records);
        for (const Record& record : records) {
          store(image, in, record);
          store(expected, std::exchange(in, in + 8), record);
          all.push_back({record.score, record.index, list});
        }
      }
      sort(dtype, all);
      taken.assign(4, 0);
      for (const Record& record : all) {
        store(expected, std::exchange(out, out + 8), record);
        if (++taken[record.list] == lengths[record.list] && stop) break;
      }
    }
    const Numbers left = expect_result(sized("merge", dtype), image, expected,
                                       {dst, src, aux, form, stop, (1U << lists) - 1, repeats,
                                        lengths[0], lengths[1], lengths[2], lengths[3]});
    if (stop) {
      EXPECT_EQ(Numbers(&left[4], &left[8]), taken);
    }
  }
}

TEST_P(Reorder, MrgSortTakesTheBestFirstRecordEvenOfListsOutOfOrder) {
  Image image = noise(random());
  const auto record = [](uint32_t score) { return Record{encode(f32, score), score}; };
  size_t at = src;
  for (const uint32_t score : {5, 9, 1, 7, 3, 8})
    store(image, std::exchange(at, at + 8), record(score));
  Image expected = image;
  at = dst;
  for (const uint32_t score : {7, 5, 9, 3, 8, 1})
    store(expected, std::exchange(at, at + 8), record(score));
  expect_result(sized("merge", f32), image, expected, {dst, src, aux, 0, 0, 3, 1, 3, 3, 0, 0});
}

TEST_P(Reorder, ReadsAResultWhoseBufferIsFreedAfterwards) {
  const Module module = compile(R"(
// y = 2x; then z is y transposed, through addresses taken before y exists, or y's odd elements.
template <bool by_address>
__aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR z) {
  GlobalTensor<int16_t> xs, ys, zs;
  xs.SetGlobalBuffer((int16_t*)x), ys.SetGlobalBuffer((int16_t*)y), zs.SetGlobalBuffer((int16_t*)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  pipe.InitBuffer(queue, 3, 512);
  auto a = queue.AllocTensor<int16_t>(), b = queue.AllocTensor<int16_t>();
  auto c = queue.AllocTensor<int16_t>();
  uint64_t to[16], from[16], kept;
  if (by_address) {
    for (int i = 0; i < 16; ++i) to[i] = c[16 * i].GetPhyAddr(), from[i] = b[16 * i].GetPhyAddr();
  }
  DataCopy(a, xs, 256);
  Add(b, a, a, 256);
  DataCopy(ys, b, 256);
  if (by_address) TransDataTo5HD<int16_t>(to, from, {});
  else GatherMask(c, b, 2, false, 0, {1, 2, 8, 0}, kept);
  queue.FreeTensor(a), queue.FreeTensor(b);
  DataCopy(zs, c, 128);
}
KERNEL turn(GM_ADDR x, GM_ADDR y, GM_ADDR z) { twice<true>(x, y, z); }
KERNEL odd(GM_ADDR x, GM_ADDR y, GM_ADDR z) { twice<false>(x, y, z); }
)");
  for (const bool turn : {true, false}) {
    std::vector<std::int16_t> x(256);
    std::ranges::generate(x, [&] { return random().between(0, 9999); });
    std::vector<std::int16_t> y(256);
    std::vector<std::int16_t> z(128);
    module.kernel(turn ? "turn" : "odd").launch(1, std::span(x), std::span(y), std::span(z));
    for (size_t i = 0; i < z.size(); ++i) {
      ASSERT_EQ(z[i], 2 * x[turn ? i % 16 * 16 + i / 16 : 2 * i + 1]) << turn << ' ' << i;
    }
  }
}

TEST_P(Reorder, TransDataTo5HDRoundsAMisalignedDstDownAndWarns) {
  const Kernel kernel = compile(R"(
KERNEL k(__gm__ int16_t* data, int dst_skew, int src_skew) {
  GlobalTensor<int16_t> gm;
  gm.SetGlobalBuffer(data);
  LocalTensor<int16_t> a(TPosition::VECCALC, 0, 256), b(TPosition::VECCALC, 512, 256), to[16], from[16];
  for (int i = 0; i < 16; ++i) to[i] = b[16 * i + i % 2 * dst_skew], from[i] = a[16 * i + src_skew];
  DataCopy(a, gm, 256);
  TransDataTo5HD<int16_t>(to, from, {});
  DataCopy(gm, b, 256);
})")
                            .kernel();
  std::vector<std::int16_t> data(256);
  EXPECT_TRUE(kernel.launch_with_warnings(1, data, 0, 0).empty());
  EXPECT_THROW(kernel.launch(1, data, 0, 8), KernelFault);

  std::iota(data.begin(), data.end(), 0);
  const std::vector<Diagnostic> warnings = kernel.launch_with_warnings(1, data, 8, 0);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_THAT(warnings[0].message, testing::HasSubstr("560 for row 1 of dst, and writes at 544"));
  for (size_t i = 0; i < data.size(); ++i) ASSERT_EQ(data[i], i % 16 * 16 + i / 16) << i;
}

TEST_P(Reorder, OutOfRangeParametersFault) {
  constexpr const char* past = "past the end of local memory";
  constexpr uint32_t edge = ub_end - 32;
  constexpr uint32_t huge = 0xFFFF'FFE0;
  // The image is zero, but for offsets that are too large, misaligned and negative.
  Image image(image_bytes);
  image.store(u32, aux + 12, ub_end);
  image.store(u32, aux + 64, 2);
  image.store(u32, aux + 128, huge);
  const std::vector<std::tuple<const char*, Numbers, const char*>> cases = {
      {"compact4", {edge, src, aux, 7, 1, 9, 1, 1}, past},
      {"compact4", {dst, src, aux, 7, 1, huge, 0, 65535}, past},
      {"compact4", {dst, edge, aux, 1, 1, 9, 1, 1}, past},
      {"compact2", {dst, src, edge, 256, 0, 0, 1, 2, 8, 1}, past},
      {"compact2", {dst, src, aux, 1, 0, 0, 1, 1000, 8}, past},
      {"compact2", {dst + 2, src, aux, 1, 0, 0, 1, 1}, "not 32-byte aligned"},
      {"compact2", {dst, src, aux, 8, 0, 0, 1, 1}, "pattern 8"},
      {"compact2", {dst, src, aux, 0, 0, 0, 1, 1}, "pattern 0"},
      {"gather4", {dst, src, aux, 0, 0, 0, 0, 4}, "196608 in element 3"},
      {"gather4", {dst, src, aux - 256, 0, 0, 0, 0, 128}, "196608 in element 67"},
      {"gather4", {dst, src, aux + 64, 0, 0, 0, 0, 1}, "not 4-byte aligned"},
      {"gather2", {dst, src, aux + 128, 0, 0, 0, 0, 1}, "-32 in element 0"},
      {"gather2", {dst, src, aux, 0, ub_end, 0, 0, 1}, "outside the unified buffer"},
      {"gather2", {edge, src, src, 0, 0, 0, 0, 17}, past},
      {"gather2", {dst, src, edge, 0, 0, 0, 0, 9}, past},
      {"gather2", {dst, src, src, 0, 0, 0, 0, huge}, "negative count"},
      {"blocks", {dst, src, aux, 1, 1, 8}, "196608 in element 3"},
      {"blocks", {dst, src, aux + 64, 1, 1, 8}, "not 32-byte aligned"},
      {"blocks", {dst, src, src, 255, 1, 255}, past},
      {"brcb2", {dst, src, aux, 1, 65535, 8}, past},
      {"brcb4", {dst, edge, aux, 2, 1, 8}, past},
      {"tile", {edge, src}, past},
      {"layout4", {dst, src, aux, 0, 65535, 65535, 65535, 65535}, past},
      {"layout4", {src, src, aux, 0, 1, 16, 4, 4}, "overlaps"},
      {"layout4", {dst, src, aux, 2, 1, 1, 16, 16}, "32 bits"},
      {"layout2", {dst, src, aux, 3, 1, 1, 16, 16}, "no transposeType"},
      {"rows2", {dst, src, aux, 0, 0, 0, 1, 65535, 0, 1, 1}, past},
      {"rows1", {dst, edge, aux, 1, 0, 0, 1, 0, 0, 1, 1}, past},
      {"rows4", {huge, src, aux, 2, 0, 0, 1, 0, 0, 1, 1}, "outside local memory"},
      {"sort4", {edge, src, aux, 0, 1}, past},
      {"sort2", {dst, src, edge, 2, 1}, past},
      {"sort2", {dst, src, aux, 0, 256}, "256 repeats"},
      {"extract4", {dst, edge, aux, 1}, past},
      {"extract4", {dst, src, aux, huge}, "-32 repeats"},
      {"merge4", {edge, src, aux, 0, 0, 3, 1, 4, 1}, past},
      {"merge4", {dst, edge, aux, 0, 0, 3, 1, 4, 1}, past},
      {"merge4", {dst, src, aux, 0, 0, 15, 255, 100, 100, 100, 100}, past},
      {"merge4", {dst, src + 4, aux, 0, 0, 3, 1, 1, 1}, "not 8-byte aligned"},
      {"merge2", {dst, src, aux, 0, 0, 5, 1, 1, 1}, "validBit 5"},
      {"merge2", {dst, src, aux, 1, 0, 3, 1, 4096, 1}, "4096 records"},
  };
  for (const auto& [kernel, numbers, words] : cases) {
    SCOPED_TRACE(kernel + testing::PrintToString(numbers));
    const std::string message =
        error_from<LaunchError>([&] { run(kernel, image, numbers); }).what();
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }
}

TEST(ReorderSource, WhatTheDeviceLacksDoesNotCompile) {
  for (const char* call : {
           "Scatter(h, h, u, 0, 16)",
           "RpSort16(h, h, 1)",
           "MrgSort4(h, {h, h, h, h}, {})",
           "ProposalConcat(h, h, 1, 4)",
           "Concat(h, h, 1, 4)",
           "Extract(h, h, 1, 4)",
           "TBufPool<TPosition::VECCALC, 17> pool",
           "Sort32(u, u, u, 1)",
           "Transpose(u, u)",
           "Gather(b, b, u, 0, 32)",
           "Brcb(b, b, 1, {1, 8})",
           "GatherMask(h, h, u, false, 0, {1, 1, 8, 0}, kept)",
       }) {
    const std::string text = substitute(
        "KERNEL k() { LocalTensor<half> h; LocalTensor<uint32_t> u; LocalTensor<int8_t> b;\n"
        "uint64_t kept; $CALL; }",
        {{"CALL", call}});
    const std::string message =
        error_from<CompileError>([&] { shared_engine().compile(kernel_source(text)); }).what();
    EXPECT_NE(message.find("the Atlas A2"), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace ascjit::test
