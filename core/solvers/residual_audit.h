#ifndef CORE_SOLVERS_RESIDUAL_AUDIT_H_
#define CORE_SOLVERS_RESIDUAL_AUDIT_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/pacer.h"
#include "core/solvers/process.h"
#include "core/solvers/step_evaluators.h"
#include "core/solvers/sweep_size.h"

namespace kerneltd {

struct Audit {
  // The error to expect in a value, at any step.
  double error = 0;
  // The root mean square of the values, at the step where it is largest.
  double value_size = 0;
};

// Measures the error of any solver's model of a process with a horizon, on fresh samples. The
// error of a value is the expected discounted sum of the Bellman residuals along the model's own
// policy, so this follows that policy from states spread over several steps. It takes about a
// third of the work of a sweep of `size`.
absl::StatusOr<Audit> AuditResiduals(const Process& process, const StepEvaluators& model,
                                     const SweepSize& size, const RandomStream& random,
                                     Pacer& pacer);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_RESIDUAL_AUDIT_H_
