#ifndef SERVER_MESSAGES_SOLVER_MESSAGES_H_
#define SERVER_MESSAGES_SOLVER_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/solvers/training.h"
#include "kerneltd/v1/solver.pb.h"

namespace kerneltd {

// Validates what can be judged without the problem, the time limit included, which the caller
// keeps. INVALID_ARGUMENT names the field, the value and the rule.
absl::StatusOr<SolverOptions> ParseSolverOptions(const v1::SolverOptions& message);

// Leaves out estimates that are not finite.
v1::Progress ToMessage(const Progress& progress, double seconds);

// Everything but what the caller measures: the time, its limit and the learning curve.
v1::TrainingSummary Summarise(const Solution& solution);

// INVALID_ARGUMENT if a summary, which may come from a file, holds a number that no reply may.
absl::Status CheckSummary(const v1::TrainingSummary& summary);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_SOLVER_MESSAGES_H_
