#ifndef CORE_SOLVERS_DUALITY_STEP_EVALUATORS_H_
#define CORE_SOLVERS_DUALITY_STEP_EVALUATORS_H_

#include <cstddef>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/kernel_expansion.h"

namespace kerneltd {

// An evaluator for the continuation values of each step before the horizon. Immutable.
class StepEvaluators {
 public:
  // `continuation` must not move or change while this is in use.
  StepEvaluators(const std::vector<KernelExpansion>& continuation, Precision precision) {
    evaluators_.reserve(continuation.size());
    for (const KernelExpansion& expansion : continuation) {
      evaluators_.emplace_back(expansion, precision);
    }
  }

  // Null at the horizon.
  const ExpansionEvaluator* at(int step) const {
    return static_cast<size_t>(step) < evaluators_.size() ? &evaluators_[step] : nullptr;
  }

 private:
  std::vector<ExpansionEvaluator> evaluators_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_DUALITY_STEP_EVALUATORS_H_
