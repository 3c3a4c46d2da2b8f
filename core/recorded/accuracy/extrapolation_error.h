#ifndef CORE_RECORDED_ACCURACY_EXTRAPOLATION_ERROR_H_
#define CORE_RECORDED_ACCURACY_EXTRAPOLATION_ERROR_H_

#include "absl/status/statusor.h"
#include "core/recorded/learners/record_learner.h"
#include "core/recorded/record.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// The error to expect because the policy of `fit` takes actions where the record has no rows of
// them.
//
// It follows the policy from recorded states, taking each step from a nearby row, and sums the
// discounted error to expect in a step at its distance from the action's rows. The rows show how
// fast that grows: a learner that holds steps level misses their slope, and one that
// `extrapolates` along straight lines misses their bend.
absl::StatusOr<double> ExtrapolationError(const Record& record, const RecordFit& fit,
                                          bool extrapolates, ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_RECORDED_ACCURACY_EXTRAPOLATION_ERROR_H_
