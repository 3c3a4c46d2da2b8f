#ifndef CORE_RECORDED_PERIOD_CHECK_H_
#define CORE_RECORDED_PERIOD_CHECK_H_

#include "absl/status/status.h"
#include "core/recorded/recorded_problem.h"

namespace kerneltd {

// INVALID_ARGUMENT if the rows, before they are wrapped, show that states a whole number of periods
// apart are not one state.
absl::Status CheckPeriods(const RecordedProblem& problem);

}  // namespace kerneltd

#endif  // CORE_RECORDED_PERIOD_CHECK_H_
