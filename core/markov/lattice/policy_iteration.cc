#include "core/markov/lattice/policy_iteration.h"

#include <algorithm>
#include <cmath>

#include "core/solvers/anderson.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// With curvature a poor policy's step can overshoot, so it is held to this share of the value.
constexpr double kLargestStep = 0.7;
// Steps that may pass with no progress, once a better policy is not the cause.
constexpr int kPatience = 10;
// Held steps show none, and a start that is out by many orders of magnitude takes many.
constexpr int kMostHeldSteps = 60;
// Where a step is much shorter than a cell, the chain diffuses far more than the cubic does, and
// Newton's steps shrink by less than this. They are then extrapolated.
constexpr double kSlowRate = 0.3;
constexpr size_t kExtrapolationDepth = 12;
// Where rewards grow, the furthest nodes may hold much of the value, so none counts for less
// than this along each axis.
constexpr double kLeastNearness = 0.02;
// Stands in for the steps of a process with no discount.
constexpr double kUsualLife = 1e5;

}  // namespace

absl::StatusOr<double> PolicyIteration::Run(bool curved, double precision,
                                            std::vector<double>& values) {
  const size_t count = values.size();
  const double life = std::min(1 / (1 - analysis.discount), kUsualLife);
  const std::vector<double>& nearness = weights.nearness();
  const double floor = std::pow(kLeastNearness, curved ? analysis.formulas.variable_count() : 1);
  policy.actions.resize(count, Choices::kNone);
  std::vector<double> residuals(count);
  std::vector<double> units(count);
  std::vector<double> steps(count);
  const auto largest = [&](const std::vector<double>& changes, double least_nearness) {
    double most = 0;
    for (size_t node = 0; node < count; ++node) {
      const double own =
          std::max(nearness[node], least_nearness) * std::abs(changes[node]) / units[node];
      most = std::isnan(own) ? kInfinity : std::max(most, own);
    }
    return most;
  };
  Anderson anderson(kExtrapolationDepth);
  bool extrapolating = false;
  double least = kInfinity;
  double last = kInfinity;
  for (int idle = 0, held = 0;;) {
    KTD_RETURN_IF_ERROR(expectation.Apply(values, curved, expansions[0].weights));
    KTD_RETURN_IF_ERROR(backup.Run(0, expansions, curved, residuals, &policy));
    KTD_RETURN_IF_ERROR(meter.Spend(15.0 * count));
    const double size = weights.SizeInBox(residuals) + 1e-100;
    for (size_t node = 0; node < count; ++node) {
      if (!extrapolating)
        units[node] = std::max(std::abs(residuals[node]), std::abs(values[node])) + size;
      residuals[node] -= values[node];
    }
    // No value is further out than this, whatever the best policy is.
    const double bound = life * largest(residuals, floor);
    if (bound == kInfinity || (bound < precision && !analysis.undiscounted())) return bound;

    const double wanted = std::min(0.5 / life, 0.01);
    KTD_ASSIGN_OR_RETURN(const double left,
                         evaluation.Solve(policy, residuals, units, wanted, steps));
    const double step = largest(steps, floor);
    // A step shows the error only if it was solved for, and if steps shrink.
    const double rate = std::min(step / last, 0.9);
    const double error = std::max(step / (1 - (last > 0 ? rate : 0)),
                                  left > wanted ? std::min(left, 1.0) * bound : 0);
    if (step == kInfinity) return kInfinity;

    // Far from the box a limiter may flip for ever, which is not the box's error.
    const double near_share = step > 0 ? largest(steps, 0) / step : 1;

    if (step > 2 * least) anderson.Restart();
    extrapolating |= curved && rate > kSlowRate && step < 0.1;
    if (extrapolating) {
      for (size_t node = 0; node < count; ++node) {
        values[node] /= units[node];
        steps[node] = std::clamp(steps[node] / units[node], -kLargestStep, kLargestStep);
      }
      anderson.Advance(values, steps);
      for (size_t node = 0; node < count; ++node) values[node] *= units[node];
    } else {
      for (size_t node = 0; node < count; ++node) {
        const double most = curved ? kLargestStep * units[node] : kInfinity;
        values[node] += std::clamp(steps[node], -most, most);
      }
    }

    const bool improving = policy.changed && !curved && bound > precision;
    if (error < precision && !improving) return error;
    idle = step < 0.9 * least || (improving && step > precision) ? 0 : idle + 1;
    if (curved && step > kLargestStep && ++held < kMostHeldSteps) idle = 0;
    if (meter.should_finish()) return std::max(error, bound);
    if (idle > kPatience) return curved ? near_share * error : error;
    least = std::min(least, step);
    last = step;
  }
}

}  // namespace kerneltd::lattice
