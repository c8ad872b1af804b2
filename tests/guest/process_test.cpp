// The library embedded in a process that has its own threads, handlers and LLVM.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <fstream>
#include <future>
#include <iterator>
#include <numeric>
#include <thread>

#include "tests/guest/kernels.h"

namespace ascjit::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Kernel kernel(const Engine& engine, std::string_view name) {
  return engine.compile(kernel_source(guest_kernels)).kernel(name);
}

/// A source that compiles in a few milliseconds, and what its kernel writes.
int compile_and_run(const Engine& engine, int value) {
  Ints out(1);
  engine
      .compile("extern \"C\" __global__ __aicore__ void k(__gm__ int* out) { *out = " +
               std::to_string(value) + "; }")
      .kernel()
      .launch(1, out);
  return out[0];
}

std::ptrdiff_t count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// The full size of the tests that repeat, with ASCJIT_LONG_TESTS set.
int rounds(int short_form, int long_form) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets one
  return std::getenv("ASCJIT_LONG_TESTS") != nullptr ? long_form : short_form;
}

// The main thread's thread_local variables are destroyed before these handlers run.
TEST(Guest, LaunchesFromAnExitHandler) {
  EXPECT_TRUE(holds_in_child([] {
    static std::vector<Kernel> kernels;
    for (const auto& check : {std::optional<CheckOptions>(), {CheckOptions()}}) {
      kernels.push_back(Engine(isolated({.threads = 1, .check = check}))
                            .compile(kernel_source(R"(
      KERNEL total(__gm__ float* out) {
        TPipe pipe;
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 16384);
        const LocalTensor<float> ones = buffer.Get<float>(), sum = ones[512];
        Duplicate(ones, 1.0f, 512);
        SyncAll();
        Sum(sum, ones, {1, 512, 512});
        *out = sum.GetValue(0);
      })"))
                            .kernel());
    }
    static constexpr auto works = [] {
      return std::ranges::all_of(kernels, [](const Kernel& each) {
        std::vector<float> out(16);
        each.launch(1, out);
        return out[0] == 512;
      });
    };
    ASSERT_TRUE(works());
    std::atexit([] { _exit(works() ? 0 : 1); });
    std::exit(1);  // NOLINT(concurrency-mt-unsafe): there is one thread
  }));
}

// A handler that is older than a static variable usually runs after that variable's destructor.
TEST(Guest, CompilesFromAnExitHandlerThatIsOlderThanItsFirstCompile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process
  static constexpr auto works = [] {
    Ints out(1024);
    kernel(Engine(isolated({.auto_specialize = AutoSpecialize::always})), "count")
        .launch(1, out, 3);
    return out == Ints(1024, 3);
  };
  const auto run = [] {
    alarm(120);
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
    mallopt(M_PERTURB, 0xA5);
    std::atexit([] { _exit(works() ? 0 : 1); });
    if (!works()) _exit(2);
    std::exit(3);
    // NOLINTEND(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(Guest, LeavesSignalsAndTheFloatingPointModeAsItFoundThem) {
  const auto observe = [] {
    std::vector<std::intptr_t> state{std::fegetround(), std::fetestexcept(FE_ALL_EXCEPT),
                                     fegetexcept()};
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      state.push_back(reinterpret_cast<std::intptr_t>(action.sa_handler));
      state.push_back(sigismember(&mask, signal));
    }
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    state.push_back(stack.ss_flags);
    return state;
  };
  EXPECT_TRUE(holds_in_child([&] {
    std::fesetround(FE_UPWARD);
    std::feraiseexcept(FE_INEXACT);  // as any arithmetic does, our timing included
    const auto before = observe();
    for (const std::optional<Isolation> isolation :
         {std::optional<Isolation>(), {Isolation{60s}}}) {
      const Engine engine(
          isolated({.threads = 3, .on_print = [](auto) {}, .isolation = isolation}));
      Ints out(8);
      kernel(engine, "meet").launch(8, out, 0);
      EXPECT_THROW(kernel(engine, "stray").launch(8, out, 1), KernelFault);
      EXPECT_THROW(engine.compile("wrong"), CompileError);
      EXPECT_EQ(observe(), before);
    }
    {
      const CrashHandler handler({.timeout = 60s});
    }
    EXPECT_EQ(observe(), before);
  }));
}

TEST(Guest, WorksWhenAnotherLlvmIsLoadedAfterIt) {
  EXPECT_TRUE(holds_in_child([] {
    const Engine engine(isolated());
    EXPECT_EQ(compile_and_run(engine, 1), 1);
    void* other = dlopen(ASCJIT_SHARED_LLVM, RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(other, nullptr) << ASCJIT_SHARED_LLVM;
    reinterpret_cast<void (*)()>(dlsym(other, "LLVMShutdown"))();
    EXPECT_EQ(compile_and_run(engine, 2), 2);
  }));
}

TEST(HostLoop, RunsEveryBlockAndTheEngineStartsNoWorkers) {
  for (const bool threaded : {false, true}) {
    std::vector<unsigned> counts;
    const auto loop = [&](unsigned count, const std::function<void(unsigned)>& task) {
      counts.push_back(count);
      std::vector<std::future<void>> tasks;
      const auto policy = threaded ? std::launch::async : std::launch::deferred;
      while (count-- != 0) tasks.push_back(std::async(policy, task, count));
      for (const std::future<void>& each : tasks) each.wait();
    };
    const std::ptrdiff_t before = count_threads();
    const Engine engine(isolated({.threads = 3, .on_print = [](auto) {}, .parallel_for = loop}));
    Ints out(100);
    Ints expected(100);
    std::iota(expected.begin(), expected.end(), 5);
    kernel(engine, "fill").launch(100, out, 5);
    EXPECT_EQ(out, expected);
    kernel(engine, "meet").launch(4, out, 10);
    EXPECT_THAT(std::span(out).first(4), ElementsAre(11, 12, 13, 10));
    EXPECT_THROW(kernel(engine, "stray").launch(2, out, 1), KernelFault);
    EXPECT_THAT(counts, ElementsAre(3, 3, 2));
    EXPECT_TRUE(threaded || count_threads() <= before);
  }
}

TEST(Fork, AChildHasWorkersAndStreamsOfItsOwn) {
  std::optional<Engine> engine(isolated({.threads = 3}));
  std::optional<Stream> stream(std::in_place);
  Ints out(8);
  stream->launch(kernel(*engine, "meet"), 8, out, 0);
  stream->synchronize();
  EXPECT_TRUE(holds_in_child([&] {
    stream->launch(kernel(*engine, "fill"), 8, out, 20);
    stream->synchronize();
    EXPECT_EQ(out[7], 27);
    EXPECT_GE(count_threads(), 4);
    stream.reset();
    engine.reset();
  }));
}

TEST(Fork, AStreamsUnfinishedWorkIsTheParentsAlone) {
  const Stream stream;
  std::promise<void> go;
  int runs = 0;
  stream.enqueue([&] { go.get_future().wait(); });
  stream.enqueue([&] { ++runs; });
  const Event event = stream.record();
  EXPECT_TRUE(holds_in_child([&] {
    EXPECT_THROW(event.synchronize(), UsageError);
    EXPECT_THAT(error_from<UsageError>([&] { stream.synchronize(); }).what(), HasSubstr("forked"));
    stream.enqueue([&] { runs += 10; });
    stream.synchronize();
    EXPECT_EQ(runs, 10);
  }));
  go.set_value();
  stream.synchronize();
  EXPECT_EQ(runs, 1);
}

TEST(Fork, WorksWhileOtherThreadsCompileAndLaunch) {
  const Engine engine(isolated({.threads = 3, .memory_cache_modules = 0}));
  const Module module = kernel(engine, "count").module();
  const Kernel count = module.kernel("count");
  const Kernel meet = module.kernel("meet");
  Ints contended(1024);
  Ints met(8);
  const Stream stream;
  std::vector<std::jthread> others;
  const auto repeat = [&](const std::function<void()>& work) {
    others.emplace_back([work](const std::stop_token& stop) {
      while (!stop.stop_requested()) work();
    });
  };
  repeat([&] { compile_and_run(engine, 1); });
  repeat([&] { compile_and_run(engine, 1); });
  repeat([&] { count.launch(3, contended, 500); });
  repeat([&] {
    stream.launch(meet, 8, met, 0);
    stream.synchronize();
  });
  for (int round = rounds(10, 300); round != 0; --round) {
    ASSERT_TRUE(holds_in_child([&] {
      EXPECT_EQ(compile_and_run(engine, 1), 1);
      std::ranges::fill(contended, 0);
      count.launch(3, contended, 2);
      EXPECT_THAT(contended, Each(6));
      try {
        stream.synchronize();
      } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): if it was busy
      }
      stream.launch(meet, 8, met, 5);
      stream.synchronize();
      EXPECT_EQ(met[7], 5);
    }));
  }
}

TEST(Endurance, MemoryStaysFlatOnceTheCacheIsFull) {
  const auto resident_kib = [] {
    std::ifstream status("/proc/self/status");
    long kib = -1;
    for (std::string word; status >> word;) {
      if (word == "RssAnon:") status >> kib;
    }
    return kib;
  };
  const TempDir dir;
  const int cycles = rounds(120, 2000);
  const Engine engine({.cache_dir = dir.path(),
                       .disk_cache_bytes = 64 << 10,
                       .memory_cache_modules = static_cast<std::size_t>(cycles / 8)});
  long settled = 0;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    if (cycle == cycles / 4) settled = resident_kib();
    ASSERT_EQ(compile_and_run(engine, cycle), cycle);
  }
  const long growth = resident_kib() - settled;
  RecordProperty("settled_kib", std::to_string(settled));
  RecordProperty("growth_kib", std::to_string(growth));
  EXPECT_LT(growth, 512);
}

TEST(Endurance, EightThreadsCompileAndLaunchAtOnce) {
  for (const std::optional<Isolation> isolation : {std::optional<Isolation>(), {Isolation()}}) {
    const TempDir dir;
    const Engine engine(
        {.cache_dir = dir.path(), .memory_cache_modules = 4, .isolation = isolation});
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int round = 0; round < rounds(3, 60); ++round) {
          const int value = round % 2 == 0 ? round : 100 * thread + round;  // shared, or its own
          EXPECT_EQ(compile_and_run(engine, value), value);
        }
      });
    }
  }
}

TEST(Endurance, ProcessesShareAFolderWhileSomeAreKilledMidWrite) {
  const TempDir dir;
  const int values = rounds(6, 100);
  const auto work = [&](int first, int count) {
    // So small that entries are evicted, and written again, all the time.
    const Engine engine(
        {.cache_dir = dir.path(), .disk_cache_bytes = 8 << 10, .memory_cache_modules = 0});
    for (int value = first; value < first + count; ++value) {
      EXPECT_EQ(compile_and_run(engine, value), value);
    }
  };
  // Each is killed, holding its claim, when it has written so many bytes of an entry.
  const auto die_writing = [&](int first, rlim_t bytes) {
    const rlimit limit{bytes, bytes};
    std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    setrlimit(RLIMIT_FSIZE, &limit);
    work(first, 3 * values);
  };
  std::vector<std::jthread> parents;
  parents.reserve(8);
  for (int process = 0; process < 8; ++process) {
    parents.emplace_back([&, process] {
      if (process < 5) {
        EXPECT_TRUE(holds_in_child([&] { work(process, values); }));
        return;
      }
      for (int life = 0; life < values / 3; ++life) {
        EXPECT_FALSE(
            holds_in_child([&] { die_writing(3 * life, 1 + 97 * (life + process) % 700); }));
      }
    });
  }
  parents.clear();
  const auto is_partial = [](const auto& file) {
    return file.path().extension().string().starts_with(".ascjit-op-");
  };
  EXPECT_TRUE(std::ranges::any_of(std::filesystem::directory_iterator(dir.path()), is_partial));
  work(0, 2 * values);
}

}  // namespace
}  // namespace ascjit::test
