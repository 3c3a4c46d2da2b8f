#include "core/markov/growing_rewards.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/markov_spec.h"
#include "core/markov/reward_scale.h"
#include "core/solvers/lookahead.h"
#include "core/support/distance.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Rewards at the end must be this many times those in the box, and those halfway there. A quadratic
// is only four times its value halfway.
constexpr double kGrowthFromBox = 20;
constexpr double kGrowthFromHalfway = 4.5;
// Each doubles the distance from the box, which about squares the share of the value left out.
constexpr int kMaxWidenings = 4;
// Leaving out less than the square of this does not matter.
constexpr double kNegligibleChange = 5e-3;
// Nor does this much, if there is no going further.
constexpr double kTolerableChange = 0.02;

// Of the default samples, for each rough solution.
constexpr double kSketchShare = 0.08;

// The point `times` as far from the box as the end of the reach, by ratio on a logarithmic axis.
double Beyond(const FormulaProcess& process, Side side, double times) {
  const StateAxis& axis = process.axes()[side.variable];
  const StateVariable& variable = process.problem().spec().state[side.variable];
  const double own = variable.box.*side.end;
  const double reach = axis.range.*side.end;
  const bool logarithmic =
      axis.scale > 0 && axis.centre == 0 && axis.range.low >= 0 && own > 0 && reach > 0;
  const double point =
      logarithmic ? own * std::pow(reach / own, times) : std::lerp(own, reach, times);
  const double limited =
      std::clamp(point, logarithmic ? 1 / kMaxStateSize : -kMaxStateSize, kMaxStateSize);
  return variable.integer ? std::round(limited) : limited;
}

FormulaProcess Widened(const FormulaProcess& process, std::span<const Side> sides) {
  Survey survey = process.survey();
  for (const Side& side : sides) {
    survey.reach.back()[side.variable].*side.end = Beyond(process, side, 2);
  }
  return {process.problem(), survey, SolverOptions()};
}

// A rough solution, at some states of the box.
struct Sketch {
  std::unique_ptr<Refinement> refinement;
  std::vector<double> values;
  double error = 0;
};

absl::Status SolveRoughly(const Columns& states, Pacer& pacer, Sketch& sketch) {
  Refinement& refinement = *sketch.refinement;
  // The error estimate would hold what is left out beyond the reach, which is the change to be
  // measured. So the error is taken as the difference between two rounds.
  const auto enough = [&]() -> absl::StatusOr<bool> {
    const double estimate = refinement.accuracy().box.error;
    if (estimate == kInfinity) return absl::InvalidArgumentError("the values are not finite");
    const ExpansionEvaluator evaluator(refinement.latest().front());
    Appraisal appraisal;
    KTD_RETURN_IF_ERROR(Lookahead(refinement.process()).Appraise(0, states, &evaluator, appraisal));
    const bool first = sketch.values.empty();
    sketch.error = first ? estimate : Distance(sketch.values, appraisal.values);
    sketch.values = std::move(appraisal.values);
    return !first && sketch.error <= kNegligibleChange / 4 * PowerMean(sketch.values, 2);
  };
  return refinement.Run(kSketchShare, pacer, enough);
}

}  // namespace

std::vector<Side> GrowingSides(const FormulaProcess& process) {
  const Columns in_box = BoxStates(process);
  const double usual = LargestReward(process, in_box);
  std::vector<Side> sides;
  for (const Side& side : AllSides(in_box.count())) {
    const auto reward_at = [&](double times) {
      Columns states = in_box;
      std::ranges::fill(states[side.variable], Beyond(process, side, times));
      return LargestReward(process, states);
    };
    const double at_end = reward_at(1);
    if (at_end > kGrowthFromBox * usual && at_end > kGrowthFromHalfway * reward_at(0.5)) {
      sides.push_back(side);
    }
  }
  return sides;
}

absl::StatusOr<std::unique_ptr<Refinement>> WidenForGrowth(FormulaProcess process,
                                                           const SolverOptions& options,
                                                           double& spent,
                                                           const TrainingContext& context) {
  const auto start = [&](FormulaProcess from) {
    return Sketch{
        std::make_unique<Refinement>(std::move(from), DictionaryKind::kLattice, options, spent)};
  };
  const std::vector<Side> sides = GrowingSides(process);
  Sketch narrow = start(process);
  if (sides.empty()) return std::move(narrow.refinement);
  const TrainingContext quiet = WithoutProgress(context);
  Pacer pacer(quiet, 0);
  const Columns states = BoxStates(process);
  // Any failure but a cancellation either comes again in training, or is at a place that the
  // process may never reach.
  absl::Status status = SolveRoughly(states, pacer, narrow);
  double last_change = 0;
  for (int widenings = 0; status.ok() && widenings < kMaxWidenings; ++widenings) {
    const FormulaProcess wider = Widened(narrow.refinement->process(), sides);
    if (UsualKind(wider, {}) != DictionaryKind::kLattice) return std::move(narrow.refinement);
    Sketch wide = start(wider);
    status = SolveRoughly(states, pacer, wide);
    if (!status.ok()) break;
    const double change = Distance(narrow.values, wide.values);
    const double size = PowerMean(wide.values, 2);
    // A wider model that is too rough to show the change would be no better.
    if (change <= 2 * wide.error &&
        wide.error > std::max(4 * narrow.error, kNegligibleChange * size)) {
      break;
    }
    if (change <= std::max(2 * (narrow.error + wide.error), kNegligibleChange * size)) {
      return std::move(wide.refinement);
    }
    const double earlier_change = std::exchange(last_change, change / size);
    // Each widening adds a smaller share of a finite value than the one before.
    if (widenings > 0 && last_change > earlier_change) break;
    narrow = std::move(wide);
  }
  if (absl::IsCancelled(status)) return status;
  if (absl::IsAborted(status) || last_change <= kTolerableChange)
    return std::move(narrow.refinement);
  return absl::FailedPreconditionError(
      absl::StrCat("training diverged: the values keep changing as ",
                   process.problem().spec().state[sides[0].variable].name,
                   " is followed further out, so the rewards grow about as fast as the discount "
                   "shrinks them, or faster"));
}

}  // namespace kerneltd
