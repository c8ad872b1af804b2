#include "engine/dispatch/sharing.h"

#include <gtest/gtest.h>

namespace ascjit::engine {
namespace {

/// The fraction of one period's launches that are shared, if the two ways take these times.
double shared_fraction(Sharing& sharing, float alone, float shared) {
  int count = 0;
  for (std::uint32_t i = 0; i < Sharing::period; ++i) {
    const bool shares = sharing.should_share();
    sharing.record(shares, shares ? shared : alone);
    count += shares ? 1 : 0;
  }
  return static_cast<double>(count) / Sharing::period;
}

TEST(Sharing, FollowsTheFasterWayWhenThatChanges) {
  Sharing sharing;
  EXPECT_GT(shared_fraction(sharing, 6, 4), 0.95);
  EXPECT_LT(shared_fraction(sharing, 6, 9), 0.05);
  EXPECT_GT(shared_fraction(sharing, 6, 4), 0.95);
  EXPECT_LT(shared_fraction(sharing, 2, 4), 0.05);
}

TEST(Sharing, OneInterruptedLaunchChangesNothing) {
  Sharing sharing;
  for (int i = 0; i < 100; ++i) {
    const bool shares = sharing.should_share();
    sharing.record(shares, shares ? 4 : 6);
  }
  sharing.record(true, 1e6);
  EXPECT_TRUE(sharing.should_share());
}

}  // namespace
}  // namespace ascjit::engine
