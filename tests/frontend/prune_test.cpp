// Leaving out the unreachable part of our headers changes nothing.
#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment
Engine engine_with(const char* prune, EngineOptions options = isolated()) {
  const char* found = std::getenv("ASCJIT_PRUNE");
  const std::string before = found != nullptr ? found : "1";
  setenv("ASCJIT_PRUNE", prune, 1);
  Engine engine(std::move(options));
  setenv("ASCJIT_PRUNE", before.c_str(), 1);
  return engine;
}
// NOLINTEND(concurrency-mt-unsafe)

/// The optimised code, or the errors.
std::string outcome(const Engine& engine, const std::string& text) {
  try {
    return engine.compile(kernel_source(text)).emit(Emit::assembly);
  } catch (const CompileError& error) {
    return error.what();
  }
}

TEST(Pruning, IsPartOfTheCacheKey) {
  const TempDir dir;
  const auto origin = [&](const char* prune) {
    return engine_with(prune, {.cache_dir = dir.path()}).compile("").origin();
  };
  EXPECT_EQ(origin("1"), Origin::compiled);
  EXPECT_EQ(origin("0"), Origin::compiled);
  EXPECT_EQ(origin("0"), Origin::disk_cache);
}

// Our headers see a macro whose name has an underscore. So one can spoil a declaration, which is
// then an error only if it is parsed.
TEST(Pruning, DropsAFunctionWithAnAttributeOnItsFirstParameterAndThoseAfterIt) {
  // PrintTimeStamp has the attribute, and ScalarCast comes in a later header.
  for (const char* spoiler : {"maybe_unused=(1+)", "__builtin_floorf=(1+)"}) {
    const auto compile = [&](const char* prune) {
      return engine_with(prune).compile(kernel_source("KERNEL k() {}"), {.defines = {spoiler}});
    };
    EXPECT_NO_THROW(compile("1")) << spoiler;
    EXPECT_THROW(compile("0"), CompileError) << spoiler;
  }
}

TEST(Pruning, ChangesNoCodeAndNoError) {
  const Engine pruned = engine_with("1");
  const Engine whole = engine_with("0");
  for (const auto& [text, expected] : {
           // An overload that only a braced list reaches, in a call and in SFINAE.
           std::pair{R"(KERNEL k() {
              LocalTensor<half> l(TPosition::A1, 0, 256); GlobalTensor<half> g;
              DataCopy(l, g, {1, 16, 16, 0, 16, 16, 1, 0}); })",
                     "ascjit_entry_0"},
           {R"(template <class T> constexpr auto has(int) -> decltype(DataCopy(LocalTensor<T>(),
                  GlobalTensor<T>(), {1, 16, 16, 0, 16, 16, 1, 0}), 0) { return 54321; }
               template <class T> constexpr int has(long) { return 0; }
               KERNEL k(__gm__ int* out) { *out = has<half>(0); })",
            "54321"},
           // One that makes a call ambiguous.
           {R"(struct Any { template <class T, class = decltype(T().srcStride + 1)> operator T();
                            template <class T, class = decltype(T().ndNum), int = 0> operator T(); };
               KERNEL k() { DataCopy(LocalTensor<half>(), GlobalTensor<half>(), Any()); })",
            "ambiguous"},
           // Names that the language looks up by itself.
           {R"(#include <array>
               #include <tuple>
               KERNEL k(__gm__ int* out) {
                 auto [a, b] = std::make_tuple(54000, 254);
                 for (int x : std::array<int, 2>{60, 7}) a += x;
                 *out = a + b; })",
            "54321"},
           // The cube side is compiled, though nothing here uses the cube unit.
           {R"(KERNEL k() { static_assert(g_coreType == AIV); })", "for the cube cores"},
       }) {
    const std::string result = outcome(pruned, text);
    EXPECT_THAT(result, testing::HasSubstr(expected));
    EXPECT_EQ(result, outcome(whole, text));
  }
}

}  // namespace
}  // namespace ascjit::test
