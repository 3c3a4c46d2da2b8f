#include "server/messages/action_typos.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

absl::Status Check(const std::string& common, const std::string& rare, size_t rare_rows = 1,
                   size_t common_rows = 500) {
  return CheckNoMistypedAction(std::vector{common, rare}, std::vector{common_rows, rare_rows});
}

TEST(ActionTypos, NamesARareSlipAndItsWord) {
  for (const char* typed : {"hlod", "ohld", "hol", "old", "holdd", "hpld"}) {
    EXPECT_THAT(Check("hold", typed), FailsWith(absl::StatusCode::kInvalidArgument, "500 take"))
        << typed;
  }
}

TEST(ActionTypos, AcceptsFamiliesAndWellRecordedActions) {
  for (const auto& [common, rare] :
       {std::pair("hold", "fold"), std::pair("move_n", "move_s"), std::pair("order_1", "order_10"),
        std::pair("up+1", "up-1"), std::pair("N", "NE"), std::pair("buy", "sell")}) {
    EXPECT_TRUE(Check(common, rare).ok()) << rare;
  }
  EXPECT_TRUE(Check("left", "lift", 4).ok());
  EXPECT_TRUE(Check("left", "lift", 1, 19).ok());
}

}  // namespace
}  // namespace kerneltd
