#include "server/messages/recorded_messages.h"

#include <cmath>
#include <functional>

#include "core/recorded/recorded_rows.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::ElementsAre;

v1::RecordedProblem TwoRows() {
  return ParseText<v1::RecordedProblem>(R"(
      state_names: ["stock level", "price"] action_names: ["wait", "sell"] discount: 1
      states: [1, 2, 3, 4] next_states: [5, 6, 7, 8] actions: [1, 0] costs: [9, 10]
      terminal: [false, true])");
}

TEST(RecordedMessagesTest, TurnsRowsIntoColumnsAndCostsIntoRewards) {
  const RecordedProblem problem = Must(ParseRecordedProblem(TwoRows()));
  EXPECT_EQ(problem.rows->states[1][0], 2);
  EXPECT_EQ(problem.rows->next_states[0][1], 7);
  EXPECT_THAT(problem.rows->rewards, ElementsAre(-9, -10));
  EXPECT_THAT(problem.rows->terminal, ElementsAre(false, true));
  EXPECT_TRUE(problem.rows->negated);
}

TEST(RecordedMessagesTest, NamesTheFieldOfEachFault) {
  const auto refuses = [](const char* text, const std::function<void(v1::RecordedProblem&)>& edit) {
    v1::RecordedProblem message = TwoRows();
    edit(message);
    EXPECT_THAT(ParseRecordedProblem(message), FailsWith(absl::StatusCode::kInvalidArgument, text));
  };
  refuses("recorded.state_names is missing", [](auto& m) { m.clear_state_names(); });
  refuses("recorded.state_names[1]", [](auto& m) { m.set_state_names(1, "stock level"); });
  refuses("recorded.action_names[0]", [](auto& m) { m.set_action_names(0, ""); });
  refuses("recorded.discount is missing", [](auto& m) { m.clear_discount(); });
  refuses("recorded.discount is 90", [](auto& m) { m.set_discount(90); });
  refuses("recorded.discount is 1", [](auto& m) { m.clear_terminal(); });
  refuses("recorded.states is missing", [](auto& m) { m.clear_states(); });
  refuses("recorded.states is 5", [](auto& m) { m.add_states(0); });
  refuses("recorded.next_states is 5", [](auto& m) { m.add_next_states(0); });
  refuses("recorded.next_states[3], in row 1", [](auto& m) { m.set_next_states(3, std::nan("")); });
  refuses("recorded.costs[0]", [](auto& m) { m.set_costs(0, HUGE_VAL); });
  refuses("exactly one of", [](auto& m) { m.add_rewards(1); });
  refuses("recorded.actions[1] is 2", [](auto& m) { m.set_actions(1, 2); });
  refuses("no row takes it", [](auto& m) { m.set_actions(1, 1); });
  refuses("recorded.action_names is missing", [](auto& m) { m.clear_action_names(); });
  refuses("recorded.terminal is 3", [](auto& m) { m.add_terminal(true); });
  const auto periodic = [](const char* text) {
    return [text](auto& m) { m.MergeFrom(ParseText<v1::RecordedProblem>(text)); };
  };
  refuses("are stock level, price", periodic(R"(periodic { name: "hour" min: 0 max: 24 })"));
  refuses("periodic[0].min is missing", periodic(R"(periodic { name: "price" max: 24 })"));
  refuses("periodic[0].max is 1", periodic(R"(periodic { name: "price" min: 1 max: 1 })"));
  refuses("periodic[0].max is inf", periodic(R"(periodic { name: "price" min: 1 max: inf })"));
  refuses("periodic[1].name", periodic(R"(periodic { name: "price" min: 0 max: 1 }
                                          periodic { name: "price" min: 0 max: 2 })"));
  refuses("recorded.weights is 1", [](auto& m) { m.add_weights(1); });
  for (const auto& [weight, cause] :
       {std::pair(-1.0, "recorded.weights[0] is -1"),
        std::pair(std::nan(""), "recorded.weights[0]"), std::pair(0.0, "no row takes it")}) {
    refuses(cause, [weight](auto& m) {
      m.add_weights(weight);
      m.add_weights(1);
    });
  }
}

TEST(RecordedMessagesTest, LeavesOutRowsThatNeverHappen) {
  const RecordedProblem problem = Must(ParseRecordedProblem(ParseText<v1::RecordedProblem>(R"(
      state_names: "x" discount: 0.5 states: [1, 2, 3] next_states: [4, 5, 6] costs: [7, 8, 9]
      weights: [0.5, 0, 2])")));
  EXPECT_EQ(problem.rows->next_states[0][1], 6);
  EXPECT_THAT(problem.rows->rewards, ElementsAre(-7, -9));
  EXPECT_THAT(problem.rows->weights, ElementsAre(0.5, 2));
  EXPECT_TRUE(problem.rows->negated);
}

}  // namespace
}  // namespace kerneltd
