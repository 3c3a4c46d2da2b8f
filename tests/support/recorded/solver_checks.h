#ifndef TESTS_SUPPORT_RECORDED_SOLVER_CHECKS_H_
#define TESTS_SUPPORT_RECORDED_SOLVER_CHECKS_H_

#include <cmath>
#include <string>
#include <vector>

#include "core/model.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/recorded/mountain_car.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

// Expects an error within this share of the values, and within three times its estimate.
inline void ExpectAccurateAndHonest(const std::string& name, const SolverOptions& options,
                                    double relative_error) {
  const KnownProblem known = KnownProblem::Named(name);
  const TrainedModel trained = Must(TrainModel(known.problem, options));
  const double error = known.ErrorOf(trained);
  EXPECT_LT(error, relative_error * known.ValueSize()) << name;
  // The answers are themselves rounded.
  EXPECT_LT(error, 3 * trained.summary.error_estimate + 1e-8 * known.ValueSize()) << name;
}

// Expects a mountain car model to drive well, and its values to be the steps that it then takes.
inline void ExpectGoodDriver(const TrainedModel& trained, double most_steps, double value_error) {
  EXPECT_LT(MeanStepsFromValley(PolicyOf(*trained.model)), most_steps);
  std::vector<Car> cars;
  std::vector<double> states;
  for (double position = -1.1; position < 0.45; position += 0.1) {
    for (double velocity = -0.06; velocity < 0.065; velocity += 0.02) {
      cars.push_back({position, velocity});
      states.insert(states.end(), {position, velocity});
    }
  }
  const std::vector<double> steps = StepsToGoal(PolicyOf(*trained.model), cars);
  const std::vector<double> values = trained.Values(states);
  double sum = 0;
  for (size_t i = 0; i < cars.size(); ++i) sum += std::abs(values[i] - steps[i]);
  const double error = sum / static_cast<double>(cars.size());
  EXPECT_LT(error, value_error);
  EXPECT_LT(error, 3 * trained.summary.error_estimate);
}

// A context that gives `directive` from the first report that has an error estimate.
inline TrainingContext AfterFirstModel(Directive directive) {
  return {[directive](const Progress& progress) {
    return progress.error_estimate ? directive : Directive::kContinue;
  }};
}

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_RECORDED_SOLVER_CHECKS_H_
