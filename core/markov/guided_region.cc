#include "core/markov/guided_region.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/markov/growing_rewards.h"
#include "core/markov/markov_spec.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A reach this many times as wide as the box is worth narrowing.
constexpr double kStrayingRatio = 5;

}  // namespace

bool Strays(const FormulaProcess& process) {
  if (process.shape().action_count == 1 || !process.survey().escapes.empty()) return false;
  const Box box = process.problem().spec().box();
  return !std::ranges::equal(box, process.survey().reach.back(), [](Interval own, Interval reach) {
    return own.width() == 0 || reach.width() <= kStrayingRatio * own.width();
  });
}

Survey Confined(const FormulaProcess& process) {
  const Box box = process.problem().spec().box();
  Survey survey = process.survey();
  for (std::vector<Box>* boxes : {&survey.usual, &survey.reach}) {
    for (Box& cut : *boxes) {
      for (size_t i = 0; i < box.size(); ++i) {
        if (box[i].width() == 0) continue;
        // A whole number where the ends are.
        const double margin = box[i].width() > 2 ? std::ceil(box[i].width() / 2) : box[i].width();
        cut[i] = {std::max(cut[i].low, box[i].low - margin),
                  std::min(cut[i].high, box[i].high + margin)};
      }
    }
  }
  return survey;
}

absl::StatusOr<Survey> SurveyUnder(const Refinement& guide, const FormulaProcess& wide,
                                   Pacer& pacer) {
  const std::vector<ExpansionEvaluator> evaluators(guide.continuation().begin(),
                                                   guide.continuation().end());
  Appraisal appraisal;
  const auto policy = [&](int step, const Columns& states, std::vector<int>& choices) {
    const ExpansionEvaluator& evaluator = evaluators[wide.shape().horizon ? step : 0];
    KTD_RETURN_IF_ERROR(Lookahead(guide.process()).Appraise(step, states, &evaluator, appraisal));
    choices = appraisal.choices;
    return absl::OkStatus();
  };
  KTD_ASSIGN_OR_RETURN(Survey survey, SurveyProcess(wide.problem(), pacer, policy));
  for (const auto& [variable, end] : GrowingSides(wide)) {
    Interval& reach = survey.reach.back()[variable];
    const double wide_end = wide.axes()[variable].range.*end;
    reach = Hull(reach, {wide_end, wide_end});
  }
  return survey;
}

absl::StatusOr<FormulaProcess> NarrowToGoodPolicy(FormulaProcess process,
                                                  const SolverOptions& options,
                                                  const TrainingContext& context) {
  if (!Strays(process) || UsualKind(process, {}) != DictionaryKind::kLattice) return process;
  const TrainingContext quiet = WithoutProgress(context);
  Pacer pacer(quiet, 0);
  double spent = 0;
  Refinement guide(process, DictionaryKind::kLattice, {}, spent);
  const auto guides = [&] { return guide.RelativeError() <= kPoorError; };
  const absl::Status status = guide.Run(kPilotShare, pacer, guides);
  if (absl::IsCancelled(status)) return status;
  // Any other failure is the solver's to meet.
  if (!status.ok() || !guides()) return process;
  pacer.set_optional(false);
  KTD_ASSIGN_OR_RETURN(const Survey survey, SurveyUnder(guide, process, pacer));
  return FormulaProcess(process.problem(), survey, options);
}

}  // namespace kerneltd
