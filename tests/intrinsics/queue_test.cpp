// Queues, buffers, tensors, and what a block prints.
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using enum DType;
using Numbers = std::vector<std::int64_t>;

constexpr const char* pipelines = R"(
// z = x + y. With Ahead, the next tile is copied in before this one is computed.
template <int Buffers, bool Ahead>
class Adder {
 public:
  __aicore__ Adder(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tile, uint32_t tiles)
      : tile_(tile), tiles_(tiles) {
    const uint32_t share = tile * tiles;
    x_.SetGlobalBuffer((__gm__ half*)x + share * GetBlockIdx(), share);
    y_.SetGlobalBuffer((__gm__ half*)y + share * GetBlockIdx(), share);
    z_.SetGlobalBuffer((__gm__ half*)z + share * GetBlockIdx(), share);
    pipe_.InitBuffer(in_x_, Buffers, tile * sizeof(half));
    pipe_.InitBuffer(in_y_, Buffers, tile * sizeof(half));
    pipe_.InitBuffer(out_, Buffers, tile * sizeof(half));
  }
  __aicore__ void run() {
    if (Ahead) load(0);
    for (uint32_t i = 0; i < tiles_; ++i) {
      if (i + Ahead < tiles_) load(i + Ahead);
      LocalTensor<half> x = in_x_.template DeQue<half>(), y = in_y_.template DeQue<half>();
      LocalTensor<half> z = out_.template AllocTensor<half>();
      Add(z, x, y, tile_);
      out_.template EnQue<half>(z);
      in_x_.FreeTensor(x);
      in_y_.FreeTensor(y);
      LocalTensor<half> done = out_.template DeQue<half>();
      DataCopy(z_[i * tile_], done, tile_);
      out_.FreeTensor(done);
    }
  }

 private:
  __aicore__ void load(uint32_t i) {
    LocalTensor<half> x = in_x_.template AllocTensor<half>();
    LocalTensor<half> y = in_y_.template AllocTensor<half>();
    DataCopy(x, x_[i * tile_], tile_);
    DataCopy(y, y_[i * tile_], tile_);
    in_x_.EnQue(x);
    in_y_.EnQue(y);
  }
  TPipe pipe_;
  TQue<QuePosition::VECIN, 1 + Ahead> in_x_, in_y_;
  TQue<TPosition::VECOUT, 1> out_;
  GlobalTensor<half> x_, y_, z_;
  uint32_t tile_, tiles_;
};
#define ARGS GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tile, uint32_t tiles
KERNEL single(ARGS) { Adder<1, false>(x, y, z, tile, tiles).run(); }
KERNEL twofold(ARGS) { Adder<2, false>(x, y, z, tile, tiles).run(); }
KERNEL ahead(ARGS) { Adder<2, true>(x, y, z, tile, tiles).run(); }

// One queue takes x in and the sum out; y goes through a TBuf, ordered by flags.
KERNEL bound(ARGS) {
  GlobalTensor<half> xs, ys, zs;
  xs.SetGlobalBuffer((__gm__ half*)x);
  ys.SetGlobalBuffer((__gm__ half*)y);
  zs.SetGlobalBuffer((__gm__ half*)z);
  TPipe pipe;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(queue, 2, tile * sizeof(half));
  pipe.InitBuffer(buffer, tile * sizeof(half));
  for (uint32_t i = GetBlockIdx(); i < tiles * GetBlockNum(); i += GetBlockNum()) {
    LocalTensor<half> next = queue.AllocTensor<half>();
    DataCopy(next, xs[i * tile], tile);
    DataCopy(buffer.Get<half>(), ys[i * tile], tile);
    queue.EnQue(next);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    LocalTensor<half> sum = queue.DeQue<half>();
    Add(sum, sum, buffer.Get<half>(), tile);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(zs[i * tile], sum, tile);
    queue.FreeTensor(sum);
    PipeBarrier<PIPE_ALL>();
  }
}
)";

void expect_adds(Random& random, std::string_view name) {
  const Kernel kernel = EveryIsa::compile(pipelines).kernel(name);
  for (const std::uint32_t tile : {16, 128, 400}) {
    constexpr std::size_t blocks = 8;
    const std::uint32_t tiles = random.between(1, 16);
    const Image x = random.awkward_image(f16, blocks * tile * tiles * 2);
    const Image y = random.awkward_image(f16, x.size());
    Image expected(x.size());
    for (std::size_t at = 0; at < x.size(); at += 2) {
      expected.store(f16, at,
                     encode(f16, decode(f16, x.load(f16, at)) + decode(f16, y.load(f16, at))));
    }
    Image z(x.size());
    kernel.launch(blocks, x, y, z, tile, tiles);
    EXPECT_TRUE(same_elements(f16, z, expected)) << tiles << " tiles of " << tile;
  }
}

ASCJIT_EVERY_ISA(Pipeline);

TEST_P(Pipeline, WithOneBuffer) { expect_adds(random(), "single"); }
TEST_P(Pipeline, WithDoubleBuffering) { expect_adds(random(), "twofold"); }
TEST_P(Pipeline, WithTheNextTileCopiedInEarly) { expect_adds(random(), "ahead"); }
TEST_P(Pipeline, ThroughABoundQueueAndFlags) { expect_adds(random(), "bound"); }

/// The values that `body` passes to see(). It has a `pipe`, and `data`: the int32s 0 to 63.
Numbers seen(const std::string& body) {
  Numbers out(64);
  std::vector<std::int32_t> data(64);
  std::iota(data.begin(), data.end(), 0);
  shared_engine()
      .compile(kernel_source(R"(
    KERNEL probe(__gm__ int64_t* out, __gm__ int32_t* data) {
      const auto see = [&](int64_t value) { out[++out[0]] = value; };
      TPipe pipe;)" + body + "}"))
      .kernel()
      .launch(1, out, data);
  return {out.begin() + 1, out.begin() + 1 + out[0]};
}

TEST(Queue, IsFirstInFirstOutWhateverTheOrderOfAllocation) {
  EXPECT_EQ(seen(R"(
    TQue<TPosition::VECIN, 4> queue;
    pipe.InitBuffer(queue, 4, 32);
    LocalTensor<int32_t> held[4];
    for (int round = 0; round < 2; ++round) {
      for (int i = 0; i < 4; ++i) {
        held[i] = queue.AllocTensor<int32_t>();
        held[i].SetValue(0, 10 * round + i);
      }
      for (int i = 0; i < 4; ++i) queue.EnQue(held[(3 * i + 2 + data[round]) % 4]);
      for (int i = 0; i < 4; ++i) {
        LocalTensor<int32_t> next = queue.DeQue<int32_t>();
        see(next.GetValue(0));
        queue.FreeTensor(next);
      }
    })"),
            (Numbers{2, 1, 0, 3, 13, 12, 11, 10}));
}

TEST(Queue, ReportsItsState) {
  EXPECT_EQ(seen(R"(
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 64);
    const auto state = [&] {
      see(1000 * queue.HasIdleBuffer() + 100 * queue.VacantInQue() + 10 * queue.HasTensorInQue() +
          queue.GetTensorCountInQue());
    };
    state();
    LocalTensor<half> tensor = queue.AllocTensor<half>();
    state();
    queue.EnQue(tensor);
    state();
    LocalTensor<half> back = queue.DeQue<half>();
    queue.FreeTensor(back);
    state();)"),
            (Numbers{1100, 100, 11, 1100}));
}

TEST(Queue, UserTagTravelsWithItsBuffer) {
  EXPECT_EQ(seen(R"(
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, 32);
    for (int i = 0; i < 2; ++i) {
      LocalTensor<half> tensor = queue.AllocTensor<half>();
      tensor.SetUserTag(7 - 10 * i);
      queue.EnQue(tensor);
    }
    for (int i = 0; i < 2; ++i) see(queue.DeQue<half>().GetUserTag());)"),
            (Numbers{7, -3}));
}

TEST(Pipe, LaysBuffersOutInCallOrderRoundedUpToBlocks) {
  EXPECT_EQ(seen(R"(
    TBuf<TPosition::VECCALC> first, last;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(first, 33);
    pipe.InitBuffer(queue, 2, 1);
    pipe.InitBuffer(last, 32);
    const auto base = (uint64_t)first.Get<half>().GetPhyAddr();
    see(first.Get<half>().GetSize());
    see((uint64_t)queue.AllocTensor<half>().GetPhyAddr() - base);
    see((uint64_t)queue.AllocTensor<half>().GetPhyAddr() - base);
    see((uint64_t)last.Get<half>().GetPhyAddr() - base);)"),
            (Numbers{32, 64, 96, 128}));
}

TEST(Pipe, ResetReturnsAllOfLocalMemory) {
  EXPECT_EQ(seen(R"(
    for (int i = 0; i < 2; ++i) {
      TBuf<TPosition::VECCALC> all;
      pipe.InitBuffer(all, 192 * 1024);
      all.Get<int32_t>().SetValue(48 * 1024 - 1, 5 + i);
      see(all.Get<int32_t>().GetValue(48 * 1024 - 1));
      pipe.Reset();
    })"),
            (Numbers{5, 6}));
}

TEST(LocalTensor, SizesCountElements) {
  EXPECT_EQ(seen(R"(
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 256);
    LocalTensor<float> all = buffer.Get<float>();
    see(all.GetSize());
    see(all[8].GetSize());
    see(all.ReinterpretCast<half>().GetSize());
    see(buffer.Get<float>(16).GetSize());
    see(buffer.GetWithOffset<half>(16, 64).GetSize());
    all.SetSize(24);
    see(all.GetSize());)"),
            (Numbers{64, 56, 128, 16, 16, 24}));
}

TEST(LocalTensor, ViewsAndRawPointersShareTheMemory) {
  EXPECT_EQ(seen(R"(
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 256);
    LocalTensor<int32_t> all = buffer.Get<int32_t>();
    Duplicate(all, 0x20001, 64);
    all(9) = 9;
    all[16].SetValue(1, 17);
    __ubuf__ int32_t* raw = (__ubuf__ int32_t*)all.GetPhyAddr();
    raw[3] = raw[9] + 1;
    see(all(3));
    see(buffer.GetWithOffset<int32_t>(8, 64).GetValue(1));
    see(all.ReinterpretCast<int16_t>().GetValue(1));
    all.ReinterpretCast<float>().SetValue(0, 1.0f);
    see(all.GetValue(0));)"),
            (Numbers{10, 17, 2, 0x3F800000}));
}

TEST(GlobalTensor, AddressesElements) {
  EXPECT_EQ(seen(R"(
    GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer(data + 4, 32);
    see(tensor.GetSize());
    see(tensor.GetValue(1));
    see(tensor[10](2));
    tensor[3].SetValue(1, -1);
    see(data[8]);
    see(tensor[5].GetPhyAddr() - data);)"),
            (Numbers{32, 5, 16, -1, 9}));
}

/// An engine that keeps what its kernels print.
class Printing : public testing::Test {
 protected:
  Kernel compile(std::string_view text) const {
    return engine_.compile(kernel_source(text)).kernel();
  }
  const std::string& printed() const { return printed_; }

 private:
  std::string printed_;
  Engine engine_{
      isolated({.threads = 4, .on_print = [this](std::string_view text) { printed_ += text; }})};
};

TEST_F(Printing, ComesInBlockOrder) {
  compile(R"(KERNEL talk() {
    printf("block %d", (int)GetBlockIdx());
    for (volatile int i = GetBlockIdx() % 7 * 3000; i > 0; i = i - 1) {}
    AscendC::printf(" of %d\n", (int)GetBlockNum());
  })")
      .launch(300);
  std::string expected;
  for (int block = 0; block < 300; ++block) {
    expected += "block " + std::to_string(block) + " of 300\n";
  }
  EXPECT_EQ(printed(), expected);
}

TEST_F(Printing, FormatsEveryKindOfArgument) {
  compile(R"(KERNEL talk() {
    printf("%d %u %x %ld %lu|", -1, 4000000000u, 255, -(int64_t{1} << 40), ~uint64_t{0});
    printf("%f %.2f %f %5.1f|", 0.5f, half(1.25), bfloat16_t(-2.0f), 2.5);
    printf("%s %c %03d 100%%", "text", 'c', int8_t{7});
  })")
      .launch(1);
  EXPECT_EQ(printed(),
            "-1 4000000000 ff -1099511627776 18446744073709551615|0.500000 1.25 -2.000000   "
            "2.5|text c 007 100%");
}

TEST_F(Printing, FailedAssertionNamesItsPlaceAndKeepsEarlierOutput) {
  constexpr std::string_view text = R"(KERNEL guarded(int limit) {
    if (GetBlockIdx() == limit) printf("last words");
    assert(GetBlockIdx() < limit);  // here
  })";
  const Kernel kernel = compile(text);
  kernel.launch(4, 4);
  const auto fault = error_from<KernelFault>([&] { kernel.launch(4, 2); });
  EXPECT_TRUE(reported_at(fault, "kernel.cpp", line_of(text), {"GetBlockIdx() < limit"}));
  EXPECT_EQ(fault.diagnostics().at(0).block, 2);
  EXPECT_EQ(printed(), "last words");
}

TEST_F(Printing, AssertionMayCarryAFormattedMessage) {
  const Kernel kernel = compile(R"(KERNEL guarded(int n) { assert(n < 3, "n is %d", n); })");
  EXPECT_TRUE(reported_at(error_from<KernelFault>([&] { kernel.launch(1, 41); }), "kernel.cpp", 1,
                          {"n is 41"}));
}

}  // namespace
}  // namespace ascjit::test
