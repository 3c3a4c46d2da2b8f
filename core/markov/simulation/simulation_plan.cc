#include "core/markov/simulation/simulation_plan.h"

#include <algorithm>
#include <cmath>

#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"

namespace kerneltd {
namespace {

// They give a standard error of 3% of the returns' deviation.
constexpr size_t kDefaultPaths = 1000;
// What comes later is worth a tenth of training's default tolerance.
constexpr double kNegligibleDiscount = 1e-5;
constexpr double kMostDiscountedSteps = 1e6;
// Where no constant discount says how long to look.
constexpr size_t kUndiscountedSteps = 10'000;
// No path ends under the long-run average, so every one of these is taken.
constexpr size_t kAveragedSteps = 1000;
// Of sorting, copying and summing; and of one normal draw.
constexpr double kPathNanoseconds = 20;
constexpr double kDrawNanoseconds = 6;

size_t DefaultSteps(const MarkovSpec& spec) {
  if (spec.average) return kAveragedSteps;
  if (spec.discount == 1) return kUndiscountedSteps;
  const double steps = std::ceil(std::log(kNegligibleDiscount) / std::log(spec.discount));
  return static_cast<size_t>(std::clamp(steps, 1.0, kMostDiscountedSteps));
}

}  // namespace

SimulationPlan WithDefaults(const MarkovProblem& problem, SimulationPlan plan) {
  const MarkovSpec& spec = problem.spec();
  if (plan.paths == 0)
    plan.paths = std::max(spec.noise.empty() ? 1 : kDefaultPaths, plan.kept_paths);
  if (spec.horizon > 0) {
    const size_t left = spec.horizon - std::min<size_t>(plan.first_step, spec.horizon);
    plan.steps = plan.steps == 0 ? left : std::min(plan.steps, left);
  } else if (plan.steps == 0) {
    plan.steps = DefaultSteps(spec);
    plan.least_discount = kNegligibleDiscount;
  }
  return plan;
}

double StepNanoseconds(const MarkovProblem& problem, const StateEvaluator& policy) {
  const MarkovPrograms& programs = problem.programs();
  return kPathNanoseconds + kDrawNanoseconds * static_cast<double>(programs.noise.size()) +
         static_cast<double>(policy.work_per_state() + programs.step.size());
}

}  // namespace kerneltd
