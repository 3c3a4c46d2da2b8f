#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST(Noise, EveryLawHasItsSecondMoment) {
  const std::pair<const char*, double> laws[] = {
      {"normal { mean: 1 standard_deviation: 2 }", 5},
      {"normal { mean: 3 standard_deviation: 0 }", 9},
      {"uniform { min: -1 max: 2 }", 1},
      {"discrete { values: [3, -1, 100] probabilities: [0.25, 0.75, 0] }", 3},
      {"discrete { values: [0, 1e4] probabilities: [0.99999999, 1e-8] }", 1},
      {"discrete { values: [1, 2, 3] probabilities: [0.333333, 0.333333, 0.333333] }", 14.0 / 3},
      {"discrete { values: [1, 3] }", 5},
      {"poisson { mean: 0 }", 0},
      {"poisson { mean: 1.5 }", 3.75},
      {"poisson { mean: 1e4 }", 1e8 + 1e4},
  };
  for (const auto& [law, moment] : laws) {
    const TrainedModel trained =
        Trained(std::string(R"(state { name: "x" next: "x" min: 0 max: 1 } reward: "z^2" discount: 0
                       noise { name: "z" )") +
                law + "}");
    EXPECT_NEAR(trained.Values({0.5})[0], moment, 1e-4 * moment) << law;
  }
}

TEST(Region, FollowsTheProcessOutOfABoxThatIsOnePoint) {
  const TrainedModel trained = Trained(R"(
      state { name: "x" next: "x + 2 + z" min: 0 max: 0 } noise { name: "z" normal {} }
      reward: "0" discount: 1 horizon: 20 terminal_value: "x^2")");
  EXPECT_NEAR(trained.Values({0})[0], 40 * 40 + 20, 0.2);
  EXPECT_NEAR(trained.Values({21}, 10)[0], 41 * 41 + 10, 0.2);
}

TEST(Region, IsNotLeftThroughRounding) {
  const TrainedModel trained = Trained(R"end(
      state { name: "p" next: "p * odds / (p * odds + 1 - p)" min: 0 max: 1 }
      noise { name: "z" normal {} } definitions { name: "odds" formula: "exp(z * 1.5)" }
      reward: "p" discount: 0.95)end");
  EXPECT_THAT(trained.Values({0, 0.5, 1}), Pointwise(DoubleNear(2e-3), {0.0, 10.0, 20.0}));
}

TEST(Region, IsNotStretchedByPoliciesThatLetTheProcessExplode) {
  // The noise is too weak to push x past 10, from where no action could bring it back.
  const std::string actions = R"(actions { name: "down" value: -1 } actions { name: "up" value: 1 }
      noise { name: "z" normal { standard_deviation: 0.3 } } cost: "x^2" discount: 0.95 )";
  const TrainedModel free =
      Trained(actions + R"(state { name: "x" next: "1.1 * x + action + z" min: -3 max: 3 })",
              {.samples = 2'000'000});
  const TrainedModel fenced =
      Trained(actions +
              R"-(state { name: "x" next: "clamp(1.1 * x + action + z, -8, 8)" min: -3 max: 3 })-");
  EXPECT_NEAR(free.Values({2})[0], fenced.Values({2})[0], 5e-3);
}

TEST(Region, ReachesARewardFarOutsideTheBox) {
  const TrainedModel trained = Trained(R"(
      state { name: "x" next: "x + action" min: 0 max: 2 integer: true }
      actions { name: "stay" } actions { name: "walk" }
      reward: "100 * (x == 60) - action" discount: 0.99)");
  const double arrival = std::pow(0.99, 60);
  EXPECT_NEAR(trained.Values({0})[0], 1e4 * arrival - 100 * (1 - arrival), 0.5);
}

TEST(Region, GoesAsFarAsGrowingRewardsNeed) {
  // Most of the value comes from paths that are rare, centuries ahead.
  const auto firm = [](double drift, bool in_logs) {
    const std::string change = std::to_string(drift) + " + 0.15 * z";
    return TrainModel(Must(MarkovFromText(
        "noise { name: 'z' normal {} } discount: 0.95 " +
        (in_logs
             ? "reward: 'exp(x)' state { name: 'x' min: 0 max: 1 next: 'x + " + change + "' }"
             : "reward: 'x' state { name: 'x' min: 1 max: 2 next: 'x * exp(" + change + ")' }"))));
  };
  const double multiple = 1 / (1 - 0.95 * std::exp(0.03 + 0.15 * 0.15 / 2));
  for (bool in_logs : {false, true}) {
    EXPECT_NEAR(Must(firm(0.03, in_logs)).Values({in_logs ? 0.0 : 1.0})[0], multiple,
                3e-4 * multiple);
    EXPECT_THAT(firm(0.045, in_logs), FailsWith(absl::StatusCode::kFailedPrecondition, "diverged"));
  }
}

TEST(Region, HoldsARareFailureAndALongDrift) {
  const TrainedModel rare = Trained(R"-(
      state { name: "k" next: "k || u < 1e-7" min: 0 max: 0 integer: true } noise { name: "u" uniform {} }
      cost: "1 + 1e7 * k" discount: 0.9)-");
  EXPECT_NEAR(rare.Values({0})[0], 100, 0.01);
  const TrainedModel drift = Trained(R"(
      state { name: "n" next: "n + 1" min: 0 max: 10 integer: true } reward: "n" discount: 0.999)");
  EXPECT_NEAR(drift.Values({0})[0], 999'000, 100);
}

TEST(Region, FollowsSmallStepsOutOfAWideBox) {
  const TrainedModel walk = Trained(R"(
      state { name: "x" next: "x + z" min: -500 max: 500 } noise { name: "z" normal {} }
      reward: "x^2" discount: 0.9995)");
  EXPECT_NEAR(walk.Values({500})[0], 500 * 500 / 5e-4 + 0.9995 / 25e-8, 5e4);
  // The queue is too long to empty in time to matter, so it falls by 0.002 a step.
  const TrainedModel queue = Trained(R"-(
      state { name: "n" next: "max(n + (u < 0.499 ? 1 : -1), 0)" min: 0 max: 1000 integer: true }
      noise { name: "u" uniform {} } cost: "n" discount: 0.999)-");
  EXPECT_NEAR(queue.Values({1000})[0], 1e6 - 0.002 * 999'000, 1);
}

TEST(Region, HoldsTheTailOfABusyQueue) {
  const TrainedModel trained = Trained(R"-(
      state { name: "n" next: "max(n + (u < 0.49 ? 1 : -1), 0)" min: 0 max: 20 integer: true }
      noise { name: "u" uniform {} } cost: "n" discount: 0.9999)-");
  // V(n) = linear(n) + c * ratio^n, where c fits the equation at 0.
  const double ratio = (1 - std::sqrt(1 - 4 * 0.9999 * 0.9999 * 0.49 * 0.51)) / (2 * 0.9999 * 0.49);
  const double value = -0.02 * 0.9999e8 + 1e4 / (1 / ratio - 1);
  EXPECT_NEAR(trained.Values({0})[0], value, 1e-5 * value);
}

TEST(Region, GoesAsFarAsCoinTossesDo) {
  for (const std::string law :
       {"uniform { min: -1 }", "normal {}", "discrete { values: [-1, 1] }"}) {
    const std::string walk =
        R"-(state { name: "n" next: "n + sign(z)" min: 0 max: 10 integer: true }
        noise { name: "z" )-" +
        law + "}";
    const TrainedModel ending =
        Trained(walk + "reward: '0' discount: 1 horizon: 100 terminal_value: 'n^2'");
    EXPECT_THAT(ending.Values({0, 10}), Pointwise(DoubleNear(1e-3), {100.0, 200.0})) << law;
    const TrainedModel endless = Trained(walk + "reward: 'n^2' discount: 0.999");
    EXPECT_THAT(endless.Values({0, 10}), Pointwise(DoubleNear(100), {999e3, 1099e3})) << law;
  }
}

TEST(Training, FindsTheEndOfALifeOfManySmallSteps) {
  for (int life : {20, 100, 2000}) {
    const TrainedModel trained = Trained(R"(
        state { name: "x" next: "x + 1 + 0.3 * z" min: 0 max: 1 } noise { name: "z" normal {} }
        cost: "1" discount: 1 terminal_when: "x > )" +
                                             std::to_string(life) + "\"",
                                         {.tolerance = 0.05});
    // Wald's identity, with a mean overshoot of (1 + 0.3^2) / 2.
    EXPECT_NEAR(trained.Values({0})[0], life + 0.545, 0.05);
  }
}

TEST(Training, FindsADistantExitBesideAnotherVariable) {
  const TrainedModel trained = Trained(R"(
      state { name: "x" next: "x + 1 + 0.3 * z" min: 0 max: 1 } noise { name: "z" normal {} }
      state { name: "y" next: "0.9 * y + 0.1 * w" min: -1 max: 1 } noise { name: "w" normal {} }
      cost: "1 + y" discount: 1 terminal_when: "x > 300")",
                                       {.tolerance = 3});
  EXPECT_NEAR(trained.Values({0, 0})[0], 300.545, 1);
}

// By optional stopping. Only the walk with no drift is sure to end.
TEST(Training, ValuesAChainThatMayNeverEnd) {
  const std::pair<std::string, double> chains[] = {
      {R"-(state { name: "x" next: "x + (u < action ? 1 : -1)" min: 0 max: 10 integer: true }
          actions { name: "poor" value: 0.45 } actions { name: "good" value: 0.6 }
          terminal_when: "x <= 0" terminal_value: "-1")-",
       -std::pow(0.4 / 0.6, 3)},
      {R"-(state { name: "x" next: "x + (u < 0.55 ? 1 : -1)" min: 0 max: 10 integer: true }
          terminal_when: "x <= 0" terminal_value: "1")-",
       std::pow(0.45 / 0.55, 3)},
      {R"-(state { name: "x" next: "x + (u < 0.5 ? 1 : -1)" min: 0 max: 10 integer: true }
          terminal_when: "x <= 0" terminal_value: "1")-",
       1},
      {R"-(state { name: "x" next: "x * exp(0.01 + 0.1 * z)" min: 1 max: 10 }
          terminal_when: "x <= 1" terminal_value: "x^-2")-",
       1.0 / 9},
      {R"-(state { name: "x" next: "x + (u < 0.45 ? 1 : -1)" min: -5 max: 10 integer: true }
          actions { name: "wait" } actions { name: "stop" stop_value: "max(x, 0)" })-",
       5 * std::pow(0.45 / 0.55, 2)}};
  for (const auto& [chain, value] : chains) {
    const TrainedModel trained = Trained(chain + R"( reward: "0" discount: 1
        noise { name: "u" uniform {} } noise { name: "z" normal {} })");
    EXPECT_NEAR(trained.Values({3})[0], value, 1e-4 * std::abs(value)) << chain;
  }
}

TEST(Training, DoesNotMissWhatHappensAtTheEndOfAWideBox) {
  const TrainedModel worn = Trained(R"(
      state { name: "x" next: "x + 1 + 0.1 * z" min: 0 max: 1000 } noise { name: "z" normal {} }
      cost: "1" discount: 0.999 terminal_when: "x > 1000")",
                                    {.tolerance = 0.3});
  EXPECT_NEAR(worn.Values({0})[0], 1000 * (1 - std::pow(0.999, 1000.505)), 0.3);
  const TrainedModel brief = Trained(R"(
      state { name: "x" next: "x + 1 + 0.1 * z" min: 0 max: 1000 } noise { name: "z" normal {} }
      cost: "1" discount: 0.9 terminal_when: "x > 700")",
                                     {.tolerance = 0.002});
  EXPECT_NEAR(brief.Values({698.5})[0], 1.9, 0.02);
}

TEST(Training, FindsTheWayRoundAWallWithNoDiscount) {
  const TrainedModel trained = Trained(R"-(
      state { name: "x" next: "clamp(x + (action == 0) - (action == 1), 0, 29)" min: 0 max: 29 integer: true }
      state { name: "y" next: "clamp(y + (action == 2) - (action == 3), 0, 29)" min: 0 max: 29 integer: true }
      actions { name: "east" } actions { name: "west" } actions { name: "north" } actions { name: "south" }
      cost: "1 + 500 * (x == 15 && y > 0)" discount: 1 terminal_when: "x == 29 && y == 29")-");
  EXPECT_NEAR(trained.Values({0, 29})[0], 3 * 29, 1e-2);
}

TEST(Training, ManyActionsGiveWhatTheFewThatMatterDo) {
  // Orders above 15 cost too much ever to be chosen. The reward jumps, and so does the value.
  std::string text = R"-(
      state { name: "stock" next: "max(min(stock + action, 20) - 3 * exp(0.5 * z), 0)" min: 0 max: 20 }
      noise { name: "z" normal {} } actions { name: "none" value: 0 } actions { name: "some" value: 10 }
      cost: "6 * (action > 0) + 1000 * (action > 15) + 0.3 * stock + 9 * (stock < 1.5)" discount: 0.9)-";
  const std::vector<double> states = {0, 1.4, 1.6, 7, 20};
  const SolverOptions options{.tolerance = 0.02};
  const std::vector<double> few = Trained(text, options).Values(states);
  for (int order = 16; order < 30; ++order) {
    text +=
        " actions { name: 'a" + std::to_string(order) + "' value: " + std::to_string(order) + " }";
  }
  EXPECT_THAT(Trained(text, options).Values(states), Pointwise(DoubleNear(0.04), few));
}

TEST(Training, TreatsAnIntegerWithTooManyValuesAsAFeature) {
  const TrainedModel trained = Trained(R"-(
      state { name: "n" next: "floor(n / 2) + k" min: 0 max: 1e7 integer: true }
      noise { name: "k" poisson { mean: 1e6 } } cost: "n" discount: 0.5)-");
  EXPECT_EQ(trained.summary.representation, Representation::kLattice);
  EXPECT_NEAR(trained.Values({5e6})[0], (5e6 + 1e6) / 0.75, 800);
}

TEST(Training, FailsWhenTheValuesAreInfinite) {
  const std::string noise = R"(noise { name: "z" normal {} } )";
  const SolverOptions options{.samples = 50'000};
  constexpr auto kFailed = absl::StatusCode::kFailedPrecondition;
  EXPECT_THAT(TrainModel(Must(MarkovFromText(noise + R"(cost: "x^2" discount: 0.9
                  state { name: "x" next: "1.5 * x + z" min: -1 max: 1 })")),
                         options),
              FailsWith(kFailed, "grow faster than the discount"));
  EXPECT_THAT(
      TrainModel(Must(MarkovFromText(noise + R"(cost: "1" discount: 1 terminal_when: "x > 1000"
                  state { name: "x" next: "0.5 * x + z" min: -1 max: 1 })")),
                 options),
      FailsWith(kFailed, "must be able to end"));
  EXPECT_THAT(TrainModel(Must(MarkovFromText(R"(cost: "1" discount: 1 terminal_when: "n > 0"
                  state { name: "n" next: "n" min: 0 max: 1 integer: true })"))),
              FailsWith(kFailed, "must be able to end"));
}

TEST(Options, AreHonouredOrRefused) {
  const Problem problem = KnownProblem::Named("ar1").problem;
  constexpr Method kLeastSquares = Method::kLeastSquaresTd;
  const std::pair<SolverOptions, const char*> refused[] = {
      {{.method = Method::kExpectedTd}, "solver.method"},
      {{.method = kLeastSquares, .samples = 5}, "solver.samples is 5"},
      {{.method = kLeastSquares, .step_size = PowerLaw{}}, "solver.step_size"},
      {{.method = kLeastSquares, .bandwidth = PowerLaw{1, 0.2}}, "solver.bandwidth.decay"},
      {{.method = kLeastSquares, .sampling = Sampling::kPaths}, "solver.sampling"},
      {{.method = Method::kLatticeTd, .kernel = KernelShape::kGaussian}, "solver.kernel"},
      {{.method = Method::kLatticeTd, .bandwidth = PowerLaw{1, 0}}, "solver.bandwidth"},
  };
  for (const auto& [options, field] : refused) {
    EXPECT_THAT(PlanTraining(problem, options),
                FailsWith(absl::StatusCode::kInvalidArgument, field));
  }
  const SolverOptions stepped{.samples = 20'000, .step_size = PowerLaw{0.5, 0.5}};
  EXPECT_EQ(Must(TrainModel(problem, stepped)).summary.options.method, Method::kOnlineTd);

  const SolverOptions filled =
      Must(TrainModel(problem, {.kernel = KernelShape::kGaussian})).summary.options;
  EXPECT_EQ(filled.method, kLeastSquares);
  EXPECT_TRUE(filled.samples && filled.tolerance && filled.kernel && filled.sampling);
}

TEST(Options, SamplesWithNoToleranceAreUsedButNotExceeded) {
  for (Method method : {Method::kLatticeTd, Method::kLeastSquaresTd}) {
    uint64_t samples = 0;
    const TrainingContext context{[&](const Progress& progress) {
      EXPECT_GE(progress.samples, samples);
      samples = progress.samples;
      return Directive::kContinue;
    }};
    const TrainedModel trained =
        Must(TrainModel(KnownProblem::Named("inventory").problem,
                        {.method = method, .samples = 1'000'000}, context));
    EXPECT_EQ(trained.summary.termination, Termination::kSamplesUsed);
    // Each refinement of a lattice takes up to four times the last.
    EXPECT_GT(samples, method == Method::kLatticeTd ? 200'000 : 500'000);
    EXPECT_LE(samples, 1'000'000);
  }
}

class TwoThreads : public Executor {
  void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override {
    const std::jthread other([&] {
      for (size_t index = 1; index < count; index += 2) task(index);
    });
    for (size_t index = 0; index < count; index += 2) task(index);
  }
};

TEST(Options, TheSeedAloneDecidesTheModel) {
  const TwoThreads threads;
  for (const char* name : {"inventory", "timing_3"}) {
    const KnownProblem known = KnownProblem::Named(name);
    const auto values = [&](uint64_t seed, const Executor& executor,
                            Method method = Method::kLeastSquaresTd) {
      const SolverOptions options{.method = method, .seed = seed, .samples = 100'000};
      return Must(TrainModel(known.problem, options, {.executor = &executor})).Values(known.states);
    };
    EXPECT_EQ(values(1, kSerialExecutor), values(1, threads)) << name;
    EXPECT_NE(values(1, kSerialExecutor), values(2, kSerialExecutor)) << name;
    EXPECT_EQ(values(1, kSerialExecutor, Method::kLatticeTd),
              values(2, threads, Method::kLatticeTd))
        << name;
  }
}

TEST(Directives, AreObeyedInEveryPhase) {
  const KnownProblem known = KnownProblem::Named("inventory");
  for (int patience = 0; patience < 500; patience = 2 * patience + 1) {
    int reports = 0;
    Directive directive = Directive::kCancel;
    const TrainingContext context{
        [&](const Progress&) { return reports++ < patience ? Directive::kContinue : directive; }};
    const SolverOptions endless{.tolerance = 1e-12};
    EXPECT_TRUE(absl::IsCancelled(TrainModel(known.problem, endless, context).status()));
    EXPECT_EQ(reports, patience + 1);

    reports = 0;
    directive = Directive::kFinish;
    const TrainedModel trained = Must(TrainModel(known.problem, endless, context));
    EXPECT_EQ(trained.summary.termination, Termination::kTimeLimit);
    EXPECT_LE(known.ErrorOf(trained), 3 * trained.summary.error_estimate);
  }
}

}  // namespace
}  // namespace kerneltd
