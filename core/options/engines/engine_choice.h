#ifndef CORE_OPTIONS_ENGINES_ENGINE_CHOICE_H_
#define CORE_OPTIONS_ENGINES_ENGINE_CHOICE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/engines/solved_option.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The rule of the table in docs/options.md. The engine itself refuses what it cannot do.
EngineKind ChooseEngine(const OptionProblem& problem, const SolverOptions& options);

// Solves an option on one asset by its default engine. INVALID_ARGUMENT if that cannot promise the
// tolerance, and CANCELLED if it is Interrupted.
absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveOneAsset(const OptionProblem& problem,
                                                                  const SolveGoal& goal);

// The error, in money, that SolveOneAsset aims for by default.
double DefaultTolerance(const OptionProblem& problem);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_ENGINE_CHOICE_H_
