#include <future>

#include "tests/support/fixtures.h"

namespace ascjit::test {
namespace {

struct Digit {
  int value;
};

/// Appends a digit to a number, and faults on a negative one.
Kernel append() {
  return shared_engine()
      .compile(kernel_source(R"(
        struct Digit { int value; };
        KERNEL append(__gm__ int* number, Digit digit) {
          assert(digit.value >= 0);
          *number = *number * 10 + digit.value;
        })"))
      .kernel();
}

/// Holds a stream up until it is opened.
class Gate {
 public:
  explicit Gate(const Stream& stream) {
    stream.enqueue([opened = opener_.get_future().share()] { opened.wait(); });
  }
  void open() { opener_.set_value(); }

 private:
  std::promise<void> opener_;
};

TEST(Stream, LaunchesReturnAtOnceCopyTheirStructsAndRunInOrder) {
  std::vector<int> number{0};
  const Stream stream;
  Gate gate(stream);
  for (Digit digit{1}; digit.value <= 3; ++digit.value) stream.launch(append(), 1, number, digit);
  EXPECT_FALSE(stream.record().reached());
  gate.open();
  stream.synchronize();
  EXPECT_EQ(number[0], 123);
}

TEST(Stream, AnEventOrdersTwoStreams) {
  std::vector<int> number{0};
  const Stream first;
  const Stream second;
  Gate gate(first);
  first.launch(append(), 1, number, Digit{2});
  const Event between = first.record();
  second.launch(append(), 1, number, Digit{1});
  const Event start = second.record();
  second.wait(between);
  second.launch(append(), 1, number, Digit{3});
  start.synchronize();
  gate.open();
  second.synchronize();
  EXPECT_EQ(number[0], 123);
  EXPECT_LE(start.time(), between.time());
}

TEST(Stream, AFaultSkipsLaterWorkUntilItIsReported) {
  std::vector<int> number{0};
  const Stream stream;
  stream.launch(append(), 1, number, Digit{-1});
  stream.launch(append(), 1, number, Digit{1});
  EXPECT_THROW(stream.record().synchronize(), KernelFault);
  EXPECT_THROW(stream.synchronize(), KernelFault);
  stream.launch(append(), 1, number, Digit{2});
  stream.synchronize();
  EXPECT_EQ(number[0], 2);
}

TEST(Stream, WrongArgumentsAreRefusedAtOnce) {
  std::vector<int> number{0};
  const Stream stream;
  EXPECT_THROW(stream.launch(append(), 1, number), ArgumentError);
  EXPECT_THROW(stream.launch(append(), 0, number, Digit{1}), ArgumentError);
}

TEST(Stream, ItsEndWaitsForItsWork) {
  std::vector<int> number{0};
  Stream().launch(append(), 1, number, Digit{4});
  EXPECT_EQ(number[0], 4);
}

}  // namespace
}  // namespace ascjit::test
