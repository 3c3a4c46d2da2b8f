#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_check.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;

SolverOptions Online(uint64_t samples, SolverOptions options = {}) {
  options.method = Method::kOnlineTd;
  options.samples = samples;
  return options;
}

MarkovProblem Named(const std::string& name) { return KnownProblem::Named(name).problem; }

TEST(OnlineTdTest, LearnsChainsOfAnyScale) {
  for (const char* name : {"ar1", "ar1_slow", "far_from_zero", "growing_firm"}) {
    ExpectAccurateAndHonest(name, Online(1'000'000), 1e-3);
  }
  ExpectAccurateAndHonest("threshold_reward", Online(300'000), 5e-3);
  ExpectAccurateAndHonest("first_passage", Online(1'000'000), 3e-2);
}

TEST(OnlineTdTest, LearnsWhenToStop) {
  for (const char* name : {"perpetual_put", "abandonment", "house_sale", "timing_2"}) {
    ExpectAccurateAndHonest(name, Online(500'000), 3e-3);
  }
  ExpectAccurateAndHonest("put", Online(100'000), 1e-3);
}

TEST(OnlineTdTest, LearnsControl) {
  for (const char* name : {"inventory", "replacement", "growth", "ageing_machine"}) {
    ExpectAccurateAndHonest(name, Online(1'000'000), 3e-3);
  }
  ExpectAccurateAndHonest("swing", Online(100'000), 1e-2);
}

// Nearly all its samples go to lengths that only a queue that is never served reaches.
TEST(OnlineTdTest, SaysSoWhereQueuesThatPoorPoliciesLetGrowLeaveItFarOff) {
  for (const char* name : {"queue", "two_queues"}) {
    const KnownProblem known = KnownProblem::Named(name);
    const TrainedModel trained = Must(TrainModel(known.problem, Online(2'000'000)));
    EXPECT_LT(known.ErrorOf(trained), 3 * trained.summary.error_estimate) << name;
  }
}

TEST(OnlineTdTest, LearnsALifeOfThousandsOfSteps) {
  ExpectAccurateAndHonest("gamblers_ruin", Online(20'000'000), 0.03);
}

TEST(OnlineTdTest, SaysSoWhenItIsFarOff) { ExpectAccurateAndHonest("ar1", Online(1000), 0.5); }

TEST(OnlineTdTest, LearnsAlongPaths) {
  ExpectAccurateAndHonest("ar1", Online(300'000, {.sampling = Sampling::kPaths}), 1e-2);
  ExpectAccurateAndHonest("put", Online(30'000, {.sampling = Sampling::kPaths}), 1e-2);
}

TEST(OnlineTdTest, UsesADictionaryForLaplaceKernelsAndAboveTwoDimensions) {
  ExpectAccurateAndHonest("ar1", Online(100'000, {.kernel = KernelShape::kLaplace}), 1e-2);
  ExpectAccurateAndHonest("inventory", Online(100'000, {.kernel = KernelShape::kLaplace}), 3e-2);
  ExpectAccurateAndHonest("cosine_4", Online(100'000), 6e-2);
  ExpectAccurateAndHonest("cosine_4", Online(50'000, {.bandwidth = PowerLaw{8, 0.1}}), 0.1);
}

TEST(OnlineTdTest, ADictionaryLearnsRewardsBeyondSinglePrecision) {
  const auto value = [](const std::string& scale) {
    const std::string text = R"pb(
      state { name: "x" next: "0.5 * x + z" min: -2 max: 2 }
      state { name: "y" next: "0.5 * y + 0.5 * x" min: -2 max: 2 }
      state { name: "w" next: "0.5 * w + 0.5 * y" min: -2 max: 2 }
      noise {
        name: "z"
        normal {}
      }
      discount: 0.5)pb";
    return Trained(text + " cost: '(5 + x) * " + scale + "'", Online(20'000)).Values({1, 0, 0})[0];
  };
  for (const char* scale : {"1e-60", "1", "1e60"}) {
    EXPECT_NEAR(value(scale) / std::stod(scale), 10 + 1 / 0.75, 0.2) << scale;
  }
}

TEST(OnlineTdTest, DrivesTheMountainCarAndReportsItsEpisodes) {
  std::vector<double> episodes;
  const TrainingContext context{[&](const Progress& progress) {
    if (progress.episode_steps) episodes.push_back(*progress.episode_steps);
    return Directive::kContinue;
  }};
  ExpectGoodDriver(Must(TrainModel(Named("mountain_car"), Online(2'000'000), context)), 99, 1.5);
  ASSERT_FALSE(episodes.empty());
  EXPECT_GT(std::ranges::max(episodes), 1.5 * episodes.back());
}

TEST(OnlineTdTest, DrivesTheMountainCarFromSamplesOfTheRegion) {
  const SolverOptions options = Online(4'000'000, {.sampling = Sampling::kRegion});
  ExpectGoodDriver(Must(TrainModel(Named("mountain_car"), options)), 1.02 * kFewestCarSteps, 5);
}

// The pendulum can stay at the peak of its values, where kernels overshoot.
TEST(OnlineTdTest, AgreesWithKbrlOnAPendulum) {
  const MarkovProblem pendulum = Must(MarkovFromText(R"pb(
    state { name: "angle" next: "mod(angle + 0.05 * w + 3 * pi, 2 * pi) - pi" min: -3.2 max: 3.2 }
    state { name: "speed" next: "w" min: -8 max: 8 }
    definitions { name: "w" formula: "clamp(speed + 0.75 * sin(angle) + 0.3 * action, -8, 8)" }
    actions { name: "left" value: -1 }
    actions { name: "rest" value: 0 }
    actions { name: "right" value: 1 }
    cost: "angle^2 + 0.1 * speed^2"
    discount: 0.98)pb"));
  const std::vector<double> states = {3.14, 0, 0.2, 0, 2, 1};
  const TrainedModel averaged = Must(TrainModel(pendulum, {Method::kKbrl, 0, 300'000}));
  for (const Sampling sampling : {Sampling::kPaths, Sampling::kRegion}) {
    EXPECT_THAT(
        Must(TrainModel(pendulum, Online(2'000'000, {.sampling = sampling}))).Values(states),
        testing::Pointwise(testing::DoubleNear(12), averaged.Values(states)));
  }
}

TEST(OnlineTdTest, KeepsFarFewerKernelsThanSamples) {
  const TrainedModel trained = Must(TrainModel(Named("ar1"), Online(2'000'000)));
  EXPECT_LT(CentreCount(trained.model->kernels().continuation[0]), 256);
}

TEST(OnlineTdTest, TheSummarysOptionsGiveTheSameModelAndAnotherSeedDoesNot) {
  const TrainedModel first =
      Must(TrainModel(Named("ar1"), {.method = Method::kOnlineTd, .tolerance = 0.3}));
  EXPECT_EQ(first.summary.termination, Termination::kConverged);
  EXPECT_LE(first.summary.error_estimate, 0.3);
  SolverOptions again = first.summary.options;
  EXPECT_EQ(Must(TrainModel(Named("ar1"), again)).Values({1}), first.Values({1}));
  again.seed = 1;
  EXPECT_NE(Must(TrainModel(Named("ar1"), again)).Values({1}), first.Values({1}));
}

TEST(OnlineTdTest, ReportsALearningCurve) {
  std::set<double> errors;
  double fraction = 0;
  const TrainingContext context{[&](const Progress& progress) {
    EXPECT_GE(progress.fraction_done, std::exchange(fraction, progress.fraction_done));
    if (progress.error_estimate) errors.insert(*progress.error_estimate);
    return Directive::kContinue;
  }};
  Must(TrainModel(Named("ar1"), Online(200'000), context));
  EXPECT_GE(errors.size(), 3);
}

TEST(OnlineTdTest, ObeysTheTimeLimitAndCancellation) {
  for (const char* name : {"ar1", "put"}) {
    const SolverOptions endless = Online(4'000'000'000);
    const TrainedModel trained =
        Must(TrainModel(Named(name), endless, AfterFirstModel(Directive::kFinish)));
    EXPECT_EQ(trained.summary.termination, Termination::kTimeLimit);
    EXPECT_THAT(TrainModel(Named(name), endless, AfterFirstModel(Directive::kCancel)),
                FailsWith(kCancelled, ""));
  }
}

// Each sample reads every action, so a few thousand of them take a tenth of a second.
TEST(OnlineTdTest, LooksAtTheTimeOftenAmongAThousandActions) {
  std::string text = R"pb(
    state { name: "x" next: "0.8 * x + 0.1 * action + 0.3 * z" min: -3 max: 3 }
    noise {
      name: "z"
      normal {}
    }
    reward: "-x * x - action * action"
    discount: 1
    horizon: 1
  )pb";
  for (int index = 0; index < 1024; ++index) {
    absl::StrAppend(&text, "actions { name: 'a", index, "' value: ", index / 512.0 - 1, " }");
  }
  uint64_t samples = 0;
  const TrainingContext context{[&](const Progress& progress) {
    EXPECT_LE(progress.samples, samples + 512);
    samples = progress.samples;
    return samples < 2000 ? Directive::kContinue : Directive::kCancel;
  }};
  EXPECT_THAT(TrainModel(Must(MarkovFromText(text)), Online(1'000'000), context),
              FailsWith(kCancelled, ""));
}

TEST(OnlineTdTest, FailsWhenStepsAreTooLong) {
  EXPECT_THAT(TrainModel(Named("ar1"), Online(100'000, {.step_size = PowerLaw{5, 0}})),
              FailsWith(kFailedPrecondition, "solver.step_size"));
}

TEST(OnlineTdTest, RefusesWhatItCannotHonour) {
  const auto refuses = [](const SolverOptions& options, const char* field) {
    EXPECT_THAT(TrainModel(Named("timing_2"), options), FailsWith(kInvalidArgument, field));
  };
  refuses(Online(100, {.kernel = KernelShape::kMultiquadric}), "solver.kernel");
  refuses(Online(100, {.step_size = PowerLaw{1, 2}}), "solver.step_size.decay");
  refuses(Online(100, {.bandwidth = PowerLaw{1e-6, 0}}), "solver.bandwidth");
  refuses(Online(uint64_t{1} << 40), "solver.samples");
}

TEST(OnlineTdTest, EndsWhenEveryStateIsTerminal) {
  const MarkovProblem problem = Must(MarkovFromText(R"(
      state { name: "x" next: "x" min: 0 max: 1 }
      cost: "1" discount: 1 terminal_when: "1" terminal_value: "3 * x")"));
  EXPECT_THAT(Must(TrainModel(problem, Online(10'000))).Values({0.5}), testing::ElementsAre(1.5));
}

}  // namespace
}  // namespace kerneltd
