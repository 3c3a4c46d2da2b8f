#ifndef CORE_RECORDED_EXTRAPOLATION_ERROR_H_
#define CORE_RECORDED_EXTRAPOLATION_ERROR_H_

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/recorded/record.h"
#include "core/solvers/pacer.h"

namespace kerneltd {

// The error to expect because a model's policy leads where the record has no rows.
//
// It follows the policy from recorded states, taking each step from a nearby row. At a distance of
// one unit from the rows, a step's reward is taken to be unknown over the rewards' whole range.
// Nearer, the doubt falls with the distance. Beyond the record's ends it falls with its square, if
// the model `extrapolates` along straight lines.
absl::StatusOr<double> UncoveredError(const Record& record, const KernelExpansion& expansion,
                                      bool extrapolates, Pacer& pacer);

}  // namespace kerneltd

#endif  // CORE_RECORDED_EXTRAPOLATION_ERROR_H_
