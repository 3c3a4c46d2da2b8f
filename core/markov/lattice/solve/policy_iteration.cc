#include "core/markov/lattice/solve/policy_iteration.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/linalg/anderson.h"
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
// A policy that is still changing is evaluated only until this share of its residuals is left.
constexpr double kRoughShare = 0.1;
// Stands in for the steps of a process with no discount.
constexpr double kMostCountedSteps = 1e5;

// Measures and takes steps, each node's in a unit of its own: about its value.
class Stepper {
 public:
  Stepper(const std::vector<double>& nearness, bool curved, std::vector<double>& values)
      : nearness_(nearness), curved_(curved), values_(values), units_(values.size()) {}

  const std::vector<double>& units() const { return units_; }

  // Extrapolation needs units that stay as they are.
  void SetUnits(const std::vector<double>& backups, double least) {
    if (extrapolating_) return;
    for (size_t node = 0; node < units_.size(); ++node)
      units_[node] = std::max(std::abs(backups[node]), std::abs(values_[node])) + least;
  }

  double Largest(const std::vector<double>& changes, double least_nearness) const {
    double most = 0;
    for (size_t node = 0; node < units_.size(); ++node) {
      const double own =
          std::max(nearness_[node], least_nearness) * std::abs(changes[node]) / units_[node];
      most = std::isnan(own) ? kInfinity : std::max(most, own);
    }
    return most;
  }

  void ForgetPastSteps() { anderson_.Restart(); }

  // Steps are extrapolated from the first that is `slow`.
  void Take(std::vector<double>& steps, bool slow) {
    extrapolating_ |= curved_ && slow;
    if (!extrapolating_) {
      for (size_t node = 0; node < units_.size(); ++node) {
        const double most = curved_ ? kLargestStep * units_[node] : kInfinity;
        values_[node] += std::clamp(steps[node], -most, most);
      }
      return;
    }
    for (size_t node = 0; node < units_.size(); ++node) {
      values_[node] /= units_[node];
      steps[node] = std::clamp(steps[node] / units_[node], -kLargestStep, kLargestStep);
    }
    anderson_.Advance(values_, steps);
    for (size_t node = 0; node < units_.size(); ++node) values_[node] *= units_[node];
  }

 private:
  const std::vector<double>& nearness_;
  const bool curved_;
  std::vector<double>& values_;
  std::vector<double> units_;
  Anderson anderson_{kExtrapolationDepth};
  bool extrapolating_ = false;
};

// The sizes of the steps so far.
struct StepHistory {
  double Rate(double step) const { return std::min(step / last, 0.9); }

  // The sum of `step` and those to come, if they shrink as it did.
  double SumFrom(double step) const { return step / (1 - (last > 0 ? Rate(step) : 0)); }

  void Note(double step, bool better_policy, bool curved) {
    idle = step < 0.9 * least || better_policy ? 0 : idle + 1;
    if (curved && step > kLargestStep && ++held < kMostHeldSteps) idle = 0;
    least = std::min(least, step);
    last = step;
  }

  double least = kInfinity;
  double last = kInfinity;
  int idle = 0;
  int held = 0;
};

}  // namespace

absl::StatusOr<double> PolicyIteration::Run(bool curved, double precision,
                                            std::vector<double>& values) {
  const size_t count = values.size();
  const double life = std::min(1 / (1 - analysis.discount), kMostCountedSteps);
  const double floor = std::pow(kLeastNearness, curved ? analysis.formulas.variable_count() : 1);
  policy.actions.resize(count, Choices::kNone);
  // Waiting is worth a node's own value, so it would win wherever that is a little too high, and
  // give a policy that never ends.
  if (analysis.undiscounted()) policy.bars = values;
  std::vector<double> residuals(count);
  std::vector<double> steps(count);
  Stepper stepper(weights.nearness(), curved, values);
  StepHistory history;
  while (true) {
    KTD_RETURN_IF_ERROR(expectation.Apply(values, curved, expansions[0].weights));
    KTD_RETURN_IF_ERROR(backup.Run(0, expansions, curved, residuals, &policy));
    KTD_RETURN_IF_ERROR(meter.Spend(15.0 * count));
    evaluation.SubtractGain(values, residuals);
    stepper.SetUnits(residuals, weights.SizeInBox(residuals) + 1e-100);
    std::ranges::transform(residuals, values, residuals.begin(), std::minus());
    // No value is further out than this, whatever the best policy is.
    const double bound = life * stepper.Largest(residuals, floor);
    if (bound == kInfinity || (bound < precision && !analysis.undiscounted())) return bound;

    const double wanted = std::min(0.5 / life, 0.01);
    // With no discount, a rough step may lead to a policy that never ends. With controls, another
    // backup costs more than the rest of a step.
    const bool rough =
        policy.changed && !analysis.undiscounted() && !analysis.spec().average && !analysis.search;
    KTD_ASSIGN_OR_RETURN(const double left, evaluation.Solve(policy, residuals, stepper.units(),
                                                             rough ? kRoughShare : wanted, steps));
    const double step = stepper.Largest(steps, floor);
    if (step == kInfinity) return kInfinity;
    // A step shows the error only if it was solved for, and if steps shrink.
    const double error =
        std::max(history.SumFrom(step), left > wanted ? std::min(left, 1.0) * bound : 0);
    // Far from the box a limiter may flip for ever, which is not the box's error.
    const double near_share = curved && step > 0 ? stepper.Largest(steps, 0) / step : 1;

    if (step > 2 * history.least) stepper.ForgetPastSteps();
    stepper.Take(steps, history.Rate(step) > kSlowRate && step < 0.1);

    const bool improving = policy.changed && !curved && bound > precision;
    if (error < precision && !improving) return error;
    history.Note(step, improving && step > precision, curved);
    if (meter.should_finish()) return std::max(error, bound);
    if (history.idle > kPatience) return near_share * error;
  }
}

}  // namespace kerneltd::lattice
