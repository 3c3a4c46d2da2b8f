#ifndef CORE_MARKOV_AUDIT_VALUE_AUDIT_H_
#define CORE_MARKOV_AUDIT_VALUE_AUDIT_H_

#include "absl/status/statusor.h"
#include "core/markov/regression/formula_process.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Gives the root mean square of a sampling solver's values in the box. FAILED_PRECONDITION if they
// are not finite, are smaller than an error that was not asked for, or are those of an undiscounted
// process that never ends. The model must have its regions.
absl::StatusOr<double> AuditValues(const FormulaProcess& process, const Solution& solution);

}  // namespace kerneltd

#endif  // CORE_MARKOV_AUDIT_VALUE_AUDIT_H_
