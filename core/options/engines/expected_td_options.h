#ifndef CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_
#define CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The solver options of the engines that go by METHOD_EXPECTED_TD.

// INVALID_ARGUMENT, naming the field, for a basket or a setting that only sampling can honour.
absl::Status CheckExpectedTdOptions(const OptionProblem& problem, const SolverOptions& options);

// INVALID_ARGUMENT, naming `field`, if `tolerance` is below `least`.
absl::Status CheckTolerance(absl::string_view field, std::optional<double> tolerance, double least);

SolverOptions WithExpectedTdDefaults(SolverOptions options, double tolerance);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_EXPECTED_TD_OPTIONS_H_
