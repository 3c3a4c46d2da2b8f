#ifndef CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_
#define CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The solver options of the engines that go by METHOD_EXPECTED_TD.

// INVALID_ARGUMENT, naming the field, for a setting that only sampling can honour.
absl::Status CheckExpectedTdOptions(const SolverOptions& options);
inline bool NeedsSampling(const SolverOptions& options) {
  return !CheckExpectedTdOptions(options).ok();
}

// INVALID_ARGUMENT, naming `field`, if `tolerance` is below `least`.
absl::Status CheckTolerance(absl::string_view field, std::optional<double> tolerance, double least);

SolverOptions WithExpectedTdDefaults(SolverOptions options, double tolerance);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_
