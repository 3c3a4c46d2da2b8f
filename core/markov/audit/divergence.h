#ifndef CORE_MARKOV_AUDIT_DIVERGENCE_H_
#define CORE_MARKOV_AUDIT_DIVERGENCE_H_

#include "absl/status/status.h"
#include "core/markov/problem/markov_spec.h"
#include "core/solvers/training.h"

namespace kerneltd {

// FAILED_PRECONDITION for a problem whose values are infinite, with the likely cause.
absl::Status Diverged(const MarkovSpec& spec);

// FAILED_PRECONDITION if the error is over a tenth of the values, unless `asked` says how hard to
// try and so accepts what that reaches. The summary must have its value scale.
absl::Status CheckUseful(const SolverOptions& asked, const TrainingSummary& summary);

}  // namespace kerneltd

#endif  // CORE_MARKOV_AUDIT_DIVERGENCE_H_
