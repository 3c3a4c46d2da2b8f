#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>

#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

struct Case {
  const char* name;
  // As a share of the values' size. Absent for the default, 1e-4; the others are the problems that
  // would take seconds to get there.
  std::optional<double> tolerance;
};

void PrintTo(const Case& test, std::ostream* stream) { *stream << test.name; }

const Case kCases[] = {
    {"abandonment"},
    {"ageing_machine"},
    {"ar1"},
    {"ar1_slow"},
    {"bandit"},
    {"breakdown"},
    {"cake"},
    {"car_rental", 2e-3},
    {"cosine_4", 5e-3},
    {"cosine_4_horizon", 2e-2},
    {"cosine_8", 1e-2},
    {"far_from_zero"},
    {"first_passage"},
    {"gamblers_ruin"},
    {"growing_firm"},
    {"growth"},
    {"harvest"},
    {"house_sale"},
    {"insurer_ruin"},
    {"inventory"},
    {"job_search"},
    {"newsvendor"},
    {"perpetual_put"},
    {"put"},
    {"quadratic_16", 3e-3},
    {"queue"},
    {"replacement"},
    {"seat_sales"},
    {"sequential_test"},
    {"stochastic_growth", 1e-3},
    {"swing"},
    {"threshold_reward"},
    {"timing_2", 2e-3},
    {"timing_3", 2e-3},
    {"two_queues"},
    {"waiting_time", 1e-3},
};

// The answers' own error, as a share of their size.
constexpr double kAnswerError = 1e-6;

void ExpectHonest(const KnownProblem& known, const TrainedModel& trained) {
  EXPECT_LE(known.ErrorOf(trained),
            3 * trained.summary.error_estimate + kAnswerError * known.ValueSize());
}

class KnownAnswers : public testing::TestWithParam<Case> {
 protected:
  const KnownProblem known_ = KnownProblem::Named(GetParam().name);
};

TEST_P(KnownAnswers, AreMetWithinTheTolerance) {
  SolverOptions options;
  if (GetParam().tolerance) options.tolerance = *GetParam().tolerance * known_.ValueSize();
  const TrainedModel trained = Must(TrainModel(known_.problem, options));
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_LE(trained.summary.error_estimate, trained.summary.options.tolerance);
  EXPECT_LE(known_.ErrorOf(trained), GetParam().tolerance.value_or(1e-4) * known_.ValueSize());
  ExpectHonest(known_, trained);
}

TEST_P(KnownAnswers, BoundTheErrorOfARoughModel) {
  for (uint64_t seed : {1, 2}) {
    SCOPED_TRACE(seed);
    const SolverOptions options{.seed = seed, .tolerance = 0.2 * known_.ValueSize()};
    ExpectHonest(known_, Must(TrainModel(known_.problem, options)));
  }
}

INSTANTIATE_TEST_SUITE_P(Markov, KnownAnswers, testing::ValuesIn(kCases),
                         testing::PrintToStringParamName());

TEST(Kernels, EachSolvesAChainAStoppingAndAControlProblem) {
  for (const char* name : {"ar1", "perpetual_put", "inventory", "put"}) {
    const KnownProblem known = KnownProblem::Named(name);
    for (KernelShape kernel : {KernelShape::kLaplace, KernelShape::kMultiquadric}) {
      SCOPED_TRACE(testing::Message() << name << " " << static_cast<int>(kernel));
      const SolverOptions options{.tolerance = 3e-3 * known.ValueSize(), .kernel = kernel};
      const TrainedModel trained = Must(TrainModel(known.problem, options));
      EXPECT_EQ(trained.model->kernels().continuation.front().shape, kernel);
      EXPECT_LE(known.ErrorOf(trained), options.tolerance);
      ExpectHonest(known, trained);
    }
  }
}

TEST(Kernels, KeepABandwidthThatIsGiven) {
  const KnownProblem known = KnownProblem::Named("inventory");
  const TrainedModel trained = Must(TrainModel(
      known.problem,
      {.samples = 100'000, .kernel = KernelShape::kGaussian, .bandwidth = PowerLaw{1.5, 0}}));
  const KernelExpansion& expansion = trained.model->kernels().continuation.front();
  EXPECT_THAT(std::get<ScatteredCentres>(expansion.centres).bandwidths, testing::Each(1.5));
  EXPECT_THAT(expansion.metric.matrix, testing::IsEmpty());
  EXPECT_LE(known.ErrorOf(trained), 1e-3 * known.ValueSize());
  ExpectHonest(known, trained);
}

}  // namespace
}  // namespace kerneltd
