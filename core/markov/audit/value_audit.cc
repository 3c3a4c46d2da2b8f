#include "core/markov/audit/value_audit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/kernels/expansion_check.h"
#include "core/markov/audit/divergence.h"
#include "core/markov/regression/reward_scale.h"
#include "core/mdp/lifetime.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/accuracy/accuracy.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kStates = 256;

absl::StatusOr<std::vector<double>> ValuesIn(const FormulaProcess& process,
                                             const KernelModel& model, int step, const Box& box) {
  const ExpansionEvaluator evaluator(model.continuation[step]);
  GreedyValues greedy;
  KTD_RETURN_IF_ERROR(Lookahead(process).EvaluateGreedily(step, process.StatesIn(box, kStates),
                                                          &evaluator, greedy));
  return greedy.values;
}

bool OutlastsAnyLife(const FormulaProcess& process, double value) {
  const double reward =
      std::max(LargestReward(process, BoxStates(process)),
               LargestReward(process, process.StatesIn(process.reachable().reach.back(), kStates)));
  return reward > 0 && value > kLongestLife * reward;
}

}  // namespace

absl::StatusOr<double> AuditValues(const FormulaProcess& process, const Solution& solution) {
  const MarkovSpec& spec = process.problem().spec();
  const KernelModel& model = solution.model;
  const double error = solution.summary.error_estimate;
  const auto sound = [](const KernelExpansion& expansion) {
    return CheckExpansion(expansion).ok();
  };
  double scale = 0;
  double largest = 0;
  if (std::isfinite(error) && std::ranges::all_of(model.continuation, sound)) {
    for (int step : StepsToMeasure(process.shape())) {
      KTD_ASSIGN_OR_RETURN(const auto inside, ValuesIn(process, model, step, spec.box()));
      scale = std::max(scale, PowerMean(inside, 2));
      KTD_ASSIGN_OR_RETURN(const auto around,
                           ValuesIn(process, model, step, BoxAt(model.regions, step)));
      for (double value : around) largest = std::max(largest, std::abs(value));
    }
    if (spec.discount == 1 && spec.horizon == 0 && OutlastsAnyLife(process, largest))
      return Diverged(spec);
    if (error <= std::max(largest, solution.summary.options.tolerance.value_or(0))) return scale;
  }
  // These solvers cannot tell infinite values from ones that they have failed to fit.
  return absl::FailedPreconditionError(absl::StrFormat(
      "training found no values: the error of about %.2g exceeds them. The solver may need more "
      "samples or time; or the values may be infinite, because %s",
      error,
      spec.discount == 1 && spec.horizon == 0
          ? "with a discount of 1 the process must be able to end"
          : "the rewards grow faster than the discount shrinks them"));
}

}  // namespace kerneltd
