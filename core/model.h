#ifndef CORE_MODEL_H_
#define CORE_MODEL_H_

#include <cstddef>
#include <memory>
#include <variant>

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/query/state_evaluator.h"
#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"
#include "core/recorded/recorded_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/solvers/training.h"

namespace kerneltd {

using Problem = std::variant<OptionProblem, MarkovProblem, RecordedProblem>;

// Does no training. INVALID_ARGUMENT, naming the field, if the method cannot solve this problem or
// honour one of the options.
absl::StatusOr<TrainingCost> PlanTraining(const Problem& problem, const SolverOptions& options);

// Requires options that PlanTraining accepts. A run that diverges is an error, never a model.
absl::StatusOr<Solution> Train(const Problem& problem, const SolverOptions& options,
                               const TrainingContext& context = {});

// A problem with what was learned about it. Immutable, and safe to share between threads.
class Model {
 public:
  // `kernels` may come from a file: INVALID_ARGUMENT if it is not a model of this problem.
  static absl::StatusOr<std::shared_ptr<const Model>> Create(Problem problem, KernelModel kernels);

  const Problem& problem() const { return problem_; }
  const KernelModel& kernels() const { return kernels_; }
  // Null unless the problem is an option.
  const OptionPricer* pricer() const { return pricer_.get(); }
  // Null if the problem is an option.
  const StateEvaluator* evaluator() const { return evaluator_.get(); }
  // The most memory that it may come to hold.
  size_t bytes() const;

 private:
  Model(Problem problem, KernelModel kernels);

  Problem problem_;
  KernelModel kernels_;
  std::unique_ptr<const OptionPricer> pricer_;
  std::unique_ptr<const StateEvaluator> evaluator_;
};

}  // namespace kerneltd

#endif  // CORE_MODEL_H_
