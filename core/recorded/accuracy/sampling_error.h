#ifndef CORE_RECORDED_ACCURACY_SAMPLING_ERROR_H_
#define CORE_RECORDED_ACCURACY_SAMPLING_ERROR_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/recorded/learners/record_learner.h"
#include "core/recorded/record.h"

namespace kerneltd {

// Learns from other rows in just the way that gave a fit. Absent if the values do not settle.
using Refit = absl::FunctionRef<absl::StatusOr<std::optional<RecordFit>>(const RecordedRows&)>;

// The error to expect in `fit` because other `rows` might have been recorded, whatever the learner.
//
// It learns again from random parts of the observations. A share p of them gives values that differ
// from the whole's by sqrt((1 - p) / p) times the whole's own error. The best of several noisy
// values is also too high, and the part's bias is 1 / sqrt(p) times the whole's. The result is the
// larger of the two, or the values' own size if no part settles.
absl::StatusOr<double> SamplingError(const Record& record, const RecordedRows& rows,
                                     const RecordFit& fit, Refit refit);

}  // namespace kerneltd

#endif  // CORE_RECORDED_ACCURACY_SAMPLING_ERROR_H_
