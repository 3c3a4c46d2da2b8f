#include "core/markov/divergence.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_check.h"
#include "core/markov/dynamics.h"
#include "core/markov/landmarks.h"
#include "core/markov/markov_spec.h"
#include "core/markov/reward_scale.h"
#include "core/solvers/accuracy.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kStates = 256;

// The largest value, in size.
absl::StatusOr<double> LargestAt(const FormulaProcess& process, const KernelModel& model, int step,
                                 const Columns& states) {
  const ExpansionEvaluator evaluator(model.continuation[step]);
  Appraisal appraisal;
  KTD_RETURN_IF_ERROR(Lookahead(process).Appraise(step, states, &evaluator, appraisal));
  double largest = 0;
  for (double value : appraisal.values) largest = std::max(largest, std::abs(value));
  return largest;
}

// The same over a sample of the trained region.
absl::StatusOr<double> LargestValue(const FormulaProcess& process, const KernelModel& model) {
  double largest = 0;
  for (int step : StepsToMeasure(process.shape())) {
    const Columns states = process.StatesIn(BoxAt(model.regions, step), kStates);
    KTD_ASSIGN_OR_RETURN(const double here, LargestAt(process, model, step, states));
    largest = std::max(largest, here);
  }
  return largest;
}

// The same at the landmarks, since all that a problem pays may lie in one narrow band.
double LargestAtLandmarks(const FormulaProcess& process, const KernelModel& model) {
  const TrainingContext context;
  Pacer pacer(context, 0);
  absl::StatusOr<Columns> states = Landmarks(process, 0, model.regions.front(), pacer);
  if (!states.ok()) return 0;
  SetSides(process.problem(), 0, *states);
  // A formula need have no value at such a point.
  return LargestAt(process, model, 0, *states).value_or(0);
}

// Solvers value a process that never ends as one that is merely very long.
constexpr double kLongestLife = 1e8;

bool OutlastsAnyLife(const FormulaProcess& process, double value) {
  const double reward =
      std::max(LargestReward(process, BoxStates(process)),
               LargestReward(process, process.StatesIn(process.survey().reach.back(), kStates)));
  return reward > 0 && value > kLongestLife * reward;
}

}  // namespace

absl::Status Diverged(const MarkovSpec& spec) {
  return absl::FailedPreconditionError(absl::StrCat(
      "training diverged: the values have no finite limit. ",
      spec.discount == 1 && spec.horizon == 0
          ? "With a discount of 1, the process must be able to end from every state, and must gain "
            "nothing by going on for ever"
          : "The rewards grow faster than the discount shrinks them"));
}

absl::Status CheckNotDiverged(const FormulaProcess& process, const Solution& solution) {
  const double error = solution.summary.error_estimate;
  const bool undiscounted = process.Discount(0) == 1 && !process.shape().horizon;
  std::string symptom = "the values are not finite";
  const auto sound = [](const KernelExpansion& expansion) {
    return CheckExpansion(expansion).ok();
  };
  if (std::isfinite(error) && std::ranges::all_of(solution.model.continuation, sound)) {
    KTD_ASSIGN_OR_RETURN(const double largest, LargestValue(process, solution.model));
    if (undiscounted && OutlastsAnyLife(process, largest)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "training diverged: the values reach ", largest, ", which is more than ", kLongestLife,
          " steps could give. With a discount of 1, the process must be able to end from every "
          "state"));
    }
    if (error <= std::max(largest, solution.summary.options.tolerance.value_or(0)) ||
        error <= LargestAtLandmarks(process, solution.model)) {
      return absl::OkStatus();
    }
    symptom =
        absl::StrCat("the error of about ", error, " exceeds the values, which reach ", largest);
  }

  return absl::FailedPreconditionError(absl::StrCat(
      "training diverged: ", symptom, ". ",
      undiscounted ? "With a discount of 1, the process must be able to end from every state, and "
                     "must gain nothing by going on for ever"
                   : "The rewards may grow faster than the discount shrinks them",
      "; or the solver may need more samples or time"));
}

}  // namespace kerneltd
