#include <numeric>

#include "core/solvers/kbrl/averager.h"
#include "core/support/interruption.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;

SolverOptions Kbrl(uint64_t samples, SolverOptions options = {}) {
  options.method = Method::kKbrl;
  options.samples = samples;
  return options;
}

MarkovProblem Named(const std::string& name) { return KnownProblem::Named(name).problem; }

TEST(KbrlTest, SolvesProblemsOfEveryKind) {
  for (const char* name : {"ar1", "ar1_slow", "far_from_zero", "growing_firm", "abandonment",
                           "first_passage", "harvest", "house_sale", "inventory", "job_search",
                           "perpetual_put", "put", "replacement", "threshold_reward"}) {
    ExpectAccurateAndHonest(name, Kbrl(1 << 18), 5e-3);
  }
  ExpectAccurateAndHonest("swing", Kbrl(1 << 16), 2e-2);
  ExpectAccurateAndHonest("timing_2", Kbrl(1 << 18), 3e-2);
  ExpectAccurateAndHonest("queue", Kbrl(1 << 18), 3e-2);
  ExpectAccurateAndHonest("cosine_4", Kbrl(1 << 15), 0.3);
}

TEST(KbrlTest, IsNearlyExactWithoutNoiseOrWithoutBlur) {
  for (const char* name : {"growth", "ageing_machine", "newsvendor", "gamblers_ruin"}) {
    ExpectAccurateAndHonest(name, Kbrl(1 << 17), 1e-4);
  }
}

TEST(KbrlTest, TakesALaplaceKernelOrABandwidth) {
  ExpectAccurateAndHonest("ar1", Kbrl(100'000, {.kernel = KernelShape::kLaplace}), 5e-3);
  ExpectAccurateAndHonest("ar1", Kbrl(100'000, {.bandwidth = PowerLaw{0.1, 0}}), 1e-2);
}

TEST(KbrlTest, IsTheDefaultForTheMountainCarAndWithinOnePercentOfTheBest) {
  const TrainedModel trained = Must(TrainModel(Named("mountain_car"), {.samples = 300'000}));
  EXPECT_EQ(trained.summary.options.method, Method::kKbrl);
  ExpectGoodDriver(trained, 1.01 * kFewestCarSteps, 1);
}

// The goal covers a fifth of the square, so many centres have no transitions.
TEST(KbrlTest, ValuesTheStatesBesideALargeGoal) {
  const MarkovProblem problem = Must(MarkovFromText(R"pb(
    state { name: "x" next: "min(x + 0.01 * (action == 0), 1)" min: 0 max: 1 }
    state { name: "y" next: "min(y + 0.01 * (action == 1), 1)" min: 0 max: 1 }
    actions { name: "east" }
    actions { name: "north" }
    cost: "1"
    discount: 1
    terminal_when: "x >= 0.555 && y >= 0.555")pb"));
  EXPECT_THAT(Must(TrainModel(problem, Kbrl(200'000))).Values({0.1, 0.2, 0.9, 0.55, 0.6, 0.6}),
              testing::Pointwise(testing::DoubleNear(1), {82.0, 1.0, 0.0}));
}

TEST(KbrlTest, FailsWhenTheProcessCannotEnd) {
  const MarkovProblem problem = Must(MarkovFromText(R"(
      state { name: "x" next: "0.5 * x" min: 0 max: 1 }
      cost: "1" discount: 1 terminal_when: "x >= 0.9")"));
  EXPECT_THAT(TrainModel(problem, Kbrl(20'000)), FailsWith(kFailedPrecondition, "discount of 1"));
}

TEST(KbrlTest, FailsWhenOneStateNeverMoves) {
  const MarkovProblem problem = Must(MarkovFromText(R"(
      state { name: "x" next: "x" min: 0 max: 1 integer: true }
      cost: "1" discount: 1 terminal_when: "x > 0")"));
  EXPECT_THAT(TrainModel(problem, {.method = Method::kKbrl}),
              FailsWith(kFailedPrecondition, "discount of 1"));
}

TEST(KbrlTest, ItsErrorEstimateSeesTheBlurOfALongDrift) {
  const MarkovProblem problem = Must(MarkovFromText(R"(
      state { name: "x" next: "x + 1 + 0.1 * z" min: 0 max: 1 }
      noise { name: "z" normal {} }
      cost: "1" discount: 1 terminal_when: "x > 200")"));
  const TrainedModel trained = Must(TrainModel(problem, Kbrl(1'000'000)));
  // By renewal theory: the distance, plus a mean overshoot of (1 + 0.1^2) / 2.
  EXPECT_NEAR(trained.Values({0})[0], 200.505, 3 * trained.summary.error_estimate);
}

TEST(KbrlTest, ObeysTheTimeLimitAndCancellation) {
  const SolverOptions large = Kbrl(1 << 24);
  EXPECT_EQ(Must(TrainModel(Named("ar1"), large, AfterFirstModel(Directive::kFinish)))
                .summary.termination,
            Termination::kTimeLimit);
  EXPECT_THAT(TrainModel(Named("ar1"), large, AfterFirstModel(Directive::kCancel)),
              FailsWith(kCancelled, ""));
}

TEST(KbrlTest, ItsSortAndItsTreeStopOnlyInsideACancelledScope) {
  constexpr size_t kCount = 50'000;
  Columns points(1, kCount);
  std::iota(points[0].begin(), points[0].end(), 0.0);
  Columns last(1, 1);
  last[0][0] = kCount;
  Neighbours found;
  {
    const auto cancelled = [] { return true; };
    const InterruptionScope scope(cancelled);
    EXPECT_EQ(DistinctRows(points).size(), 1);
    NeighbourSearch(points).Find(last, 2, found);
    EXPECT_THAT(found.indices, testing::ElementsAre(0));
  }
  EXPECT_EQ(DistinctRows(points).size(), kCount);
  NeighbourSearch(points).Find(last, 2, found);
  EXPECT_THAT(found.indices, testing::ElementsAre(kCount - 1, kCount - 2));
}

TEST(KbrlTest, RefusesWhatItCannotHonour) {
  const auto refuses = [](const SolverOptions& options, const char* field) {
    EXPECT_THAT(PlanTraining(Named("ar1"), options), FailsWith(kInvalidArgument, field));
  };
  refuses(Kbrl(100, {.kernel = KernelShape::kMultiquadric}), "solver.kernel");
  refuses(Kbrl(100, {.step_size = PowerLaw{1, 0.5}}), "solver.step_size");
  refuses(Kbrl(100, {.sampling = Sampling::kPaths}), "solver.sampling");
  refuses(Kbrl(1 << 30), "solver.samples");
}

}  // namespace
}  // namespace kerneltd
