#include "server/queries/byte_budget.h"

#include <gtest/gtest.h>

#include <deque>

#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr size_t kMebibyte = 1 << 20;
constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;

TEST(ByteBudget, ARefusalChangesNothingAndSaysWhetherToTryAgain) {
  ByteBudget budget(16 * kMebibyte);
  Reservation first(budget);
  Reservation second(budget);
  EXPECT_THAT(first.Grow(13 * kMebibyte), FailsWith(kExhausted, "one call may have 12 MiB"));
  Must(first.Grow(8 * kMebibyte));
  EXPECT_THAT(second.Grow(5 * kMebibyte), FailsWith(kExhausted, "try again later"));
  EXPECT_EQ(budget.reserved(), 8 * kMebibyte);
  first.ShrinkTo(7 * kMebibyte);
  Must(second.GrowTo(5 * kMebibyte));
  EXPECT_EQ(budget.reserved(), 12 * kMebibyte);
}

TEST(ByteBudget, SmallCallsHaveAShareOfTheirOwn) {
  ByteBudget budget(16 * kMebibyte);
  std::deque<Reservation> calls;
  Must(calls.emplace_back(budget).Grow(12 * kMebibyte));
  while (calls.emplace_back(budget).Grow(ByteBudget::kSmallCallBytes).ok()) {
  }
  EXPECT_EQ(budget.reserved(), 14 * kMebibyte);
  calls.clear();
  EXPECT_EQ(budget.reserved(), 0);
}

}  // namespace
}  // namespace kerneltd
