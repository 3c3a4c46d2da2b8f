#include "core/options/engines/engine_choice.h"

#include "core/options/engines/bermudan/bermudan_engine.h"

namespace kerneltd {

EngineKind ChooseEngine(const OptionProblem& problem, const SolverOptions& options) {
  const bool is_expected_td =
      options.method ? options.method == Method::kExpectedTd : problem.market.assets.size() == 1;
  return is_expected_td ? EngineKind::kBermudan : EngineKind::kSampled;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveOneAsset(const OptionProblem& problem,
                                                                  const SolveGoal& goal) {
  return SolveBermudan(problem, goal);
}

double DefaultTolerance(const OptionProblem& problem) { return BermudanError(problem); }

}  // namespace kerneltd
