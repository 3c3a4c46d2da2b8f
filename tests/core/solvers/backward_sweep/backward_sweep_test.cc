#include "core/solvers/least_squares/backward_sweep.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// With this kernel a problem with a horizon goes to the sweep, however few its dimensions.
const SolverOptions kSweep = {.method = Method::kLeastSquaresTd,
                              .kernel = KernelShape::kMultiquadric};

SolverOptions WithSamples(uint64_t samples) {
  SolverOptions options = kSweep;
  options.samples = samples;
  return options;
}

TEST(BackwardSweepTest, SolvesKnownProblemsToTheToleranceWithAnHonestEstimate) {
  for (const char* name : {"put", "swing", "newsvendor"}) {
    SCOPED_TRACE(name);
    const KnownProblem known = KnownProblem::Named(name);
    SolverOptions options = kSweep;
    options.tolerance = 1e-3 * known.ValueSize();
    const TrainedModel trained = Must(TrainModel(known.problem, options));
    EXPECT_EQ(trained.summary.termination, Termination::kConverged);
    EXPECT_LE(known.ErrorOf(trained), *options.tolerance);
    // The known values have nine digits.
    EXPECT_LE(known.ErrorOf(trained),
              3 * trained.summary.error_estimate + 1e-8 * known.ValueSize());
  }
}

TEST(BackwardSweepTest, HonoursEachKernelAndAFixedBandwidth) {
  const KnownProblem known = KnownProblem::Named("put");
  for (const KernelShape shape :
       {KernelShape::kGaussian, KernelShape::kLaplace, KernelShape::kMultiquadric}) {
    SolverOptions options = WithSamples(1 << 14);
    options.kernel = shape;
    options.bandwidth = PowerLaw{.initial = 1.5};
    const TrainedModel trained = Must(TrainModel(known.problem, options));
    const KernelExpansion& first = trained.model->kernels().continuation[0];
    EXPECT_EQ(first.shape, shape);
    EXPECT_THAT(std::get<ScatteredCentres>(first.centres).bandwidths, testing::Each(1.5));
    EXPECT_LT(known.ErrorOf(trained), 5e-3);
  }
}

// The solver is told nothing of the one direction that matters.
TEST(BackwardSweepTest, FindsTheDirectionOfAGeometricPutWrittenAsFormulas) {
  std::string text = R"pb(
    definitions { name: "payoff" formula: "max(100 - exp((x1 + x2 + x3 + x4) / 4), 0)" }
    actions { name: "hold" }
    actions { name: "exercise" allowed_when: "t > 0" stop_value: "payoff" }
    reward: "0"
    discount: 0.9950124791926823
    horizon: 10
    terminal_value: "payoff")pb";
  for (int i = 1; i <= 4; ++i) {
    absl::StrAppend(&text, " noise { name: 'z", i, "' normal {} } state { name: 'x", i,
                    "' next: 'x", i, " + 0.003 + 0.2 * sqrt(0.1) * z", i, "' min: 4.4 max: 4.8 }");
  }
  const TrainedModel trained = Must(TrainModel(Must(MarkovFromText(text)), {.samples = 1 << 18}));
  const TrainedOption exact(
      FlatOption{.dividend_yield = 0.015, .volatility = 0.1, .times = EqualTimes(1, 10)});
  for (const double level : {90.0, 100.0, 110.0}) {
    const double x = std::log(level);
    const double error = trained.Values({x - 0.05, x, x + 0.05, x})[0] - exact.At(level).price;
    EXPECT_LT(std::abs(error), 0.01);
    EXPECT_LT(std::abs(error), 3 * trained.summary.error_estimate);
  }
}

// Each coordinate is worth 1 + 0.25 + 0.0625 times its square, and the noise adds a constant.
TEST(BackwardSweepTest, FitsAQuadraticCost) {
  const TrainedModel trained =
      Must(TrainModel(Must(MarkovFromText(R"pb(
                        state { name: "x" next: "x / 2 + z" min: -2 max: 2 }
                        state { name: "y" next: "y / 2" min: -2 max: 2 }
                        state { name: "w" next: "w / 2" min: -2 max: 2 }
                        noise {
                          name: "z"
                          normal {}
                        }
                        cost: "x^2 + y^2 + w^2"
                        discount: 1
                        horizon: 3)pb")),
                      {.method = Method::kLeastSquaresTd, .samples = 1 << 20}));
  EXPECT_NEAR(trained.Values({1, -1, 0.5})[0], 1.3125 * 2.25 + 2.25, 2e-3);
}

// Selling is allowed only at a high price, and the stock runs out.
TEST(BackwardSweepTest, HandlesLevelsWithActionsAllowedInPartOfTheRegion) {
  const MarkovProblem problem = Must(MarkovFromText(R"pb(
    state { name: "price" next: "0.8 * price + 0.3 * z" min: -1 max: 1 }
    state { name: "stock" next: "stock - action" min: 0 max: 3 integer: true }
    noise {
      name: "z"
      normal {}
    }
    actions { name: "keep" }
    actions { name: "sell" allowed_when: "price > 0.2" }
    reward: "action * (1 + price)"
    discount: 0.95
    horizon: 8
    terminal_when: "stock == 0")pb"));
  const std::vector<double> states = {-0.5, 1, 0.5, 2, 0.9, 3, 0.4, 0};
  const TrainedModel swept = Must(TrainModel(problem, WithSamples(1 << 19)));
  const TrainedModel on_lattice = Must(TrainModel(problem, {.tolerance = 2e-3}));
  EXPECT_THAT(swept.Values(states),
              testing::Pointwise(testing::DoubleNear(0.01), on_lattice.Values(states)));
}

TEST(BackwardSweepTest, AgreesWithTheLatticeOnAPutUnderStochasticVolatility) {
  const MarkovProblem problem = Must(MarkovFromText(R"pb(
    state { name: "x" next: "x + (0.05 - v / 2) * 0.1 + sqrt(v * 0.1) * z" min: 4.4 max: 4.8 }
    state {
      name: "v"
      next: "abs(v + 0.2 * (0.04 - v) + 0.3 * sqrt(v * 0.1) * shock)"
      min: 0.01
      max: 0.09
    }
    noise {
      name: "z"
      normal {}
    }
    noise {
      name: "w"
      normal {}
    }
    definitions { name: "shock" formula: "-0.7 * z + sqrt(0.51) * w" }
    definitions { name: "payoff" formula: "max(100 - exp(x), 0)" }
    actions { name: "hold" }
    actions { name: "exercise" stop_value: "payoff" }
    reward: "0"
    discount: 0.995
    horizon: 10
    terminal_value: "payoff")pb"));
  const std::vector<double> states = {4.55, 0.06, 4.605, 0.04, 4.7, 0.02};
  const std::vector<double> swept = Must(TrainModel(problem, WithSamples(1 << 19))).Values(states);
  const std::vector<double> on_lattice =
      Must(TrainModel(problem, {.tolerance = 0.02})).Values(states);
  EXPECT_THAT(swept, testing::Pointwise(testing::DoubleNear(0.0025 * on_lattice[1]), on_lattice));
}

TEST(BackwardSweepTest, RefusesOptionsThatItCannotHonour) {
  const Process::Shape shape = {.horizon = 5};
  const auto refused = [](const char* field) {
    return FailsWith(absl::StatusCode::kInvalidArgument, field);
  };
  EXPECT_THAT(PlanBackwardSweep(shape, {.step_size = PowerLaw{}}), refused("step_size"));
  EXPECT_THAT(PlanBackwardSweep(shape, {.bandwidth = PowerLaw{1, 0.2}}), refused("decay"));
  EXPECT_THAT(PlanBackwardSweep(shape, {.sampling = Sampling::kPaths}), refused("sampling"));
  EXPECT_THAT(PlanBackwardSweep({.level_count = 4000, .horizon = 4000}, {}), refused("horizon"));
}

TEST(BackwardSweepTest, KeepsItsFirstModelWhenTheTimeIsUp) {
  const KnownProblem known = KnownProblem::Named("put");
  SolverOptions options = kSweep;
  options.tolerance = 1e-12;
  const TrainingContext late = {[](const Progress&) { return Directive::kFinish; }};
  const TrainedModel trained = Must(TrainModel(known.problem, options, late));
  EXPECT_EQ(trained.summary.termination, Termination::kTimeLimit);
  EXPECT_LE(known.ErrorOf(trained), 3 * trained.summary.error_estimate);
}

}  // namespace
}  // namespace kerneltd
