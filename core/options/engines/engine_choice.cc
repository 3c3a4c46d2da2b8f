#include "core/options/engines/engine_choice.h"

#include "core/options/engines/american/american_engine.h"
#include "core/options/engines/bermudan/bermudan_engine.h"

namespace kerneltd {

EngineKind ChooseEngine(const OptionProblem& problem, const SolverOptions& options) {
  if (problem.contract.american_from) return EngineKind::kAmerican;
  const bool is_expected_td =
      options.method ? options.method == Method::kExpectedTd : problem.market.assets.size() == 1;
  return is_expected_td ? EngineKind::kBermudan : EngineKind::kSampled;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveOneAsset(const OptionProblem& problem,
                                                                  const SolveGoal& goal) {
  return problem.contract.american_from ? SolveAmerican(problem, goal)
                                        : SolveBermudan(problem, goal);
}

double DefaultTolerance(const OptionProblem& problem) {
  return problem.contract.american_from ? kDefaultAmericanTolerance * problem.contract.strike
                                        : BermudanError(problem);
}

}  // namespace kerneltd
