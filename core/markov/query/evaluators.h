#ifndef CORE_MARKOV_QUERY_EVALUATORS_H_
#define CORE_MARKOV_QUERY_EVALUATORS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/query/state_evaluator.h"
#include "core/recorded/recorded_problem.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd {

// Both arguments must outlive the evaluator. `model` may come from a file: INVALID_ARGUMENT if it
// is not a model of this problem.
absl::StatusOr<std::unique_ptr<const StateEvaluator>> MakeEvaluator(const MarkovProblem& problem,
                                                                    const KernelModel& model);
absl::StatusOr<std::unique_ptr<const StateEvaluator>> MakeEvaluator(const RecordedProblem& problem,
                                                                    const KernelModel& model);

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_EVALUATORS_H_
