#include "server/messages/action_typos.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// Rewards run from 0 to 1, and the state does not move.
RecordedRows Rows(size_t rare_rows, size_t common_rows) {
  const size_t size = rare_rows + common_rows;
  RecordedRows rows{Columns(1, size), Columns(1, size)};
  for (size_t row = 0; row < size; ++row) {
    rows.actions.push_back(row < rare_rows ? 1 : 0);
    rows.rewards.push_back(static_cast<double>(row % 5) / 4);
    rows.terminal.push_back(false);
  }
  return rows;
}

absl::Status Check(const std::string& common, const std::string& rare, size_t rare_rows = 1,
                   size_t common_rows = 500) {
  return CheckNoMistypedAction(std::vector{common, rare}, Rows(rare_rows, common_rows));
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
        std::pair("up+1", "up-1"), std::pair("N", "NE"), std::pair("buy", "sell"),
        std::pair("buy1", "buy2"), std::pair("a", "b"), std::pair("go_n_fast", "go_s_fast"),
        std::pair("move", "moveN"), std::pair("buyA1", "buyB1")}) {
    EXPECT_TRUE(Check(common, rare).ok()) << rare;
  }
  EXPECT_TRUE(Check("left", "lift", 4).ok());
  EXPECT_TRUE(Check("left", "lift", 1, 19).ok());
}

TEST(ActionTypos, AcceptsALikeNameWithAnEffectOfItsOwn) {
  std::vector<RecordedRows> records(3, Rows(2, 500));
  records[0].rewards[1] = 2;
  records[1].next_states[0][1] = 1;
  records[2].terminal[1] = true;
  for (const RecordedRows& rows : records) {
    EXPECT_TRUE(CheckNoMistypedAction(std::vector<std::string>{"left", "lift"}, rows).ok());
  }
}

}  // namespace
}  // namespace kerneltd
