#include "core/options/engines/engine_choice.h"

#include "core/options/engines/american/american_engine.h"
#include "core/options/engines/bermudan/bermudan_engine.h"
#include "core/options/engines/expected_td_options.h"
#include "core/options/engines/small_basket/small_basket_engine.h"
#include "core/options/engines/smile/smile_engine.h"

namespace kerneltd {

EngineKind ChooseEngine(const OptionProblem& problem, const SolverOptions& options) {
  if (problem.market.assets[0].has_smile()) return EngineKind::kSmile;
  if (problem.contract.american_from) return EngineKind::kAmerican;
  if (problem.market.assets.size() > 1) {
    const bool is_on_lattice = options.method ? options.method == Method::kExpectedTd
                                              : !NeedsSampling(options) && FitsLattice(problem);
    return is_on_lattice ? EngineKind::kSmallBasket : EngineKind::kSampled;
  }
  const bool is_expected_td = options.method.value_or(Method::kExpectedTd) == Method::kExpectedTd;
  return is_expected_td ? EngineKind::kBermudan : EngineKind::kSampled;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveOneAsset(const OptionProblem& problem,
                                                                  const SolveGoal& goal) {
  if (problem.market.assets[0].has_smile()) return SolveSmile(problem, goal);
  return problem.contract.american_from ? SolveAmerican(problem, goal)
                                        : SolveBermudan(problem, goal);
}

double DefaultTolerance(const OptionProblem& problem) {
  if (problem.market.assets[0].has_smile()) return kDefaultSmileTolerance * problem.contract.strike;
  return problem.contract.american_from ? kDefaultAmericanTolerance * problem.contract.strike
                                        : BermudanError(problem);
}

}  // namespace kerneltd
