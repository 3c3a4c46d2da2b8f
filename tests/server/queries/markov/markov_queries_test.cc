#include "server/queries/markov_queries.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/support/status_macros.h"
#include "server/messages/problem_messages.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

class Evaluate : public testing::Test {
 protected:
  absl::StatusOr<v1::EvaluateResponse> Ask(const std::string& text) const {
    v1::EvaluateRequest request;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request));
    return Ask(request);
  }

  absl::StatusOr<v1::EvaluateResponse> Ask(const v1::EvaluateRequest& request,
                                           const absl::Status& interruption = {}) const {
    v1::Model description;
    description.set_version(7);
    description.mutable_summary()->set_error_estimate(0.25);
    v1::EvaluateResponse response;
    KTD_RETURN_IF_ERROR(AnswerEvaluate(
        description, *model_, request, kSerialExecutor, [&] { return interruption; }, response));
    return response;
  }

  // Two steps to pay off jobs at 1 each, or to quit for a price.
  const MarkovProblem problem_ = Must(MarkovFromText(R"-(
      state { name: "jobs" next: "jobs - action" min: 0 max: 3 integer: true }
      state { name: "price" next: "price" min: 0 max: 10 }
      actions { name: "work" value: 1 }
      actions { name: "quit" stop_value: "price + 0 / log(price / 7.125)" allowed_when: "jobs > 1" }
      actions { name: "also_quit" stop_value: "price" allowed_when: "jobs > 1" }
      cost: "1" discount: 1 horizon: 2 terminal_when: "jobs == 0" terminal_value: "5 * jobs")-"));
  std::shared_ptr<const Model> model_ = Must(TrainModel(problem_)).model;
};

TEST_F(Evaluate, GivesValuesAndActionsInTheProblemsOwnSign) {
  const v1::EvaluateResponse reply =
      Must(Ask("states: [0, 4, 1, 4, 2, 0.5] include_action_values: true"));
  const auto near = [](double value) { return DoubleNear(value, 1e-6); };
  EXPECT_THAT(reply.value(), ElementsAre(0, near(1), 0.5));
  EXPECT_FALSE(std::signbit(reply.value(0)));
  EXPECT_THAT(reply.action(), ElementsAre(-1, 0, 1));
  EXPECT_THAT(reply.action_names(), ElementsAre("work", "quit", "also_quit"));
  EXPECT_THAT(reply.action_values(), ElementsAre(kInfinity, kInfinity, kInfinity, near(1),
                                                 kInfinity, kInfinity, testing::Gt(1), 0.5, 0.5));
  EXPECT_EQ(reply.version(), 7);
  EXPECT_EQ(reply.error_estimate(), 0.25);
}

TEST_F(Evaluate, EveryStateIsTerminalAtTheHorizon) {
  const v1::EvaluateResponse reply = Must(Ask("states: [3, 1] step: 2"));
  EXPECT_THAT(reply.value(), ElementsAre(15));
  EXPECT_THAT(reply.action(), ElementsAre(-1));
  EXPECT_THAT(reply.action_values(), IsEmpty());
}

TEST_F(Evaluate, NamesABadRow) {
  constexpr auto kOutOfRange = absl::StatusCode::kOutOfRange;
  EXPECT_THAT(Ask(""), FailsWith(kInvalid, "states is missing"));
  EXPECT_THAT(Ask("states: [1, 2, 3]"), FailsWith(kInvalid, "the length of states is 3"));
  EXPECT_THAT(Ask("states: [1, 2, 1.5, 2]"), FailsWith(kInvalid, "row 1 of states: jobs is 1.5"));
  EXPECT_THAT(Ask("states: [1, nan]"), FailsWith(kInvalid, "row 0 of states: price is NaN"));
  EXPECT_THAT(Ask("states: [1, 2, 2, 7.125]"),
              FailsWith(kInvalid, "row 1 of states: markov.actions[1].stop_value is NaN"));
  EXPECT_THAT(Ask("states: [1, 10.5]"), FailsWith(kOutOfRange, "the trained region is [0, 10]"));
  EXPECT_THAT(Ask("states: [1, 2] step: 3"), FailsWith(kOutOfRange, "the horizon is 2"));
}

TEST_F(Evaluate, SlicesALargeBatchWithoutLosingItsPlace) {
  constexpr int kRows = 200'000;
  v1::EvaluateRequest request;
  request.set_include_action_values(true);
  request.mutable_states()->Resize(2 * kRows, 2);
  request.set_states(2 * kRows - 1, 0.25);
  EXPECT_EQ(CostOf({}, *model_, request).reply_bytes, kRows * (4 + 8 + 3 * 8));
  const v1::EvaluateResponse reply = Must(Ask(request));
  EXPECT_EQ(reply.value(kRows - 1), 0.25);
  EXPECT_EQ(reply.action_values(3 * kRows - 1), 0.25);
  EXPECT_TRUE(absl::IsDeadlineExceeded(Ask(request, absl::DeadlineExceededError("")).status()));
  request.set_states(2 * kRows - 1, -1);
  EXPECT_THAT(Ask(request), FailsWith(absl::StatusCode::kOutOfRange, "row 199999 of states"));
}

TEST_F(Evaluate, AChainHasNoActionsAndNoSteps) {
  model_ = Must(TrainModel(KnownProblem::Named("ar1").problem)).model;
  const v1::EvaluateResponse reply = Must(Ask("states: 0 include_action_values: true"));
  EXPECT_THAT(reply.value(), ElementsAre(DoubleNear(9 / (1 - 0.64 * 0.9), 1e-3)));
  EXPECT_THAT(reply.action(), IsEmpty());
  EXPECT_THAT(reply.action_values(), IsEmpty());
  EXPECT_THAT(Ask("states: 0 step: 1"), FailsWith(kInvalid, "has no horizon"));

  v1::Model description;
  DescribeCoverage(*model_, description);
  EXPECT_LT(description.trained_region(0).low(), -5);
  EXPECT_GT(description.trained_region(0).high(), 5);
}

TEST_F(Evaluate, AModelThatDoesNotFitItsProblemIsNotLoaded) {
  model_ = Must(TrainModel(problem_, {.method = Method::kLeastSquaresTd})).model;
  const std::function<void(KernelModel&)> faults[] = {
      [](KernelModel& model) { model.continuation.pop_back(); },
      [](KernelModel& model) { model.continuation[1].weights.pop_back(); },
      [](KernelModel& model) { model.regions.clear(); },
      [](KernelModel& model) { model.regions[0].pop_back(); },
      [](KernelModel& model) { model.axes.pop_back(); },
      [](KernelModel& model) { model.axes[0].range.high += 1; },
      [](KernelModel& model) { model.axes[0].levelled = false; },
      [](KernelModel& model) { model.axes[1].scale = 1e-320; },
      [](KernelModel& model) { model.axes[1].centre = std::nan(""); },
  };
  for (const auto& fault : faults) {
    KernelModel kernels = model_->kernels();
    fault(kernels);
    EXPECT_TRUE(absl::IsInvalidArgument(Model::Create(model_->problem(), kernels).status()));
  }
}

TEST_F(Evaluate, ALatticeThatDoesNotFitItsProblemIsNotLoaded) {
  const auto axis = [](KernelModel& model) -> TentAxis& {
    return std::get<TentCentres>(model.continuation[0].centres).axes[1];
  };
  const std::function<void(KernelModel&)> faults[] = {
      [](KernelModel& model) { model.engine = EngineKind::kSampled; },
      [](KernelModel& model) { model.continuation.clear(); },
      [](KernelModel& model) { model.continuation[0].weights.pop_back(); },
      [](KernelModel& model) { model.regions.clear(); },
      [](KernelModel& model) { model.lattice.terms[0].features.pop_back(); },
      [](KernelModel& model) { model.lattice.terms[0].coefficient = 1000; },
      [](KernelModel& model) { model.lattice.nodes.back() = {Operation::kExp, {1000}}; },
      [](KernelModel& model) { model.lattice.nodes.back() = {Operation::kColumn, {}, 2}; },
      [&](KernelModel& model) { axis(model).nodes[1] = axis(model).nodes[0]; },
      [&](KernelModel& model) { axis(model).joints.back() = Joint::kSmooth; },
  };
  for (const auto& fault : faults) {
    KernelModel kernels = model_->kernels();
    fault(kernels);
    EXPECT_TRUE(absl::IsInvalidArgument(Model::Create(model_->problem(), kernels).status()));
  }
}

}  // namespace
}  // namespace kerneltd
