// Files that NumPy itself wrote are tested through the command line, in tests/cli.
#include <ascjit/array.h>
#include <ascjit/compare.h>
#include <ascjit/error.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <numeric>
#include <random>

namespace ascjit {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

template <class T>
Array array_of(const std::vector<T>& values) {
  Array array = Array::zeros(*dtype_of<T>(), {values.size()});
  std::ranges::copy(values, array.as<T>().begin());
  return array;
}

template <class T>
std::vector<T> values_of(const Array& array) {
  return {array.as<T>().begin(), array.as<T>().end()};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

std::string npy(const std::string& dictionary, const std::string& data = "") {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size() % 256) +
         static_cast<char>(dictionary.size() / 256) + dictionary + data;
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}\n", data);
}

Array parse(const std::string& file, std::optional<DType> dtype = {}) {
  return parse_npy(std::as_bytes(std::span(file)), dtype);
}

TEST(Shape, IsReadAsItIsWritten) {
  EXPECT_THAT(parse_shape("8x0x2048"), ElementsAre(8, 0, 2048));
  EXPECT_THAT(parse_shape("scalar"), ElementsAre());
  EXPECT_EQ(format_shape({8, 0, 2048}), "8x0x2048");
  for (const char* text : {"", "x", "8x", "x8", "-1", "8,2", "1.5", " 8"}) {
    EXPECT_THAT(refusal([&] { parse_shape(text); }), HasSubstr("not a shape")) << text;
  }
}

TEST(Array, RefusesShapesThatNoMemoryHolds) {
  EXPECT_THAT(refusal([] { Array::zeros(DType::f32, {1ULL << 32, 1ULL << 32}); }),
              HasSubstr("too large"));
  EXPECT_THAT(refusal([] { Array::zeros(DType::u8, {1ULL << 60}); }), HasSubstr("cannot allocate"));
  EXPECT_THAT(refusal([] { Array::zeros(DType::u8, Shape(65, 1)); }), HasSubstr("64 axes"));
}

TEST(Array, IsATypedBufferThatConstMakesReadOnly) {
  Array array = Array::zeros(DType::f16, {3, 5});
  const auto buffer = std::get<Arg::Buffer>(Arg(array).value());
  EXPECT_EQ(buffer.bytes, 30U);
  EXPECT_EQ(buffer.dtype, DType::f16);
  EXPECT_TRUE(buffer.writable);
  EXPECT_FALSE(std::get<Arg::Buffer>(Arg(std::as_const(array)).value()).writable);
}

TEST(Array, CloneHasItsOwnElements) {
  const Array array = array_of<int>({1, 2});
  Array copy = array.clone();
  copy.as<int>()[0] = 7;
  EXPECT_THAT(values_of<int>(array), ElementsAre(1, 2));
  EXPECT_THAT(values_of<int>(copy), ElementsAre(7, 2));
}

TEST(Random, FollowsTheReferenceSequenceOfSplitMix64) {
  std::vector<double> expected;
  for (const std::uint64_t bits : {0xE220A8397B1DCDAFULL, 0x6E789E6AA1B965F4ULL}) {
    expected.push_back(static_cast<double>(bits % (1ULL << 53)) / 0x1p52 - 1);
  }
  EXPECT_EQ(values_of<double>(Array::random(DType::f64, {2}, 0)), expected);
  EXPECT_NE(values_of<double>(Array::random(DType::f64, {2}, 1)), expected);
}

TEST(Random, CoversItsDocumentedRange) {
  const auto range = []<class T>(DType dtype, T) {
    std::vector<float> values;
    for (const T value : values_of<T>(Array::random(dtype, {20000}, 3))) {
      values.push_back(static_cast<float>(value));
    }
    return std::vector{std::ranges::min(values), std::ranges::max(values)};
  };
  const auto unit =
      ElementsAre(testing::FloatNear(-0.995F, 0.006F), testing::FloatNear(0.995F, 0.006F));
  EXPECT_THAT(range(DType::f16, Half{}), unit);
  EXPECT_THAT(range(DType::bf16, BFloat16{}), unit);
  EXPECT_THAT(range(DType::f32, 0.0F), unit);
  EXPECT_THAT(range(DType::i64, std::int64_t{}), ElementsAre(-100, 100));
  EXPECT_THAT(range(DType::u8, std::uint8_t{}), ElementsAre(0, 100));
  EXPECT_THAT(range(DType::boolean, std::uint8_t{}), ElementsAre(0, 1));
}

TEST(Npy, AcceptsOtherWritersSpelling) {
  const Array array =
      parse(npy(R"({"shape":(2L,3L),"fortran_order":True,"descr":"u1"})", "adbecf"));
  EXPECT_THAT(array.shape(), ElementsAre(2, 3));
  EXPECT_THAT(values_of<char>(array), ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
}

TEST(Npy, Bf16ComesAsVoidOrAsIntegersOnRequest) {
  const std::string one = "\x80\x3F";
  EXPECT_EQ(parse(npy("'<V2'", "(1,)", one)).dtype(), DType::bf16);
  EXPECT_EQ(parse(npy("'<u2'", "(1,)", one)).dtype(), DType::u16);
  EXPECT_EQ(static_cast<float>(parse(npy("'<u2'", "(1,)", one), DType::bf16).as<BFloat16>()[0]), 1);
  EXPECT_THAT(refusal([&] { parse(npy("'<f2'", "(1,)", one), DType::bf16); }),
              HasSubstr("holds f16:1, not bf16"));
}

TEST(Npy, EveryPrefixOfAFileIsCalledTruncated) {
  const std::string file = npy("'<i2'", "(2,)", "abcd");
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(refusal([&] { parse(file.substr(0, size)); }), HasSubstr("truncated")) << size;
  }
}

TEST(Npy, HostileHeadersAreRefusedByCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"1.0, 2.0, 3.0\n", "not a .npy file"},
      {std::string("\x93NUMPY\4\0\0\0\0\0", 12), "version 4"},
      {std::string("\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12), "the limit is"},
      {npy("'<f4'", "(1000000000000,)", ""), "truncated"},
      {npy("'<f4'", "(4294967296, 4294967296)", ""), "too large"},
      {npy("'<f4'", "(99999999999999999999999,)", ""), "impossible extent"},
      {npy("'<f4'", "(-1,)", ""), "impossible extent"},
      {npy("'<f4'", std::string(60000, '('), ""), "impossible extent"},
      {npy("'|O'", "(1,)", ""), "'|O' is not supported"},
      {npy("[('a', '<i4')]", "(1,)", ""), "structured"},
      {npy("'|u1'", "(1,)", "abc"), "2 more bytes"},
      {npy("{'descr': '<f4'}"), "needs descr, fortran_order and shape"},
      {npy("{'descr"), "does not end"},
  };
  for (const auto& [file, cause] : cases) {
    EXPECT_THAT(refusal([&file = file] { parse(file); }), HasSubstr(cause));
  }
}

TEST(Npy, DamagedFilesAreRefusedOrConsistent) {
  std::mt19937 random(std::mt19937::default_seed);  // NOLINT(bugprone-random-generator-seed)
  const std::string good =
      npy("{'descr':'>i2','fortran_order':True,'shape':(2,3)}", "abcdefghijkl");
  for (int round = 0; round < 5000; ++round) {
    std::string file = good;
    file[random() % file.size()] = static_cast<char>(random());
    refusal([&] { EXPECT_EQ(parse(file).bytes().size(), 12U); });
  }
}

class Files : public testing::Test {
 protected:
  Files() {
    std::string name = testing::TempDir() + "ascjit-data-XXXXXX";
    dir_ = mkdtemp(name.data());
  }
  ~Files() override { fs::remove_all(dir_); }

  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(dir_), {}); }

  fs::path dir_;
  const Array old_ = array_of<int>({1});
  const Array new_ = array_of<int>({2, 3});
};

TEST_F(Files, RawBytesMustBeWholeElements) {
  std::ofstream(dir_ / "x.bin") << "abcdef";
  EXPECT_THAT(load_array(dir_ / "x.bin", DType::f16).shape(), ElementsAre(3));
  EXPECT_THAT(refusal([&] { load_array(dir_ / "x.bin", DType::f32); }),
              AllOf(HasSubstr("x.bin"), HasSubstr("truncated")));
}

TEST_F(Files, NpyContentIsRecognisedUnderAnyName) {
  std::ofstream(dir_ / "x.dat") << npy("'<i2'", "(1, 2)", "abcd");
  EXPECT_THAT(load_array(dir_ / "x.dat").shape(), ElementsAre(1, 2));
}

TEST_F(Files, OneFailedOutputLeavesTheOthersAsTheyWere) {
  save_array(dir_ / "a.npy", old_);
  const ArrayFile outputs[] = {
      {dir_ / "a.npy", &new_}, {dir_ / "b.npy", &new_}, {"/dev/full", &new_}};
  EXPECT_THAT(refusal([&] { save_arrays(outputs); }), HasSubstr("/dev/full"));
  EXPECT_THAT(values_of<int>(load_array(dir_ / "a.npy")), ElementsAre(1));
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, SavingKeepsLinksAndPermissions) {
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  save_array(dir_ / "a.npy", old_);
  fs::permissions(dir_ / "a.npy", private_file);
  fs::create_symlink("a.npy", dir_ / "link.npy");
  save_array(dir_ / "link.npy", new_);
  EXPECT_THAT(values_of<int>(load_array(dir_ / "a.npy")), ElementsAre(2, 3));
  EXPECT_EQ(fs::status(dir_ / "a.npy").permissions(), private_file);
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Files, CheckingFindsBadPathsAndLeavesNothing) {
  const auto check = [](const std::vector<fs::path>& files) {
    return refusal([&] { check_writable(files); });
  };
  EXPECT_EQ(check({dir_ / "a.npy", "/dev/null"}), "accepted");
  EXPECT_THAT(check({dir_ / "none/a.npy"}), HasSubstr("No such file"));
  EXPECT_THAT(check({dir_}), HasSubstr("Is a directory"));
  EXPECT_THAT(check({dir_ / std::string(300, 'a')}), HasSubstr("too long"));
  EXPECT_THAT(check({dir_ / "a.npy", dir_ / "./a.npy"}), HasSubstr("two outputs"));
  EXPECT_EQ(file_count(), 0);
}

TEST(Compare, TellsEqualBitsFromEqualValues) {
  EXPECT_TRUE(compare(array_of<float>({0, nan}), array_of<float>({0, nan})).identical);
  const Comparison result =
      compare(array_of<float>({0, nan}), array_of<float>({-0.0F, -nan}), {0, 0});
  EXPECT_TRUE(result.passed());
  EXPECT_FALSE(result.identical);
}

TEST(Compare, NoToleranceExcusesNanOrInfinity) {
  const Comparison result = compare(array_of<float>({nan, 1, inf, 1, inf, inf}),
                                    array_of<float>({1, nan, 1, inf, -inf, inf}), {1e300, 1e300});
  EXPECT_EQ(result.mismatches, 5U);
}

TEST(Compare, ToleranceIsAbsolutePlusRelativeToTheExpected) {
  const Comparison result = compare(array_of<float>({13, 13.5, 1, 1.5}),
                                    array_of<float>({8, 8, 0, 0}), {.rtol = 0.5, .atol = 1});
  EXPECT_EQ(result.mismatches, 2U);
  EXPECT_EQ(result.first->index, 1U);
  EXPECT_EQ(result.worst->index, 3U);
  EXPECT_EQ(result.max_error, 5.5);
}

TEST(Compare, HalfMayBeOffByOneUnitInTheLastPlace) {
  const Array one = array_of<Half>({Half(1)});
  EXPECT_TRUE(compare(array_of<Half>({Half(1 + 0x1p-10)}), one).passed());
  EXPECT_FALSE(compare(array_of<Half>({Half(1 + 0x1p-9)}), one).passed());
}

TEST(Compare, IntegersAreExactUnlessAtolSaysOtherwise) {
  const Array a = array_of<std::int64_t>({INT64_MAX, INT64_MIN});
  const Array b = array_of<std::int64_t>({INT64_MAX - 1, INT64_MAX});
  EXPECT_EQ(compare(a, b, {.rtol = 0.1}).mismatches, 2U);
  EXPECT_EQ(compare(a, b, {.atol = 1}).mismatches, 1U);
  EXPECT_THAT(compare(a, b).to_string(), HasSubstr("expected 9223372036854775806"));
}

TEST(Compare, NamesAnUnwrittenTail) {
  std::vector<int> values(40);
  std::iota(values.begin(), values.end(), 0);
  Array expected = array_of(values);
  expected.reinterpret(DType::i32, Shape{4, 10});
  std::fill(values.begin() + 33, values.end(), 0);
  EXPECT_EQ(compare(array_of(values), expected).to_string(),
            "7 of 40 i32 elements differ (rtol 0, atol 0)\n"
            "  worst: [3, 9] is 0, expected 39 (error 39)\n"
            "  first: [3, 3] is 0, expected 33\n"
            "  last:  [3, 9] is 0, expected 39\n"
            "  only the tail differs: the last 7 of 40\n"
            "  every differing element is 0, as if it had not been written");
  values[22] = -1;
  const Comparison scattered = compare(array_of(values), expected);
  EXPECT_FALSE(scattered.tail_only);
  EXPECT_FALSE(scattered.only_zeros);
}

TEST(Compare, RefusesUnlikeArraysAndBadTolerances) {
  const Array one = array_of<float>({1});
  EXPECT_THAT(refusal([&] { compare(one, array_of<int>({1})); }), HasSubstr("expected i32:1"));
  EXPECT_THAT(refusal([&] { compare(one, array_of<float>({1, 1})); }), HasSubstr("expected f32:2"));
  EXPECT_THAT(refusal([&] { compare(one, one, {.atol = nan}); }), HasSubstr("tolerance"));
}

}  // namespace
}  // namespace ascjit
