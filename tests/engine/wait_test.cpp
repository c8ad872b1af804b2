// Blocks that wait for each other.
#include <gmock/gmock.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdint>
#include <map>
#include <numeric>
#include <regex>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;
using Ints = std::vector<std::int32_t>;

// Each kernel takes (out, shared, n). `shared` has a slot of 8 zeros for each block, and more.
constexpr std::string_view prelude = R"(
#define WAITER(name) KERNEL name(__gm__ int32_t* out, __gm__ int32_t* shared, int n)
#define SETUP                                          \
  const int me = GetBlockIdx(), all = GetBlockNum();   \
  GlobalTensor<int32_t> gm;                            \
  gm.SetGlobalBuffer(shared);                          \
  TPipe pipe;                                          \
  TBuf<TPosition::VECCALC> buffer;                     \
  pipe.InitBuffer(buffer, 4096);                       \
  LocalTensor<int32_t> ub = buffer.Get<int32_t>();
)";

constexpr std::string_view meetings = R"(
// Each round hands every value to the block below.
#define ROTATE(barrier)                      \
  SETUP                                      \
  int value = me;                            \
  for (int round = 0; round < n; ++round) {  \
    out[me] = value;                         \
    barrier;                                 \
    value = out[(me + 1) % all];             \
    barrier;                                 \
  }                                          \
  out[me] = value;
WAITER(hardware) { ROTATE(SyncAll()) }
WAITER(with_cubes) { ROTATE(SyncAll<false>()) }
WAITER(software) { ROTATE(SyncAll(gm, ub)) }
WAITER(flag) { ROTATE((CrossCoreSetFlag<0, PIPE_MTE3>(8), CrossCoreWaitFlag(8))) }
WAITER(raw_flag) { ROTATE((ffts_cross_core_sync(PIPE_MTE3, 0x301), WaitEvent(3))) }
WAITER(group) {
  GroupBarrier<PipeMode::MTE3_MODE> gate((GM_ADDR)shared, GetBlockNum(), GetBlockNum());
  ROTATE((gate.Arrive(me), gate.Wait(me)))
}
__attribute__((noinline)) __aicore__ void apart() { SyncAll(); }
WAITER(not_inlined) { ROTATE(apart()) }

WAITER(some) {
  SETUP
  if (me >= n) return;
  gm.SetValue(1000 + me, me + 1);
  SyncAll(gm, ub, n);
  for (int i = 0; i < n; ++i) out[me] += gm.GetValue(1000 + i);
}
WAITER(pairs) {
  SETUP
  if (me >= n) return;
  shared[me] = me;
  CrossCoreSetFlag<1, PIPE_MTE3>(2);
  CrossCoreWaitFlag<1, PIPE_MTE3>(2);
  out[me] = shared[me ^ 1];
}
WAITER(counted) {
  SETUP
  for (int i = 0; i < n; ++i) CrossCoreSetFlag<0, PIPE_V>(1);  // overflow
  for (int i = 0; i < n; ++i, ++out[me]) CrossCoreWaitFlag(1);
}
WAITER(few_arrive) {
  SETUP
  GroupBarrier<PipeMode::MTE3_MODE> gate((GM_ADDR)shared, 2, 6);
  if (me >= 6) {
    shared[me] = me;
    gate.Arrive(me - 6);
  } else {
    gate.Wait(me);
    out[me] = shared[6] * shared[7] + gate.GetWorkspaceLen();
  }
}
int own = 0;
WAITER(keeps_state) {
  SETUP
  own = me;
  Duplicate(ub, me, 64);
  SetVectorMask<int32_t>(me % 7 + 1);
  SyncAll();
  Adds<int32_t, false>(ub, ub, 100, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
  for (int i = 0; i < 64; ++i) out[me] += ub.GetValue(i);
  out[me] += own + block_idx;
}
WAITER(rounds) {
  SyncAll();
  out[GetBlockIdx()] = int(float(16777216 + n));
}

// Each block needs the sum of those above it, which start later.
#define CHAIN(wait, signal)             \
  SETUP                                 \
  const int next = (me + 1) * 8;        \
  if (me + 1 < all) { wait; }           \
  out[me] = me + (me + 1 < all ? out[me + 1] : 0); \
  signal;
#define RAISE gm.SetValue(me * 8, 1)
#define CLEAN DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(gm[next])
WAITER(events) { CHAIN(IBWait(gm, ub, me + 1, 1), IBSet(gm, ub, me, 1)) }
WAITER(get_value) { CHAIN(while (gm.GetValue(next) == 0) {}, RAISE) }
WAITER(cleaned) { CHAIN(do CLEAN; while (gm(next) == 0), RAISE) }
WAITER(raw) { CHAIN(while (!shared[next]), shared[me * 8] = 1) }
WAITER(is_volatile) { CHAIN(while (!((volatile __gm__ int32_t*)shared)[next]), RAISE) }
WAITER(read_first) { CHAIN(int seen = shared[next]; while (!seen) seen = shared[next], RAISE) }
WAITER(atomic) { CHAIN(while (!__atomic_load_n(shared + next, __ATOMIC_ACQUIRE)), RAISE) }
WAITER(limited) { CHAIN(for (int64_t i = 0; i < 1ll << 50; ++i) if (shared[next]) break, RAISE) }
WAITER(one_by_one) { CHAIN(for (int i = me + 1; i < all;) if (shared[i * 8]) ++i, RAISE) }
WAITER(by_flag) { CHAIN(for (int i = me + 1; i < all;) i += shared[i * 8], RAISE) }
WAITER(summed) { CHAIN(for (int seen = 0; seen == 0;) seen += shared[next], RAISE) }
WAITER(counted_down) { CHAIN(for (int left = 1; left > 0;) left -= shared[next], RAISE) }
WAITER(in_steps) { CHAIN(for (int done = 0; done < 1;) done += min(shared[next] - done, 2), RAISE) }
WAITER(roaming) { CHAIN(for (int t = 0; t < 1 << 30; ++t) if (shared[next + t % 4]) break, RAISE) }
WAITER(in_memory) { CHAIN(volatile bool done = false; while (!done) if (shared[next]) done = true, RAISE) }
WAITER(jumped_into) { CHAIN(if (n == 0) goto look; again: ub(0) = 0; look: if (!shared[next]) goto again, RAISE) }
WAITER(or_bound) { CHAIN(int i = 0; while (shared[next] == 0 || i < shared[1000]) ++i, RAISE) }
WAITER(late_bound) { CHAIN(for (int64_t i = 0;; ++i) { if (!shared[next]) continue; if (i >= 3) break; }, RAISE) }
WAITER(aliased) { CHAIN(int seen = 0; int* volatile to = &seen; while (!seen) *to = shared[next], RAISE) }
WAITER(compared) { CHAIN(const int zero = 0; while (__builtin_memcmp(shared + next, &zero, 4 + n) == 0), RAISE) }
WAITER(scanned) { CHAIN(while (__builtin_strlen((const char*)(shared + next)) == 0), RAISE) }
WAITER(falling_bound) { CHAIN(for (int64_t i = 0; i < (shared[next] ? 0 : 1ll << 60); ++i) Duplicate(ub, 0, 8), RAISE) }
WAITER(scaled_bound) { CHAIN(for (int64_t i = 0; i < (1ll - shared[next]) << (60 + n); ++i) ub(0) = 1, RAISE) }
WAITER(until_a_trap) {
  if (GetBlockIdx() == 1) shared[0] = 1;
  if (GetBlockIdx() == 0 && n == 0) while (true) if (shared[0]) Trap();                       // trap 0
  if (GetBlockIdx() == 0 && n == 1) for (int64_t i = 0; i < 1ll << 60; ++i) assert(!shared[0]);  // trap 1
  if (GetBlockIdx() == 0 && n == 2) for (int64_t i = 0; i < int64_t{n} << 58; ++i) assert(!shared[0]);  // trap 2
}
WAITER(by_a_sum) {
  CHAIN(auto real = ub.ReinterpretCast<float>();
        do (DataCopy(ub, gm[next], 8), Cast(real[64], ub, RoundMode::CAST_RINT, 8), ReduceSum(real[128], real[64], real[192], 8));
        while (GetAccVal<float>() == 0), RAISE)
}
WAITER(all_at_once) {
  CHAIN(for (bool ok = false; !ok;) {
          ok = true;
          for (int i = me + 1; i < all; ++i) if (!shared[i * 8]) { ok = false; break; }
        }, RAISE)
}
WAITER(copied) {
  CHAIN(while (true) { DataCopy(ub, gm[next], 8); if (ub.GetValue(0) == 1) break; },
        (Duplicate(ub, 1, 8), DataCopy(gm[me * 8], ub, 8)))
}
WAITER(queued) {
  TQue<TPosition::VECIN, 1> queue;
  CHAIN(pipe.InitBuffer(queue, 2, 32); for (int seen = 0; !seen;) {
          LocalTensor<int32_t> t = queue.AllocTensor<int32_t>();
          DataCopy(t, gm[next], 8);
          queue.EnQue(t);
          t = queue.DeQue<int32_t>();
          Muls(ub, t, 2, 8);
          queue.FreeTensor(t);
          seen = ub.GetValue(0);
        }, RAISE)
}
__attribute__((noinline)) __aicore__ int peek(__gm__ int32_t* p) { return *p; }
WAITER(through_call) { CHAIN(while (!peek(shared + next)), RAISE) }

WAITER(search) {
  for (int64_t x = GetBlockIdx() % 300; x != shared[0]; x = x < 7 ? x + 1 : x - 1) {
    ++out[GetBlockIdx()];
  }
}
WAITER(late_pair) {
  const int me = GetBlockIdx();
  if (me == n) while (!shared[0]) {}
  if (me == n + 100) shared[0] = 1;
  ++out[me];
}
WAITER(from_host) {
  while (!shared[0]) {}
  out[GetBlockIdx()] = shared[1];
}

WAITER(missed) {
  SETUP
  printf("%d;", me);
  if (me == 2) return;
  if (me == 5) IBWait(gm, ub, 2, 0);  // other wait
  SyncAll();                          // barrier
}
WAITER(never_raised) {
  if (GetBlockIdx() == 1) {
    while (!shared[0]) {}  // poll
  }
}
WAITER(fails) {
  SETUP
  assert(me != 4);  // assertion
  if (me % 3 == 0) SyncAll();
  if (me % 3 == 1) while (!shared[0]) {}
  if (me % 3 == 2) while (!shared[0]) ++shared[me];
  out[me] = 1;
}
WAITER(misuse) {
  SETUP
  GroupBarrier<PipeMode::MTE3_MODE> gate((GM_ADDR)shared, 2, n == 7 ? 9 : 6);
  if (n == 0) SyncAll(gm, ub, 9);                    // case 0
  if (n == 1) SyncAll(gm[2040], ub);                 // case 1
  if (n == 2) IBSet(gm, ub, 8, 0);                   // case 2
  if (n == 3) IBWait(gm, ub, 0, 100);                // case 3
  if (n == 4) CrossCoreWaitFlag(16);                 // case 4
  if (n == 5) ffts_cross_core_sync(PIPE_V, 0x121);   // case 5
  if (n == 6) gate.Arrive(2);                        // case 6
  if (n == 7) gate.Wait(0);                          // case 7
}
)";

/// The parameter is the number of threads.
class Waits : public testing::TestWithParam<unsigned> {
 protected:
  static const std::string& text() {
    static const std::string all = std::string(prelude).append(meetings);
    return all;
  }

  static std::string& printed() {
    static std::string output;
    return output;
  }

  static Kernel kernel(std::string_view name) {
    // The engines share a folder, and so one compile.
    static const TempDir cache;
    static std::map<unsigned, Module> modules;
    if (!modules.contains(GetParam())) {
      const Engine engine({.threads = GetParam(),
                           .cache_dir = cache.path(),
                           .on_print = [](std::string_view output) { printed() = output; }});
      modules.emplace(GetParam(), engine.compile(kernel_source(text())));
    }
    return modules.at(GetParam()).kernel(name);
  }

  static Ints run(std::string_view name, std::uint32_t blocks, int n = 0) {
    Ints out(blocks);
    Ints shared(2048);
    kernel(name).launch(blocks, out, shared, n);
    return out;
  }

  static KernelFault fault(std::string_view name, std::uint32_t blocks, int n = 0) {
    return error_from<KernelFault>([&] { run(name, blocks, n); });
  }

  static std::uint32_t line(std::string_view marker) { return line_of(text(), marker); }
};
INSTANTIATE_TEST_SUITE_P(, Waits, testing::Values(1, 2, 5), testing::PrintToStringParamName());

TEST_P(Waits, EveryKindOfBarrierHoldsBlocksUntilAllHaveCome) {
  for (const char* name :
       {"hardware", "with_cubes", "software", "flag", "raw_flag", "group", "not_inlined"}) {
    for (const int blocks : {1, 7, 48}) {
      Ints expected(blocks);
      for (int i = 0; i < blocks; ++i) expected[i] = (i + 20) % blocks;
      EXPECT_EQ(run(name, blocks, 20), expected) << name;
    }
  }
}

TEST_P(Waits, SoftwareBarrierMayCoverOnlyTheFirstBlocks) {
  EXPECT_EQ(run("some", 6, 4), (Ints{10, 10, 10, 10, 0, 0}));
}

TEST_P(Waits, FlagOfModeOneJoinsNeighbours) {
  EXPECT_EQ(run("pairs", 6, 4), (Ints{1, 0, 3, 2, 0, 0}));
}

TEST_P(Waits, FlagCountsSixteenSets) {
  EXPECT_THAT(run("counted", 4, 16), Each(16));
  EXPECT_TRUE(reported_at(fault("counted", 4, 17), "kernel.cpp", line("// overflow"),
                          {"CrossCoreSetFlag", "16 sets"}));
}

TEST_P(Waits, GroupBarrierHoldsOnlyItsWaiters) {
  const int v = 6 * 7 + 6 * 512;
  EXPECT_EQ(run("few_arrive", 8), (Ints{v, v, v, v, v, v, 0, 0}));
}

TEST_P(Waits, BlockKeepsItsMemoryMaskAndGlobalsAcrossAWait) {
  Ints expected(48);
  for (int i = 0; i < 48; ++i) expected[i] = 66 * i + 100 * (i % 7 + 1);
  EXPECT_EQ(run("keeps_state", 48), expected);
}

TEST_P(Waits, CallersRoundingModeIsNeitherUsedNorLost) {
  const Kernel rounds = kernel("rounds");
  std::fesetround(FE_UPWARD);
  const Ints out = run("rounds", 8, 1);
  const int after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(out, Each(16777216));
  EXPECT_EQ(after, FE_UPWARD);
}

TEST_P(Waits, BlockMayWaitForALaterOneByEventOrByAnyKindOfPolling) {
  Ints expected(48);
  for (int i = 0; i < 48; ++i) expected[i] = (i + 47) * (48 - i) / 2;
  for (const char* name :
       {"events",    "get_value",    "cleaned",       "raw",          "is_volatile", "read_first",
        "atomic",    "limited",      "one_by_one",    "by_flag",      "all_at_once", "copied",
        "queued",    "through_call", "summed",        "counted_down", "in_steps",    "roaming",
        "in_memory", "jumped_into",  "by_a_sum",      "or_bound",     "late_bound",  "aliased",
        "compared",  "scanned",      "falling_bound", "scaled_bound"}) {
#if __has_feature(thread_sanitizer)
    // A copy that polls races with the one that raises its flag, by the kernel's own design.
    const std::string_view kernel = name;
    if (GetParam() > 1 && (kernel == "copied" || kernel == "queued" || kernel == "by_a_sum" ||
                           kernel == "compared" || kernel == "scanned"))
      continue;
#endif
    EXPECT_EQ(run(name, 48), expected) << name;
  }
}

TEST_P(Waits, LoopMayWaitForItsOwnFault) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(reported_at(fault("until_a_trap", 2, i), "kernel.cpp",
                            line("// trap " + std::to_string(i))));
  }
}

TEST_P(Waits, LoopThatOnlyLooksLikePollingRunsOnTheMostBlocks) {
  Ints out(65535);
  Ints shared = {7};
  kernel("search").launch(65535, out, shared, 0);
  Ints expected(65535);
  for (int i = 0; i < 65535; ++i) expected[i] = std::abs(i % 300 - 7);
  EXPECT_EQ(out, expected);
}

TEST_P(Waits, BlocksThatEndMakeRoomForOneThatIsAwaited) {
  EXPECT_THAT(run("late_pair", 5000, 3000), Each(1));
}

TEST_P(Waits, HostMayRaiseAPolledFlag) {
  const Kernel polls = kernel("from_host");
  Ints out(4);
  Ints shared = {0, 9};
  const std::jthread host([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    std::atomic_ref<std::int32_t>(shared.front()).store(1);
  });
  polls.launch(4, out, shared, 0);
  EXPECT_THAT(out, Each(9));
}

TEST_P(Waits, SeveralThreadsMayLaunchAtOnce) {
  const Kernel rotate = kernel("hardware");
  std::vector<Ints> outs(3, Ints(16));
  {
    std::vector<std::jthread> callers;
    callers.reserve(outs.size());
    for (Ints& out : outs) {
      callers.emplace_back([&] {
        Ints shared(1);
        for (int i = 0; i < 20; ++i) rotate.launch(16, out, shared, 32);
      });
    }
  }
  Ints expected(16);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_THAT(outs, Each(expected));
}

TEST_P(Waits, DeadlockSaysWhoWaitsWhereAndKeepsAllOutput) {
  const std::string barrier = "kernel.cpp:" + std::to_string(line("// barrier"));
  const std::string other = "kernel.cpp:" + std::to_string(line("// other wait"));
  const KernelFault error = fault("missed", 8);
  EXPECT_TRUE(reported_at(error, "kernel.cpp", line("// barrier"),
                          {"SyncAll", "deadlock", "block 2 has ended"}));
  EXPECT_THAT(error.what(),
              HasSubstr(barrier + ": note: blocks 0-1, 3-4, 6-7 wait here for all 8 blocks"));
  EXPECT_THAT(error.what(), HasSubstr(other + ": note: block 5 waits here for event 0 of block 2"));
  EXPECT_EQ(printed(), "0;1;2;3;4;5;6;7;");
  EXPECT_EQ(run("hardware", 2, 1), (Ints{1, 0})) << "the engine still works";
}

TEST_P(Waits, BarrierOfMoreBlocksThanCoresIsADeadlock) {
  EXPECT_THAT(fault("hardware", 65535, 1).what(),
              HasSubstr("blocks 48-65534 cannot start: each of the chip's 48 vector cores"));
}

// This takes seconds, so once is enough.
class LongWaits : public Waits {};
INSTANTIATE_TEST_SUITE_P(, LongWaits, testing::Values(2), testing::PrintToStringParamName());

TEST_P(LongWaits, PollThatNobodyAnswersIsADeadlock) {
  EXPECT_TRUE(reported_at(fault("never_raised", 3), "kernel.cpp", line("// poll"),
                          {"deadlock", "block 1 waits here for a change to global memory"}));
}

TEST_P(Waits, FaultEndsTheBlocksThatWait) {
  const KernelFault error = fault("fails", 12);
  EXPECT_TRUE(reported_at(error, "kernel.cpp", line("// assertion"), {"me != 4"}));
  EXPECT_THAT(error.what(), Not(HasSubstr("deadlock")));
  EXPECT_EQ(error.diagnostics().at(0).block, 4);
}

TEST_P(Waits, WrongArgumentsAreFaults) {
  const std::vector<std::string> mentions = {"9 cores", "'shared'", "block 8", "'shared'",
                                             "flag 16", "mode 2",   "index 2", "9 wait"};
  for (int i = 0; const std::string& mention : mentions) {
    EXPECT_TRUE(reported_at(fault("misuse", 8, i), "kernel.cpp",
                            line("// case " + std::to_string(i)), {mention}));
    ++i;
  }
}

std::string code_of(std::string_view loops) {
  const std::string source = R"(
struct Tiling { uint32_t length, tile; };
#define TILE(at) DataCopy(ub, gm[at], 8), Adds(ub, ub, 1, 8), DataCopy(gm[at], ub, 8)
WAITER(tiles) {
  SETUP
  __gm__ Tiling* t = (__gm__ Tiling*)out;
  $LOOPS
})";
  return shared_engine()
      .compile(kernel_source(std::string(prelude) + substitute(source, {{"LOOPS", loops}})))
      .emit(Emit::llvm);
}

TEST(OrdinaryLoops, NeverPause) {
  const std::string code = code_of(R"(
  const Tiling own = *t;
  for (uint16_t i = 0; i * own.tile < own.length; i += 2) TILE(i);
  for (uint32_t at = 0; at < t->length; at += own.tile) TILE(at);
  for (uint32_t left = t->length; left > 0; left -= min(left, own.tile)) TILE(left);
  for (int row = 0, column = 0; row < n;) {
    TILE(row * 64 + column * 8);
    if (++column == 8) column = 0, ++row;
  }
  for (int i = 0; i < n; ++i) {
    TILE(i * 8);
    if (ub.GetValue(0) > 5) out[i] = 1;
  }
  for (int i = gm.GetValue(0); i < gm.GetValue(1); ++i) out[i] += shared[i];
  for (uint32_t i = 0; i < t->length; ++i) { assert(shared[i] >= 0); out[i] = shared[i]; }
  for (int x = n; x != 1; x = x % 2 ? 3 * x + 1 : x / 2) out[me] += shared[x];)");
  EXPECT_THAT(code, Not(HasSubstr("poll")));
  EXPECT_THAT(code, Not(HasSubstr("fence")));
}

// It cannot be told from a wait with a time limit, so it pauses now and then.
TEST(OrdinaryLoops, SearchNeedsNoFences) {
  const std::string code = code_of(R"(
  for (int i = 0; i < n; ++i) {
    TILE(i * 8);
    if (ub.GetValue(0) > 5 || gm.GetValue(i) < 0) break;
    out[i] = 1;
  })");
  EXPECT_THAT(code, HasSubstr("poll"));
  EXPECT_THAT(code, Not(HasSubstr("fence")));
}

// A wrong order would seldom show in a run, and never under emulation. So this looks at the code.
TEST(PollingKernels, KeepTheOrderOfFlagsAndData) {
  std::istringstream code(code_of(R"(
  for (int i = 0; i < n;) {
    if (shared[i] != 0) DataCopy(ub, gm[64 + 64 * i++], 64);
  }
  DataCopy(gm[4096], ub, n);
  Duplicate(ub[512], 1, 8);
  DataCopy(gm[8192], ub[512], 8);)"));
  const std::regex event(R"(fence (\w+)|call .*@__ascjit_(copy_in|copy_out)\()");
  std::string events;
  std::smatch match;
  for (std::string line; std::getline(code, line);) {
    if (std::regex_search(line, match, event)) events += match.str(1) + match.str(2) + ' ';
  }
  EXPECT_THAT(events, HasSubstr("copy_out release copy_out"));
  EXPECT_THAT(events, HasSubstr("acquire copy_in acquire"));
}

// In one loop, the flag would be written before the data's tail is read, and the other block could
// refill the data too early.
TEST(PollingKernels, ACopyInDoesNotFuseWithTheFlagThatAcknowledgesIt) {
  const std::string code = code_of(R"(
  while (shared[0] == 0) {}
  DataCopy(ub, gm[4096], n);
  Duplicate(ub[512], 1, 64);
  DataCopy(gm[64], ub[512], 64);
  out[0] = ub.GetValue(n - 1);)");
  EXPECT_THAT(code, testing::ContainsRegex("@__ascjit_copy_in\\([^\n]*\n *fence acquire"));
}

}  // namespace
}  // namespace ascjit::test
