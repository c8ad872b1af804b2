// What a compile error says about names, overloads and types.
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The text of the only error that these statements have.
std::string only_error(const std::string& statements, const std::string& head = "") {
  const auto error = error_from<CompileError>([&] {
    shared_engine().compile(kernel_source(head + R"(
KERNEL k(GlobalTensor<float>* g, LocalTensor<float>* f) {
  LocalTensor<float> a; LocalTensor<bfloat16_t> b; LocalTensor<uint8_t> bits;
)" + statements + "\n}"));
  });
  EXPECT_EQ(error.diagnostics().size(), 1U) << error.what();
  return error.what();
}

TEST(Overloads, ShowTheirWholeSignatures) {
  const std::string text = only_error("DataCopyPad(a, *g, 100);");
  EXPECT_THAT(text, testing::ContainsRegex("template <[^\n]*> void DataCopyPad\\(const LocalTensor"
                                           "[^\n]*DataCopyPadExtParams[^\n]*\\)"));
  EXPECT_THAT(text, Not(HasSubstr(",\n")));
}

TEST(Overloads, SuggestTheOpThatTakesAScalarOrATensor) {
  for (const auto& [call, advice] : std::vector<std::pair<std::string, std::string>>{
           {"Mul(a, a, 0.5f, 64);", "use Muls"},
           {"Add<float>(a, a, 1, 64);", "use Adds"},
           {"Min(a, a, 0.0f, 64);", "use Mins"},
           {"Sub(a, a, 1.0f, 64);", "use Adds with the negated scalar"},
           {"Compare(bits, a, 0.0f, CMPMODE::LT, 64);", "use CompareScalar"},
           {"Maxs(a, a, a, 64);", "use Max"}}) {
    EXPECT_THAT(only_error(call), HasSubstr(advice));
  }
  EXPECT_THAT(only_error("Mul(a, a, b, 64);"), Not(HasSubstr("Muls")));
}

// The lists are those of the manual's pages for the Atlas A2.
TEST(Types, ThatAnOpTakesAreListed) {
  EXPECT_THAT(only_error("Exp(b, b, 64);"), testing::EndsWith("Exp takes half, float"));
  EXPECT_THAT(only_error("Add(bits, bits, bits, 64);"),
              testing::EndsWith("Add takes half, float, int16_t, int32_t"));
}

TEST(Types, ThatFailedInAnEarlierCallAreNotListed) {
  const auto error = error_from<CompileError>([] {
    shared_engine().compile(kernel_source(R"(KERNEL k() {
      LocalTensor<int16_t> s; LocalTensor<int32_t> i;
      Sqrt(s, s, 8);
      Sqrt(i, i, 8);
    })"));
  });
  ASSERT_EQ(error.diagnostics().size(), 2U);
  for (const Diagnostic& diagnostic : error.diagnostics()) {
    EXPECT_THAT(diagnostic.to_string(), testing::EndsWith("Sqrt takes half, float"));
  }
}

TEST(Typos, GetASuggestionAndNoSecondError) {
  for (const auto& [statements, meant] : std::vector<std::pair<std::string, std::string>>{
           {"AscendC::Sqrts(a, a, 1.0f, 64);", "Sqrt"},
           {"Duplicates(b, a, a, a);", "Duplicate"},
           {"a.ReinterpretCasts<half>();", "ReinterpretCast"},
           {"DataCopyExtParam p;\np.nothing = 1;", "DataCopyExtParams"},
           {"int length = 1;\nlenght.x = length;", "length"},
           {"AscnedC::Abs(a, a, 64);", "AscendC"}}) {
    EXPECT_THAT(only_error(statements), HasSubstr("did you mean '" + meant + "'?"));
  }
}

TEST(UnknownNames, OfTheRealApiAreToldFromInventedOnes) {
  for (const char* real :
       {"AscendC::CastImpl(a, a);", "CastImpl<float, half>(a, a);", "uint2b_t x;",
        "FasterGeluV2(a, a, 64);", "AippParams p;", "TBuf<> t; t.InitStartBufHandle();",
        "Nd2NzParams p; p.SetNdNum(1);", "aclopCreateAttr();",
        "LocalTensor<int4b_t> t; LoadData(t, t, LoadData3DParamsV2<int4b_t>());"}) {
    EXPECT_THAT(only_error(real),
                AllOf(HasSubstr("ascjit does not implement it"), Not(HasSubstr("did you mean"))));
  }
  for (const char* invented : {"AscendC::VectorFrobnicate(a);", "a.SetNdNum(1);"}) {
    EXPECT_THAT(only_error(invented), AllOf(HasSubstr("is not among the Ascend C names"),
                                            Not(HasSubstr("does not implement"))));
  }
  EXPECT_THAT(only_error("mine::CastImpl(a);", "namespace mine {}"), Not(HasSubstr("Ascend C")));
}

TEST(UnknownNames, ThatAreImplementedOnlyLackAQualifierOrAHeader) {
  const auto error_in = [](const std::string& source) {
    return std::string(error_from<CompileError>([&] { shared_engine().compile(source); }).what());
  };
  EXPECT_THAT(error_in("#include \"kernel_operator.h\"\nauto n = CountBitsCntSameAsSignBit(1);"),
              HasSubstr("did you mean 'AscendC::CountBitsCntSameAsSignBit'?"));
  EXPECT_THAT(error_in("auto n = CountBitsCntSameAsSignBit(1);"),
              AllOf(HasSubstr("undeclared"), Not(HasSubstr("does not implement"))));
}

TEST(StandardLibrary, ASourceThatFailsWithEitherGetsOnlyItsRealErrors) {
  for (const char* statements : {"int v[2]; std::sort(v, v + 2);\nAbs(a, a, nothing);",
                                 "AscendC::Nothing();\nint v[2]; std::sort(v, v + 2);"}) {
    EXPECT_THAT(only_error(statements, "#include <algorithm>"),
                AllOf(HasSubstr("othing"), Not(HasSubstr("sort"))));
  }
  // The C library has a function of this name.
  EXPECT_THAT(only_error("y1 = nothing;", "#include <cmath>\nint y1;"), HasSubstr("'nothing'"));
}

TEST(Hints, NameTheMissingIncludeOnce) {
  for (const char* source : {"void f(GM_ADDR x, GM_ADDR y);", "using namespace AscendC;",
                             "AscendC::TPipe a;\nAscendC::TPipe b;"}) {
    const std::string text =
        error_from<CompileError>([&] { shared_engine().compile(source); }).what();
    const std::string hint = R"(is #include "kernel_operator.h" missing?)";
    EXPECT_THAT(text, HasSubstr(hint));
    EXPECT_EQ(text.find(hint), text.rfind(hint));
  }
}

TEST(Hints, SayWhoDefinesAnOperatorsTypes) {
  EXPECT_THAT(only_error("LocalTensor<DTYPE_X> x;"), HasSubstr("-D DTYPE_X=half"));
}

TEST(Hints, PointOutFullWidthPunctuation) {
  const auto refusal = [](const char* source) -> std::string {
    return error_from<CompileError>([&] { shared_engine().compile(source); }).what();
  };
  for (const char* source : {"void f()；", "int a，b;", "int a【2】;", "auto s = “a”;"}) {
    EXPECT_THAT(refusal(source), HasSubstr("full-width punctuation"));
  }
  EXPECT_THAT(refusal("int a = 2 × 3;"), Not(HasSubstr("full-width")));
}

TEST(Encodings, WideOnesGetOneShortMessage) {
  const auto widened = [](std::string text, bool big_endian) {
    for (const char c : std::string("// A header\nint x;\n")) {
      text += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    }
    return text;
  };
  for (const std::string& text : {widened("\xFF\xFE", false), widened("\xFE\xFF", true),
                                  widened("", false), widened("", true)}) {
    const TempDir dir;
    for (const auto& file :
         {dir.write("wide.h", text), dir.write("k.cpp", "#include \"wide.h\"")}) {
      const auto error = error_from<CompileError>([&] { shared_engine().compile_file(file); });
      ASSERT_EQ(error.diagnostics().size(), 1U);
      EXPECT_THAT(error.what(), AllOf(HasSubstr("wide.h"), HasSubstr("is in UTF-16")));
    }
  }
}

}  // namespace
}  // namespace ascjit::test
